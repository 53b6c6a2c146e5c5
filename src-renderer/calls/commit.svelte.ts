import { toErrorData } from '../../src-main/contract/errors';
import type { CallOptions, Progress } from '../../src-main/contract/methods';
import type { StepOutcome } from '../../src-main/contract/plans';

export type Refusal = Extract<StepOutcome, { outcome: 'refused' }>;

/** A call that may change a table. Unlike a `Task`, one that is stopped still has an outcome to wait for. */
export class CommitCall {
  progress = $state.raw<Progress | null>(null);
  #controller = $state.raw<AbortController | null>(null);

  get running(): boolean {
    return this.#controller !== null;
  }

  async run<T>(call: (options: CallOptions) => Promise<T>): Promise<T | Refusal> {
    const { signal } = (this.#controller = new AbortController());
    this.progress = null;
    try {
      return await call({ signal, onProgress: (progress) => (this.progress = progress) });
    } catch (error) {
      return { outcome: 'refused', error: toErrorData(error) };
    } finally {
      this.#controller = null;
    }
  }

  /** Stops the work before the commit. A commit in flight still finishes, and is reported. */
  stop(): void {
    this.#controller?.abort();
  }
}

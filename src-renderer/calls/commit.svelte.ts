import { toErrorData, type ErrorData } from '../../src-main/contract/errors';
import type { CallOptions, Progress } from '../../src-main/contract/methods';

export interface Refusal {
  outcome: 'refused';
  error: ErrorData;
}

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

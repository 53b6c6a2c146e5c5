import { toErrorData, type ErrorData } from '../../src-main/contract/errors';
import type { CallOptions, Progress } from '../../src-main/contract/methods';

/** Work that ends sooner than this shows no sign of waiting. */
const SLOW_MS = 150;

export interface Loading<T> {
  readonly value: T | undefined;
  readonly error: ErrorData | null;
  readonly slow: boolean;
  readonly progress: Progress | null;
  cancel(): void;
  retry(): void;
}

type Work<T> = (options: CallOptions) => Promise<T>;

/** One cancellable call at a time. The last value stays until the next replaces it or fails. */
export class AsyncCall<T> implements Loading<T> {
  value = $state.raw<T>();
  error = $state.raw<ErrorData | null>(null);
  progress = $state.raw<Progress | null>(null);
  running = $state(false);
  slow = $state(false);

  #controller: AbortController | null = null;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #work: Work<T> | null = null;

  /** Gives undefined if the work failed, or was cancelled or replaced. */
  async run(work: Work<T>): Promise<T | undefined> {
    const signal = this.#begin(work);
    const onProgress = (progress: Progress) => {
      if (!signal.aborted) this.progress = progress;
    };
    try {
      const value = await work({ signal, onProgress });
      if (signal.aborted) return undefined;
      this.#end(value, null);
      return value;
    } catch (error) {
      if (!signal.aborted) this.#end(undefined, toErrorData(error));
      return undefined;
    }
  }

  /** Like `run`, but shows no sign of waiting while there is a value to show. */
  refresh(work: Work<T>): void {
    void this.run(work);
    if (this.value !== undefined) clearTimeout(this.#timer);
  }

  retry(): void {
    if (this.#work) void this.run(this.#work);
  }

  cancel(): void {
    this.#controller?.abort();
    this.#end(undefined, { code: 'cancelled', message: 'Cancelled.' });
  }

  reset(): void {
    this.#controller?.abort();
    this.#end(undefined, null);
  }

  #begin(work: Work<T>): AbortSignal {
    this.#controller?.abort();
    this.#controller = new AbortController();
    this.#work = work;
    this.running = true;
    this.error = null;
    this.progress = null;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.slow = true), SLOW_MS);
    return this.#controller.signal;
  }

  #end(value: T | undefined, error: ErrorData | null): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#controller = null;
    this.value = value;
    this.error = error;
    this.progress = null;
    this.running = false;
    this.slow = false;
  }
}

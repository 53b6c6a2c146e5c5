import { LakewrightError, OUT_OF_MEMORY, toErrorData, type ErrorData } from '../contract/errors';
import type { CallOptions } from '../contract/methods';
import { isScratchFailure, scratchError } from '../engine/storage/scratch';
import type { Task } from '../engine/util/task';
import { HeapGuard } from './heap-guard';

const PROGRESS_INTERVAL = 100;

/** The calls that are under way. Each gets a task, and fails only with a `LakewrightError`. */
export class Calls {
  readonly #ending = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  readonly #heap = new HeapGuard(() => this.halt(OUT_OF_MEMORY));
  #haltedBy: ErrorData | undefined;

  constructor(private readonly onHalt?: (reason: ErrorData) => void) {}

  async run<T>(options: CallOptions, work: (task: Task) => Promise<T>): Promise<T> {
    const task = this.#taskFor(options);
    const running = this.#heap.during(async () => {
      await Promise.resolve();
      task.signal.throwIfAborted();
      return work(task);
    });
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      throw this.#explained(error, task);
    } finally {
      this.#running.delete(running);
    }
  }

  /** Stops all work as a cancel would, for good. The calls fail with `reason`. */
  halt(reason: ErrorData): void {
    if (this.#haltedBy) return;
    this.#haltedBy = reason;
    this.#ending.abort();
    this.onHalt?.(reason);
  }

  /** Cancels what can be cancelled, and waits for the rest. */
  async end(): Promise<void> {
    this.#ending.abort();
    await Promise.allSettled(this.#running);
  }

  #taskFor({ signal: own, onProgress }: CallOptions): Task {
    const signal = AbortSignal.any(own ? [own, this.#ending.signal] : [this.#ending.signal]);
    const throwIfAborted = signal.throwIfAborted.bind(signal);
    // Every long loop checks the signal, so this is where the heap guard can stop work that never
    // yields.
    signal.throwIfAborted = () => {
      this.#heap.check();
      throwIfAborted();
    };
    let lastReport = 0;
    return {
      signal,
      report: (progress) => {
        this.#heap.check();
        if (!progress.isNotice && Date.now() - lastReport < PROGRESS_INTERVAL) return;
        lastReport = Date.now();
        onProgress?.(progress);
      },
    };
  }

  #explained(error: unknown, { signal }: Task): LakewrightError {
    const isCancel = signal.aborted && error === signal.reason;
    const data = isCancel
      ? ({ code: 'cancelled', message: 'Cancelled.' } as const)
      : toErrorData(error);
    if (data.code === 'cancelled') return LakewrightError.from(this.#haltedBy ?? data);
    if (error instanceof LakewrightError) return error;
    if (isScratchFailure(error)) return scratchError(error);
    return new LakewrightError(data.code, data.message, { hint: data.hint, cause: error });
  }
}

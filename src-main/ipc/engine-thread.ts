import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { LakewrightError, messageOf } from '../contract/errors';
import type { Call } from '../contract/methods';
import { Caller } from '../contract/transport/caller';
import { lostOutcome } from '../contract/transport/commits';
import type { Reply, Send } from '../contract/transport/messages';

export const CLOSE = 'close';

export interface EngineOptions {
  roots?: string[];
  dataDir?: string;
  /** Whether this thread has called `offerKeychain`. */
  hasKeychain?: boolean;
}

interface Thread {
  worker: Worker;
  caller: Caller;
  stopped: Promise<void>;
}

/** The service on a worker thread. If the thread dies, the next call starts another. */
export class EngineThread {
  #thread: Thread | null;
  #closed = false;

  constructor(
    private readonly options: EngineOptions = {},
    private readonly script = join(import.meta.dirname, 'worker.js'),
  ) {
    this.#thread = this.#start();
  }

  readonly send: Send = async (method, input, options) => {
    if (this.#closed) throw new LakewrightError('engine-stopped', 'Lakewright is shutting down.');
    this.#thread ??= this.#start();
    return this.#thread.caller.send(method, input, options);
  };

  readonly call = this.send as Call;

  /** Cancels what can be cancelled, and waits for commits in flight. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#thread?.worker.postMessage(CLOSE);
    await this.#thread?.stopped;
  }

  #start(): Thread {
    const worker = new Worker(this.script, { workerData: this.options });
    const caller = new Caller((request) => worker.postMessage(request));
    let cause = 'The engine stopped.';
    worker.on('message', (reply: Reply) => caller.receive(reply));
    worker.on('error', (error) => (cause = `The engine stopped (${messageOf(error)}).`));
    const stopped = new Promise<void>((resolve) => {
      worker.on('exit', () => {
        this.#thread = null;
        caller.abandon((method) => lostOutcome(method, cause, 'Try again: it restarts by itself.'));
        resolve();
      });
    });
    return { worker, caller, stopped };
  }
}

import type { CallOptions } from '../methods';
import { CANCELLED, valueOf, type Outcome, type Reply, type Request, type Send } from './messages';

interface Pending extends Pick<CallOptions, 'onProgress'> {
  method: string;
  settle(outcome: Outcome): void;
}

/** The calling end of a message channel. A cancelled call still waits for its outcome. */
export class Caller {
  readonly #pending = new Map<string, Pending>();

  constructor(private readonly post: (request: Request) => void) {}

  readonly send: Send = async (method, input, { signal, onProgress } = {}) => {
    if (signal?.aborted) return valueOf(CANCELLED);
    // With a counter, a reloaded page would mistake replies to the previous page for its own.
    const id = crypto.randomUUID();
    const cancel = () => this.post({ type: 'cancel', id });
    signal?.addEventListener('abort', cancel);
    try {
      const outcome = await new Promise<Outcome>((settle) => {
        this.#pending.set(id, { method, settle, onProgress });
        this.post({ type: 'call', id, method, input });
      });
      return valueOf(outcome);
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  };

  receive(reply: Reply): void {
    const pending = this.#pending.get(reply.id);
    if (reply.type === 'progress') pending?.onProgress?.(reply.progress);
    else pending?.settle(reply);
  }

  /** Ends the calls that will now never be answered. Null leaves a call waiting. */
  abandon(outcomeOf: (method: string) => Outcome | null): void {
    for (const pending of this.#pending.values()) {
      const outcome = outcomeOf(pending.method);
      if (outcome) pending.settle(outcome);
    }
  }
}

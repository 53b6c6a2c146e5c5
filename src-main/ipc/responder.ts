import { answer, request, type Reply, type Send } from '../contract/transport/messages';

/** The answering end of a message channel. */
export class Responder {
  readonly #running = new Map<string, { controller: AbortController; done: Promise<void> }>();

  constructor(
    private readonly send: Send,
    private readonly post: (reply: Reply) => void,
  ) {}

  /** Drops whatever is not a request, since it has no id to answer. */
  receive(message: unknown): void {
    const { data } = request.safeParse(message);
    if (!data) return;
    const { id } = data;
    if (data.type === 'cancel') {
      this.#running.get(id)?.controller.abort();
      return;
    }
    const controller = new AbortController();
    const done = answer(
      (options) => this.send(data.method, data.input, options),
      controller.signal,
      (reply) => this.post({ ...reply, id }),
    ).finally(() => this.#running.delete(id));
    this.#running.set(id, { controller, done });
  }

  /** Resolves once every call has been answered. */
  async cancelAll(): Promise<void> {
    const running = [...this.#running.values()];
    for (const { controller } of running) controller.abort();
    await Promise.all(running.map(({ done }) => done));
  }
}

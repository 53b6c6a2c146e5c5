/** Lets calls that come at once share one piece of work. It keeps no result. */
export class InFlight<V> {
  readonly #running = new Map<string, Promise<V>>();

  share(key: string, work: () => Promise<V>): Promise<V> {
    const running = this.#running.get(key) ?? work().finally(() => this.#running.delete(key));
    this.#running.set(key, running);
    return running;
  }
}

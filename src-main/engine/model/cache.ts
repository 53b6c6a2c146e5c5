/** Keeps the most recently used values. */
export class Cache<V> {
  readonly #entries = new Map<string, Promise<V>>();

  constructor(private readonly capacity: number) {}

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  set(key: string, value: V): void {
    this.#keep(key, Promise.resolve(value));
  }

  /** A load that fails, perhaps because its own caller cancelled, is not held against others. */
  async get(key: string, load: () => Promise<V>): Promise<V> {
    const known = this.#entries.get(key);
    if (known) {
      this.#keep(key, known);
      return known.catch(() => this.#load(key, load));
    }
    return this.#load(key, load);
  }

  async #load(key: string, load: () => Promise<V>): Promise<V> {
    const loading = load();
    this.#keep(key, loading);
    try {
      return await loading;
    } catch (error) {
      if (this.#entries.get(key) === loading) this.#entries.delete(key);
      throw error;
    }
  }

  #keep(key: string, value: Promise<V>): void {
    this.#entries.delete(key);
    this.#entries.set(key, value);
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.capacity) break;
      this.#entries.delete(oldest);
    }
  }
}

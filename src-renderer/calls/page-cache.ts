import { toErrorData, type ErrorData } from '../../src-main/contract/errors';
import type { CallOptions } from '../../src-main/contract/methods';

export interface LoadedPage {
  offset: number;
  limit: number;
}

/** `end` is exclusive. */
export interface ItemRange {
  start: number;
  end: number;
}

export interface Slice<Item> {
  items: Item[];
  /** Absent where counting would be costly. */
  total?: number;
}

type LoadPage<Item> = (page: LoadedPage, options: CallOptions) => Promise<Slice<Item>>;

const KEPT_PAGES = 24;

/** A long list of which only the pages near the visible range are loaded, or kept. */
export class PageCache<Item> {
  /** Null until a page states it or turns out to be the last. */
  total: number | null = null;
  /** How many items are known to exist. */
  seen = 0;
  error: ErrorData | null = null;

  readonly #pages = new Map<number, Item[]>();
  readonly #pending = new Map<number, AbortController>();

  constructor(
    private readonly load: LoadPage<Item>,
    private readonly size: number,
    private readonly onChange: () => void,
  ) {}

  item(index: number): Item | undefined {
    return this.#pages.get(Math.floor(index / this.size))?.[index % this.size];
  }

  /** Loads the first page and those of `range`, and throws if any fails. */
  async prime(range: ItemRange, options: CallOptions): Promise<void> {
    for (const page of new Set([0, ...this.#pagesOf(range)])) await this.#fetch(page, options);
  }

  /** Requests what `range` lacks, and gives up on requests that it no longer needs. */
  show(range: ItemRange): void {
    const wanted = this.#pagesOf(range);
    for (const [page, controller] of this.#pending) {
      if (wanted.includes(page)) continue;
      controller.abort();
      this.#pending.delete(page);
    }
    for (const page of wanted) {
      if (!this.#pages.has(page) && !this.#pending.has(page)) void this.#request(page);
    }
    this.#evictFarFrom(wanted[0] ?? 0);
  }

  async read({ start, end }: ItemRange): Promise<Item[]> {
    const held = Array.from({ length: end - start }, (_, index) => this.item(start + index));
    if (held.every((item) => item !== undefined)) return held;
    return (await this.load({ offset: start, limit: end - start }, {})).items;
  }

  #pagesOf({ start, end }: ItemRange): number[] {
    if (end <= start) return [];
    const first = Math.floor(start / this.size);
    return Array.from({ length: Math.ceil(end / this.size) - first }, (_, index) => first + index);
  }

  async #request(page: number): Promise<void> {
    const controller = new AbortController();
    this.#pending.set(page, controller);
    try {
      await this.#fetch(page, { signal: controller.signal });
    } catch (error) {
      if (!controller.signal.aborted) this.error = toErrorData(error);
    }
    if (controller.signal.aborted) return;
    this.#pending.delete(page);
    this.onChange();
  }

  async #fetch(page: number, options: CallOptions): Promise<void> {
    const offset = page * this.size;
    const { items, total } = await this.load({ offset, limit: this.size }, options);
    if (options.signal?.aborted) return;
    this.#pages.set(page, items);
    if (items.length > 0) this.seen = Math.max(this.seen, offset + items.length);
    // An empty page far past the end says nothing of where the end is.
    const isLast = items.length < this.size && offset <= this.seen;
    this.total = total ?? (isLast ? this.seen : this.total);
  }

  #evictFarFrom(centre: number): void {
    const distance = (page: number) => Math.abs(page - centre);
    const nearestFirst = [...this.#pages.keys()].sort((a, b) => distance(a) - distance(b));
    for (const page of nearestFirst.slice(KEPT_PAGES)) this.#pages.delete(page);
  }
}

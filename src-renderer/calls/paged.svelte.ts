import { onDestroy } from 'svelte';
import { createSubscriber } from 'svelte/reactivity';
import type { CallOptions, Input, Output, WindowMethod } from '../../src-main/contract/methods';
import { host } from './host';
import { PageCache, type LoadedPage, type ItemRange, type Slice } from './page-cache';
import { follow } from './query.svelte';
import type { Loading, AsyncCall } from './task.svelte';

const PAGE_SIZE = 200;
/** Dragging the scroll bar passes many pages that nobody wants. */
const SETTLE_MS = 40;
const NOTHING: ItemRange = { start: 0, end: 0 };

/** What a virtual list or grid draws from. */
export interface ItemSource<Item> {
  readonly count: number;
  /** Changes when this becomes another list, and not when the same list is refreshed. */
  readonly identity: string;
  item(index: number): Item | undefined;
  show?(range: ItemRange): void;
}

interface Listing<Item, Head> {
  cache: PageCache<Item>;
  identity: string;
  head: Head | undefined;
}

/** A paged method as one long list. Its `value` is a whole page, for what all pages share. */
export class Paged<M extends WindowMethod, Item> implements ItemSource<Item>, Loading<Output<M>> {
  readonly #task: AsyncCall<Listing<Item, Output<M>>>;
  #notify: (() => void) | undefined;
  readonly #trackPages = createSubscriber((notify) => {
    this.#notify = notify;
  });
  #range = NOTHING;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    method: M,
    input: () => Omit<Input<M>, keyof LoadedPage> | null,
    slice: (page: Output<M>) => Slice<Item>,
  ) {
    this.#task = follow(input, async (base, options) => {
      const load = async (page: LoadedPage, pageOptions: CallOptions) => {
        const output = await host.call(method, { ...base, ...page } as Input<M>, pageOptions);
        listing.head ??= output;
        return slice(output);
      };
      const listing: Listing<Item, Output<M>> = {
        cache: new PageCache(load, PAGE_SIZE, () => this.#notify?.()),
        identity: JSON.stringify(base),
        head: undefined,
      };
      this.#rest();
      await listing.cache.prime(
        listing.identity === this.identity ? this.#range : NOTHING,
        options,
      );
      return listing;
    });
    onDestroy(() => this.#rest());
  }

  get #cache(): PageCache<Item> | undefined {
    this.#trackPages();
    return this.#task.value?.cache;
  }

  get value() {
    return this.error ? undefined : this.#task.value?.head;
  }
  get error() {
    return this.#task.error ?? this.#cache?.error ?? null;
  }
  get slow() {
    return this.#task.slow;
  }
  get progress() {
    return this.#task.progress;
  }
  get identity() {
    return this.#task.value?.identity ?? '';
  }
  get total() {
    return this.#cache?.total ?? null;
  }
  get seen() {
    return this.#cache?.seen ?? 0;
  }

  /** While the end is unknown there is one item more, and scrolling to it loads the next page. */
  get count() {
    return this.total ?? (this.#cache ? this.seen + 1 : 0);
  }

  item(index: number): Item | undefined {
    return this.#cache?.item(index);
  }

  show(range: ItemRange): void {
    const cache = this.#task.value?.cache;
    this.#range = range;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => cache?.show(range), SETTLE_MS);
  }

  async read(range: ItemRange): Promise<Item[]> {
    return (await this.#cache?.read(range)) ?? [];
  }

  cancel(): void {
    this.#task.cancel();
  }
  retry(): void {
    this.#task.retry();
  }

  #rest(): void {
    clearTimeout(this.#timer);
    this.#task.value?.cache.show(NOTHING);
  }
}

export function arraySource<Item>(items: Item[], identity = '') {
  return {
    count: items.length,
    identity,
    item: (index: number) => items[index],
    read: ({ start, end }: ItemRange) => Promise.resolve(items.slice(start, end)),
  };
}

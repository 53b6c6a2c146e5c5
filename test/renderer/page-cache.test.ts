import { describe, expect, it, vi } from 'vitest';
import { LakewrightError } from '../../src-main/contract/errors';
import type { CallOptions } from '../../src-main/contract/methods';
import { PageCache, type LoadedPage } from '../../src-renderer/calls/page-cache';

function numbers(length: number) {
  const load = vi.fn(async ({ offset, limit }: LoadedPage, options: CallOptions) => {
    options.signal?.throwIfAborted();
    return {
      items: Array.from({ length: Math.min(limit, length - offset) }, (_, index) => offset + index),
    };
  });
  const cache = new PageCache(load, 10, () => {});
  const show = async (start: number, end: number) => {
    cache.show({ start, end });
    await new Promise((resolve) => setTimeout(resolve));
  };
  return { cache, load, show };
}

describe('a page cache', () => {
  it('loads only the pages on screen, and each once', async () => {
    const { cache, load, show } = numbers(1e9);
    await show(500_000_005, 500_000_015);
    await show(500_000_006, 500_000_016);
    expect(load.mock.calls.map(([page]) => page.offset)).toEqual([500_000_000, 500_000_010]);
    expect(cache.item(500_000_012)).toBe(500_000_012);
    expect(cache.item(0)).toBeUndefined();
  });

  it('gives up on a page that has scrolled away', async () => {
    const { cache, load, show } = numbers(100);
    cache.show({ start: 0, end: 5 });
    await show(50, 55);
    expect(load.mock.calls.map(([, options]) => options.signal?.aborted)).toEqual([true, false]);
    expect(cache.error).toBeNull();
  });

  it.each([0, 15, 20])('finds the end of %i items', async (length) => {
    const { cache, show } = numbers(length);
    await show(0, 10);
    expect(cache.total).toBe(length === 0 ? 0 : null);
    await show(0, 30);
    expect(cache.total).toBe(length);
  });

  it('does not take an empty page far past the end for the end', async () => {
    const { cache } = numbers(35);
    await cache.prime({ start: 90, end: 95 }, {});
    expect([cache.total, cache.seen]).toEqual([null, 10]);
  });

  it('forgets distant pages, and reads them again to copy them', async () => {
    const { cache, show } = numbers(1000);
    for (let start = 0; start < 400; start += 10) await show(start, start + 10);
    expect(cache.item(3)).toBeUndefined();
    expect(await cache.read({ start: 3, end: 6 })).toEqual([3, 4, 5]);
  });

  it('reports a page that fails', async () => {
    const { cache, load, show } = numbers(100);
    load.mockRejectedValueOnce(new LakewrightError('files-missing', 'A file is gone.'));
    await show(0, 5);
    expect(cache.error?.code).toBe('files-missing');
  });
});

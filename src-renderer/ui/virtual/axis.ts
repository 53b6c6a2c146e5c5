import type { ItemRange } from '../../calls/page-cache';
import { clamp } from '../../text/numbers';

/** Items laid end to end, in pixels. */
export interface Axis {
  count: number;
  /** Where an item starts; `start(count)` is the whole length. */
  start(index: number): number;
  indexAt(offset: number): number;
}

/** Needs no memory for each item, so it serves billions of rows. */
export function uniformAxis(count: number, size: number): Axis {
  return {
    count,
    start: (index) => index * size,
    indexAt: (offset) => clamp(Math.floor(offset / size), 0, count - 1),
  };
}

export function sizedAxis(sizes: number[]): Axis {
  let length = 0;
  const starts = [0, ...sizes.map((size) => (length += size))];
  const start = (index: number) => starts[index] ?? length;
  const indexAt = (offset: number) => {
    let [low, high] = [0, sizes.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (start(middle) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  };
  return { count: sizes.length, start, indexAt };
}

export function visibleRange(axis: Axis, offset: number, length: number, spare: number): ItemRange {
  return {
    start: Math.max(0, axis.indexAt(offset) - spare),
    end: Math.min(axis.count, axis.indexAt(offset + length) + 1 + spare),
  };
}

export function indexesOf({ start, end }: ItemRange): number[] {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

/** The nearest scroll offset that shows the whole item, or its start if it does not fit. */
export function revealing(axis: Axis, index: number, offset: number, length: number): number {
  return Math.min(axis.start(index), Math.max(offset, axis.start(index + 1) - length));
}

/** Browsers cap an element's height at 17 to 33 million pixels, and lose precision before that. */
export const MAX_ELEMENT_HEIGHT = 4_000_000;

/** How many pixels of content one pixel of scrolling stands for. */
export function scrollScale(content: number, viewport: number): number {
  return content <= MAX_ELEMENT_HEIGHT ? 1 : (content - viewport) / (MAX_ELEMENT_HEIGHT - viewport);
}

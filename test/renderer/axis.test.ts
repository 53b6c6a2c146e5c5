import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  MAX_ELEMENT_HEIGHT,
  revealing,
  scrollScale,
  sizedAxis,
  uniformAxis,
  visibleRange,
} from '../../src-renderer/ui/virtual/axis';

describe('virtual scrolling', () => {
  it('finds the item at any offset', () => {
    fc.assert(
      fc.property(
        fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 }),
        fc.nat(),
        (sizes, pick) => {
          const axis = sizedAxis(sizes);
          const offset = pick % axis.start(axis.count);
          const index = axis.indexAt(offset);
          expect(axis.start(index)).toBeLessThanOrEqual(offset);
          expect(axis.start(index + 1)).toBeGreaterThan(offset);
        },
      ),
      { seed: 1 },
    );
  });

  it('shows nothing of an empty list', () => {
    for (const axis of [uniformAxis(0, 24), sizedAxis([])]) {
      expect(visibleRange(axis, 0, 500, 4)).toEqual({ start: 0, end: 0 });
    }
  });

  it('reaches the last of five billion rows at the end of the scroll bar', () => {
    const axis = uniformAxis(5e9, 24);
    const top = (MAX_ELEMENT_HEIGHT - 480) * scrollScale(axis.start(axis.count), 480);
    expect(visibleRange(axis, Math.round(top), 480, 0)).toEqual({ start: 5e9 - 20, end: 5e9 });
  });

  it('scrolls no further than it must to reveal an item', () => {
    const axis = uniformAxis(100, 10);
    expect([5, 22, 40].map((index) => revealing(axis, index, 200, 50))).toEqual([50, 200, 360]);
  });
});

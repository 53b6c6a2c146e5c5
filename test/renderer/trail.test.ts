import { expect, test } from 'vitest';
import { partitionValues } from '../../src-renderer/features/conflicts/labels';
import {
  CommitAxis,
  heatRows,
  laneCells,
  lanesOf,
  rangeAround,
} from '../../src-renderer/features/conflicts/trail';

const WIDTH = 600;
/** Bursts of commits in one millisecond, a day apart. */
const commits = Array.from({ length: 10_000 }, (_, index) => ({
  writer: `w${index % 30}`,
  timestamp: new Date(Math.floor(index / 25) * 86_400_000).toISOString(),
  passed: index % 10 === 0 ? 1 : 0,
  partitions: [`p${index % 40}`],
  contested: index % 40 === 7 ? ['p7'] : [],
}));

test.each([1, 60, 85, 86, 10_000])(
  '%d commits each lie in one column that is wide enough to see',
  (to) => {
    const { columns } = new CommitAxis(commits, { from: 0, to }, WIDTH);
    expect(columns.map(({ from }) => from)).toEqual([
      0,
      ...columns.slice(0, -1).map((column) => column.to),
    ]);
    expect(columns.at(-1).to).toBe(to);
    expect(Math.min(...columns.map(({ width }) => width))).toBeGreaterThan(5);
    expect(columns.at(-1).x).toBeLessThan(WIDTH);
  },
);

test('bins lose no commit, and rare writers share the last lane', () => {
  const writers = Array.from({ length: 30 }, (_, index) => ({
    name: `w${index}`,
    commits: 1,
    races: 0,
    unrecorded: 0,
  }));
  const { lanes, laneOf } = lanesOf(writers);
  const axis = new CommitAxis(commits, { from: 0, to: 10_000 }, WIDTH);
  const cells = [...laneCells(commits, axis, laneOf).values()].flat();
  const total = (measure) => cells.reduce((sum, cell) => sum + cell[measure], 0);
  expect([lanes.length, lanes.at(-1).name, total('commits'), total('hot')]).toEqual([
    24,
    '7 other writers',
    10_000,
    1000,
  ]);
  const { rows, others } = heatRows(commits, axis);
  expect([rows[0].name, rows[0].hot, rows.length + others]).toEqual(['p7', 250, 40]);
});

test('a range stays within the commits', () => {
  expect([rangeAround(0, 50, 100), rangeAround(100, 50, 100), rangeAround(2, 1, 4)]).toEqual([
    { from: 0, to: 50 },
    { from: 50, to: 100 },
    { from: 0, to: 4 },
  ]);
});

test.each([
  ['ordered_at_month=2026-11, sales_region=north america', '2026-11, north america'],
  ['rule=a=b', 'a=b'],
  ['region=', 'region='],
])('the partition %s is %s for short', (label, values) => {
  expect(partitionValues(label)).toBe(values);
});

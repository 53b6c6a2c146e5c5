import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { lanesAbove, layOutGraph } from '../../src-renderer/features/history/lanes';

const node = (version: string | null, parent: string | null, inCurrentLineage = true) => ({
  version,
  parent,
  inCurrentLineage,
});

describe('the history graph', () => {
  it('keeps a linear history in one lane', () => {
    const graph = layOutGraph([node('2', '1'), node('1', '0'), node('0', null)], true);
    expect(graph.lanes).toBe(1);
    expect(graph.rows.map((row) => row.continues)).toEqual([true, true, false]);
  });

  it('leaves lane 0 to the current lineage, even when a branch is newer', () => {
    const { rows } = layOutGraph([node('b', '0', false), node('1', '0'), node('0', null)], true);
    expect(rows).toEqual([
      { lane: 1, arriving: [], passing: [], continues: true },
      { lane: 0, arriving: [], passing: [1], continues: true },
      { lane: 0, arriving: [0, 1], passing: [], continues: false },
    ]);
  });

  it('lets lines pass a change that made no snapshot', () => {
    const { rows } = layOutGraph([node('1', '0'), node(null, '0'), node('0', null)], true);
    expect(rows[1]).toEqual({ lane: 0, arriving: [], passing: [0], continues: false });
  });

  it('ends a line at an expired parent, but not at the end of a page', () => {
    expect(layOutGraph([node('5', '4')], true).rows[0]?.continues).toBe(false);
    expect(layOutGraph([node('5', '4')], false).rows[0]?.continues).toBe(true);
  });

  it('leads an unbroken line from every commit to its parent', () => {
    const trees = fc.array(fc.tuple(fc.nat(), fc.boolean()), { maxLength: 30 });
    fc.assert(
      fc.property(trees, (picks) => {
        const commits = picks
          .map(([pick, current], index) =>
            node(String(index), index === 0 ? null : String(pick % index), current),
          )
          .reverse();
        const { rows } = layOutGraph(commits, true);
        rows.forEach(({ lane, passing }, index) => {
          expect(passing).not.toContain(lane);
          const parentRow = commits.findIndex(({ version }) => version === commits[index].parent);
          if (parentRow < 0) return;
          for (const between of rows.slice(index + 1, parentRow))
            expect(between.passing).toContain(lane);
          expect(rows[parentRow].arriving).toContain(lane);
          expect(lanesAbove(rows[index + 1]).sort()).toEqual([...passing, lane].sort());
        });
      }),
      { seed: 1 },
    );
  });
});

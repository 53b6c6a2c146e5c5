import type { Commit } from '../../../src-main/contract/history';

type Node = Pick<Commit, 'version' | 'parent' | 'inCurrentLineage'>;

/** What one row of the graph draws. Lanes are numbered from the left. */
export interface GraphRow {
  /** Where the commit's mark sits. */
  lane: number;
  /** Lanes that come from above and end at the mark. */
  arriving: number[];
  /** Lanes that pass the row by. */
  passing: number[];
  /** Whether a line leaves the mark downwards, towards its parent. */
  continues: boolean;
}

export interface Graph {
  rows: GraphRow[];
  lanes: number;
}

/**
 * Lays out commits, newest first, with the current lineage in lane 0. In a `complete` history a
 * parent that is absent has expired; otherwise it may be on a later page.
 */
export function layOutGraph(commits: Node[], complete: boolean): Graph {
  const rowOf = new Map(commits.map(({ version }, index) => [version, index]));
  /** The version that each lane's line is heading for. */
  const heading: (string | null)[] = [null];
  const lanesWhere = (test: (version: string | null) => boolean) =>
    heading.flatMap((version, lane) => (test(version) ? [lane] : []));
  const freeLane = () => {
    const free = heading.indexOf(null, 1);
    return free < 0 ? heading.length : free;
  };

  const rows = commits.map(({ version, parent, inCurrentLineage }, index): GraphRow => {
    const passing = lanesWhere((awaited) => awaited !== null && awaited !== version);
    if (version === null) return { lane: 0, arriving: [], passing, continues: false };
    const arriving = lanesWhere((awaited) => awaited === version);
    const lane = inCurrentLineage && !passing.includes(0) ? 0 : (arriving[0] ?? freeLane());
    const parentRow = rowOf.get(parent);
    const continues = parent !== null && (parentRow === undefined ? !complete : parentRow > index);
    for (const ended of arriving) heading[ended] = null;
    heading[lane] = continues ? parent : null;
    return { lane, arriving, passing, continues };
  });
  return { rows, lanes: heading.length };
}

/** The lanes that enter a row from above. */
export function lanesAbove({ arriving, passing }: GraphRow): number[] {
  return [...arriving, ...passing];
}

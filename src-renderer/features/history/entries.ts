import type { Commit } from '../../../src-main/contract/history';
import { dayLabel } from '../../text/time';
import type { PlotPoint } from './plot';

/** A line of the timeline. `index` is the commit's, or for a day its first commit's. */
export type TimelineEntry =
  | { kind: 'day'; label: string; index: number }
  | { kind: 'commit'; commit: Commit; index: number }
  | { kind: 'end' };

export const entryHeights: Record<TimelineEntry['kind'], number> = { day: 26, commit: 46, end: 44 };

export function timelineEntries(commits: Commit[], now: number): TimelineEntry[] {
  const entries: TimelineEntry[] = [];
  let day: string | undefined;
  commits.forEach((commit, index) => {
    const own = new Date(commit.timestamp).toDateString();
    if (own !== day) entries.push({ kind: 'day', label: dayLabel(commit.timestamp, now), index });
    day = own;
    entries.push({ kind: 'commit', commit, index });
  });
  return [...entries, { kind: 'end' }];
}

/** The version that a commit left the table at. A rollback makes none of its own. */
export function versionAfter({ version, restoredVersion }: Commit): string | null {
  return version ?? restoredVersion;
}

/** Whether rows say more of a commit than files do. A compaction should move the same rows out and in. */
export function isToldInRows({
  category,
  rows: { added, removed },
}: Pick<Commit, 'category' | 'rows'>): boolean {
  if (category === 'compaction') return added !== null && removed !== null && added !== removed;
  return added !== null || removed !== null;
}

export function isPointOf(commit: Commit, point: PlotPoint): boolean {
  if (versionAfter(commit) !== point.version || commit.category !== point.category) return false;
  return commit.version !== null || commit.timestamp === point.timestamp;
}

import { sumOf } from './collections';

export interface Weight {
  rows: number;
  bytes: number;
}

/** What the files must add up to. */
export interface SubsetTarget {
  files: number;
  rows: number;
  bytes?: number | null;
}

const SEARCH_STEPS = 500_000;
/** The search recurses once for each file that it picks. */
const MOST_PICKED = 2000;

/** Up to two choices that meet the target; null if there are too many to try. */
function search<T extends Weight>(items: T[], target: SubsetTarget): T[][] | null {
  const sorted = items.toSorted((a, b) => a.rows - b.rows);
  const found: T[][] = [];
  const picked: T[] = [];
  const most = sorted.at(-1)?.rows ?? 0;
  let steps = 0;
  const extend = (start: number, rows: number, bytes: number | null): void => {
    const left = target.files - picked.length;
    if (left === 0 && rows === 0 && (bytes ?? 0) === 0) found.push([...picked]);
    if (left === 0 || most * left < rows) return;
    for (let index = start; index <= sorted.length - left; index++) {
      const item = sorted[index] as T;
      if (item.rows * left > rows || found.length > 1 || ++steps > SEARCH_STEPS) return;
      picked.push(item);
      extend(index + 1, rows - item.rows, bytes === null ? null : bytes - item.bytes);
      picked.pop();
    }
  };
  if (target.files > MOST_PICKED) return null;
  extend(0, target.rows, target.bytes ?? null);
  return steps > SEARCH_STEPS ? null : found;
}

/** The one choice of files that meets the target. Null if there is none, or may be several. */
export function onlySubset<T extends Weight>(items: T[], target: SubsetTarget): T[] | null {
  if (target.files > items.length) return null;
  const picksLeftOut = target.files * 2 > items.length;
  const { bytes = null } = target;
  const leftOut = {
    files: items.length - target.files,
    rows: sumOf(items, (item) => item.rows) - target.rows,
    bytes: bytes === null ? null : sumOf(items, (item) => item.bytes) - bytes,
  };
  const [only, rival] = search(items, picksLeftOut ? leftOut : target) ?? [];
  if (!only || rival) return null;
  const picked = new Set(only);
  return items.filter((item) => picked.has(item) !== picksLeftOut);
}

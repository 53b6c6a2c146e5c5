import type { GridSort } from './types';

/** A column goes from ascending to descending to unsorted. `extend` keeps the other columns. */
export function nextSort(sort: GridSort[], column: string, extend: boolean): GridSort[] {
  const kept = sort.filter((entry) => extend || entry.column === column);
  if (!kept.some((entry) => entry.column === column))
    return [...kept, { column, descending: false }];
  return kept.flatMap((entry) => {
    if (entry.column !== column) return [entry];
    return entry.descending ? [] : [{ column, descending: true }];
  });
}

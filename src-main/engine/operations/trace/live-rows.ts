import { itemsOf } from '../../duckdb/values';
import type { PositionDeletes } from '../../model/data-file';
import { filesOf, longestOf, storedDeletes } from '../../model/deletes';
import type { Steps } from '../../model/file-history';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { pause } from '../../util/pause';
import { equalityMatches, type Match } from './equality-matches';
import { equalityFilesOn, stepsChanging } from './equality-steps';
import { hasDeletes, missingAmong, type Reader, type StoredRows } from './reading';
import { statesOf, type FileEvent, type TracedFile } from './trace';

const FILES_AT_ONCE = 8;

/** Some of one file's rows, as one bit for each position. */
export class RowSet {
  static readonly EMPTY = new RowSet(new Uint32Array(), 0);

  constructor(
    private readonly words: Uint32Array,
    readonly size: number,
  ) {}

  has(position: number): boolean {
    return position >= 0 && ((this.words[Math.floor(position / 32)] ?? 0) & (1 << position)) !== 0;
  }

  without(lists: number[][]): RowSet {
    if (lists.every(({ length }) => length === 0)) return this;
    const words = this.words.slice();
    let { size } = this;
    for (const list of lists) {
      for (const position of list) {
        const [at, bit] = [Math.floor(position / 32), 1 << position];
        if ((words[at] ?? 0) & bit) size -= 1;
        words[at] = (words[at] ?? 0) & ~bit;
      }
    }
    return new RowSet(words, size);
  }

  /** The positions that are in this set and not in the other. */
  except(other: RowSet): number[] {
    const positions: number[] = [];
    for (let at = 0; other !== this && at < this.words.length; at++) {
      for (let bits = (this.words[at] ?? 0) & ~(other.words[at] ?? 0); bits; bits &= bits - 1)
        positions.push(at * 32 + 31 - Math.clz32(bits & -bits));
    }
    return positions;
  }
}

/** The stored rows that were live before and after a step. Null if a delete file is gone. */
export interface LiveChange {
  /** The file's number in the stored rows. */
  file: number;
  step: number;
  before: RowSet | null;
  after: RowSet | null;
}

interface Subject {
  number: number;
  file: TracedFile;
  rows: RowSet;
}

/** The files that have both stored rows and deletes. */
async function subjectsOf({ session }: Reader, { table, files }: StoredRows): Promise<Subject[]> {
  const numbers = files.flatMap((file, number) => (hasDeletes(file) ? [[number]] : []));
  if (numbers.length === 0) return [];
  const wanted = await session.temporaryTable('file INTEGER', numbers);
  const found = await session.rows(`
    SELECT file, max(place), sum(size), list(place), list(word) FROM (
      SELECT file, CAST(pos >> 5 AS INTEGER) AS place, count(*) AS size,
        CAST(bit_or(CAST(1 AS BIGINT) << (pos & 31)) AS UINTEGER) AS word
      FROM ${table} SEMI JOIN ${wanted} USING (file) GROUP BY ALL
    ) GROUP BY file`);
  return found.map(([number, last, size, places, bits]) => {
    const [words, values] = [new Uint32Array(Number(last) + 1), itemsOf(bits)];
    for (const [index, place] of itemsOf(places).entries())
      words[Number(place)] = Number(values[index]);
    const file = files[Number(number)] as TracedFile;
    const rows = new RowSet(words, Number(size));
    return { number: Number(number), file, rows };
  });
}

/** The delete files of these data files that are gone, by location. */
function missingDeletes({ storage }: Reader, files: TracedFile[]): Promise<Set<string>> {
  const lists = files.flatMap(({ events }) => events.flatMap(({ equalities }) => equalities));
  const all = [...storedDeletes(files.flatMap(statesOf)), ...longestOf(lists).flatMap(filesOf)];
  return missingAmong(storage, [...new Set(all.flatMap(({ location }) => location ?? []))]);
}

/**
 * Applies each version's deletes to rows that were read once. `visit` gets every change to every
 * file that has both stored rows and deletes. Other files' deletes are not read.
 */
export async function visitLiveRows(
  reader: Reader,
  stored: StoredRows,
  visit: (change: LiveChange) => void,
): Promise<void> {
  const { task } = reader.session;
  const subjects = await subjectsOf(reader, stored);
  const missing = await missingDeletes(
    reader,
    subjects.map(({ file }) => file),
  );
  const isGone = ({ location }: { location: string | null }) =>
    location !== null && missing.has(location);
  const numbers = subjects.map(({ number }) => number);
  const matches = await equalityMatches(reader, stored, numbers, isGone);

  const follow = async ({ number, file, rows }: Subject, index: number) => {
    task.report({ label: 'Applying deletes', fraction: index / subjects.length });
    const hits = async (deletes: PositionDeletes): Promise<number[]> => {
      const [positions, found] = [await deletes.positions(), [] as number[]];
      for (let at = 0; at < positions.length; at++) {
        const position = positions[at] ?? -1;
        if (rows.has(position)) found.push(position);
      }
      return found;
    };
    // A form of the file mostly has the deletes of the one before, so only those are kept.
    let known = new Map<string, number[]>();
    const withoutPositions = async ({ after }: FileEvent): Promise<RowSet | null> => {
      if (!after) return RowSet.EMPTY;
      const deletes = after.deletes.filter((one) => one.kind === 'positions');
      if (deletes.some(isGone)) return null;
      const own = new Map<string, number[]>();
      for (const one of deletes) own.set(one.id, known.get(one.id) ?? (await hits(one)));
      known = own;
      return rows.without([...own.values()]);
    };
    const lastLive = new Map<FileEvent | undefined, RowSet | null>([[undefined, RowSet.EMPTY]]);
    for (const event of file.events) {
      await pause(task);
      const [unmatched, own] = [await withoutPositions(event), matches.get(event) ?? []];
      const lost = missing.size > 0 ? equalityFilesOn(event).filter(isGone) : [];
      const [starting, ending] = [
        groupsByKey(own, ({ from }) => from),
        new Set(own.map(({ until }) => until)),
      ];
      const positionsOf = (some: Match[]) => some.map(({ positions }) => positions);
      let before = lastLive.get(event.previous) ?? null;
      if (event.previous) lastLive.delete(event.previous);
      // While a delete file is gone, nothing shows which other deletes change rows.
      const steps = stepsChanging(
        event,
        lost.length > 0 || !unmatched ? equalityFilesOn(event) : own,
      );
      for (const step of [event.step, ...steps]) {
        const isLive = ({ from, until }: Steps) => from <= step && step < until;
        let after: RowSet | null;
        if (!unmatched || lost.some(isLive)) after = null;
        else if (before && step !== event.step && !ending.has(step))
          after = before.without(positionsOf(starting.get(step) ?? []));
        else after = unmatched.without(positionsOf(own.filter(isLive)));
        visit({ file: number, step, before, after });
        before = after;
      }
      lastLive.set(event, before);
    }
  };
  await mapBounded(subjects, follow, FILES_AT_ONCE);
}

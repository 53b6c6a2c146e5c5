import { itemsOf } from '../../duckdb/values';
import { FILE_COLUMN } from '../../duckdb/sql';
import type { DataFile, Deletes, EqualityDeletes } from '../../model/data-file';
import { keyOf } from '../../model/field-paths';
import { leafSql, pruned } from '../../scan/equality-deletes';
import { fileRelation } from '../../scan/file-relation';
import { parquetPaths } from '../../scan/presence';
import { groupBy } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { pause } from '../../util/pause';
import { hasDeletes, missingAmong, type Reader, type StoredRows } from './reading';
import { statesOf, type TracedFile } from './trace';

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
  deletes: Deletes[];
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
    const byId = new Map<string, Deletes>();
    for (const { deletes } of statesOf(file)) for (const one of deletes) byId.set(one.id, one);
    const rows = new RowSet(words, Number(size));
    return { number: Number(number), file, rows, deletes: [...byId.values()] };
  });
}

const useKey = (file: number, { id }: Deletes) => `${file}\0${id}`;

/** The stored rows that each equality delete file matches in each data file, by `useKey`. */
async function equalityMatches(
  { session, storage }: Reader,
  stored: StoredRows,
  uses: { file: number; deletes: EqualityDeletes }[],
): Promise<Map<string, number[]>> {
  const matches = new Map<string, number[]>();
  const storedKeys = stored.equalityColumns.map(keyOf);
  for (const alike of groupBy(uses, ({ deletes }) => deletes.columns.map(keyOf).join())) {
    const byDeleteFile = groupBy(alike, ({ deletes }) => deletes.id);
    const deleteFiles = byDeleteFile.flatMap(([first]) => first?.deletes ?? []);
    const places = (deleteFiles[0]?.columns ?? []).map((path) => storedKeys.indexOf(keyOf(path)));
    const columns = places.map((place) => stored.equalityColumns[place] ?? []);
    const paths = await parquetPaths(session, storage, deleteFiles);
    const files = paths.map((path) => ({ path, constant: () => undefined }));
    const keys = await fileRelation(session, files, columns.map(pruned));
    const applies = await session.temporaryTable(
      'data_file INTEGER, delete_file INTEGER',
      byDeleteFile.flatMap((group, index) => group.map(({ file }) => [file, index])),
    );
    const equalities = columns.map(
      (path, index) => `${leafSql(`gone.c${index}`, path)} IS NOT DISTINCT FROM e${places[index]}`,
    );
    const found = await session.rows(`
      SELECT file, gone.${FILE_COLUMN}, list(CAST(pos AS DOUBLE))
      FROM ${stored.table} JOIN (${keys}) AS gone ON ${equalities.join(' AND ')}
        SEMI JOIN ${applies} ON data_file = file AND delete_file = gone.${FILE_COLUMN}
      GROUP BY ALL`);
    for (const [file, deleteFile, positions] of found) {
      const deletes = deleteFiles[Number(deleteFile)] as Deletes;
      matches.set(useKey(Number(file), deletes), itemsOf(positions).map(Number));
    }
  }
  return matches;
}

/**
 * Applies each version's deletes to rows that were read once. `visit` gets every event of every
 * file that has both stored rows and deletes. Other files' deletes are not read.
 */
export async function visitLiveRows(
  reader: Reader,
  stored: StoredRows,
  visit: (change: LiveChange) => void,
): Promise<void> {
  const { task } = reader.session;
  const subjects = await subjectsOf(reader, stored);
  const locations = subjects.flatMap(({ deletes }) => deletes.flatMap((one) => one.location ?? []));
  const missing = await missingAmong(reader.storage, [...new Set(locations)]);
  const isGone = ({ location }: Deletes) => location !== null && missing.has(location);
  const uses = subjects.flatMap(({ number: file, deletes: all }) =>
    all.flatMap((deletes) =>
      deletes.kind === 'equality' && !isGone(deletes) ? [{ file, deletes }] : [],
    ),
  );
  const equalities = await equalityMatches(reader, stored, uses);

  const follow = async ({ number, file, rows }: Subject, index: number) => {
    task.report({ label: 'Applying deletes', fraction: index / subjects.length });
    const hits = async (deletes: Deletes): Promise<number[]> => {
      if (deletes.kind === 'equality') return equalities.get(useKey(number, deletes)) ?? [];
      const [positions, found] = [await deletes.positions(), [] as number[]];
      for (let at = 0; at < positions.length; at++) {
        const position = positions[at] ?? -1;
        if (rows.has(position)) found.push(position);
      }
      return found;
    };
    // A form of the file mostly has the deletes of the one before, so only those are kept.
    let known = new Map<string, number[]>();
    const liveIn = async (state: DataFile | undefined): Promise<RowSet | null> => {
      if (!state) return RowSet.EMPTY;
      if (state.deletes.some(isGone)) return null;
      const own = new Map<string, number[]>();
      for (const one of state.deletes) own.set(one.id, known.get(one.id) ?? (await hits(one)));
      known = own;
      return rows.without([...own.values()]);
    };
    for (const { step, before, after } of file.events) {
      await pause(task);
      visit({ file: number, step, before: await liveIn(before), after: await liveIn(after) });
    }
  };
  await mapBounded(subjects, follow, FILES_AT_ONCE);
}

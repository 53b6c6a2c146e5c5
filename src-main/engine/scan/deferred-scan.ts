import { bytes, count } from '../../contract/text';
import type { DeferredRelation, Part, PartsRequest } from '../duckdb/deferred';
import type { Need } from '../duckdb/plan';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN, quoteName, ROW_COLUMN, sqlNames, sqlType, unionAll } from '../duckdb/sql';
import { isParquet, type DataFile } from '../model/data-file';
import type { Field, Schema } from '../model/schema';
import { inBatch, whileInBatch, type CopyCache, type Storage } from '../storage/storage';
import { groupsByKey, sumOf } from '../util/collections';
import type { Task } from '../util/task';
import { layoutsOf } from './chunks';
import { scanLocal } from './local-scan';
import { inBatches, Piece, type ScannedFile } from './pieces';
import { isCached, isRemote, LARGE_BYTES, pathsOf, type WantedFile } from './presence';
import type { FilePart } from './row-groups';

/** `FILE_COLUMN` and `ROW_COLUMN` come before the fields. */
const FIRST_FIELD = 2;
/** Up to this size, a file costs less to fetch than its footer and chunks do. */
const SMALL_FILE_BYTES = 128 * 2 ** 10;
const MOST_FOOTERS_AT_ONCE = 64;
const FIRST_PEEK_BYTES = 2 ** 20;
/** A filter's own columns are read first only if they are at most this share of those needed. */
const FILTER_SHARE = 1 / 4;
/** Matching rows are reported in spans of at most this many. */
const SPAN_ROWS = 4096;

/**
 * Files that are fetched at once stay in the cache's room until the work ends. That suits a small
 * download, as long as half of the room is left for deferred scans.
 */
export async function isWorthDeferring(
  storage: Storage,
  cache: CopyCache,
  files: WantedFile[],
): Promise<boolean> {
  const copied = files.filter(({ file }) => isCached(file));
  if (copied.length === 0) return false;
  const { limit, free } = cache.room();
  if (free - sumOf(copied, ({ entry }) => entry.size) < limit / 2) return true;
  const known = copied.map(({ file, entry }) => ({ location: file.location, entry }));
  return ((await storage.downloadSize?.(known)) ?? 0) >= LARGE_BYTES;
}

/** A scan that fetches the column chunks which a statement needs, in batches that fit the cache. */
export class DeferredScan implements DeferredRelation {
  readonly columns: DeferredRelation['columns'];
  readonly #files: ScannedFile[];
  #isAnnounced = false;

  constructor(
    private readonly session: Session,
    private readonly storage: Storage,
    private readonly cache: CopyCache,
    files: WantedFile<DataFile>[],
    private readonly schema: Schema,
  ) {
    const names = sqlNames(schema).map(quoteName);
    this.columns = [
      { name: FILE_COLUMN, type: 'INTEGER' },
      { name: ROW_COLUMN, type: 'BIGINT' },
      ...schema.map(({ type }, index) => ({ name: names[index] ?? '', type: sqlType(type) })),
    ];
    this.#files = files.map((file, index) => ({ ...file, index }));
  }

  async *parts(request: PartsRequest): AsyncGenerator<Part> {
    // The other half is for delete files, footers, and other work that runs meanwhile.
    const room = this.cache.room().free / 2 / request.among;
    const roomOf = (batch: number) =>
      request.isPeek ? Math.min(room, FIRST_PEEK_BYTES * 4 ** batch) : room;
    for await (const { pieces, isWhole } of inBatches(this.#pieces(request, room), roomOf)) {
      if (!isWhole && !request.isPeek) this.#announce();
      const task = isWhole ? this.session.task : this.#inParts(pieces);
      const prepare = () => this.#sqlOf(pieces, request.columns, task);
      for await (const sql of whileInBatch(this.storage, prepare)) yield { sql, isWhole };
    }
  }

  #fieldsAt(columns: number[]): Field[] {
    return columns.flatMap((position) => this.schema[position - FIRST_FIELD] ?? []);
  }

  /** Footers are read a few at a time, so that a statement which stops early reads few. */
  async *#pieces({ columns, filter, isPeek }: PartsRequest, room: number): AsyncGenerator<Piece> {
    const fields = this.#fieldsAt(columns);
    const isAllWanted =
      fields.length === this.schema.length && fields.length > 0 && !filter && !isPeek;
    const isWorthCutting = ({ file, entry }: ScannedFile) =>
      isRemote(file) && isParquet(file) && entry.size > (isAllWanted ? room : SMALL_FILE_BYTES);
    // Until a footer has been seen, it may be large.
    for (let [start, step] = [0, 1]; start < this.#files.length;) {
      const files = this.#files.slice(start, (start += step));
      const layouts = await layoutsOf(this.session, this.storage, files.filter(isWorthCutting));
      const pieces = files.map((file) => Piece.of(file, layouts.get(file), fields));
      this.session.task.report({
        label: 'Reading footers',
        fraction: Math.min(1, start / this.#files.length),
      });
      yield* filter ? await this.#matching(pieces, filter, room) : pieces;
      const largest = Math.max(
        SMALL_FILE_BYTES / 4,
        ...[...layouts.values()].map(({ footer }) => footer.length),
      );
      step = Math.max(1, Math.min(step * 4, MOST_FOOTERS_AT_ONCE, Math.floor(room / largest / 2)));
    }
  }

  /**
   * Leaves out the row groups in which no row passes the filter. It reads the filter's columns to
   * learn that, since statistics can be wrong, and say little about a column that is not sorted.
   */
  async #matching(pieces: Piece[], filter: NonNullable<Need['filter']>, room: number) {
    const fields = this.#fieldsAt(filter.columns);
    const probes = pieces.flatMap(({ source, layout, bytes: needed }) => {
      const probe = Piece.of(source, layout, fields);
      return layout && probe.bytes <= needed * FILTER_SHARE ? [probe] : [];
    });
    if (probes.length === 0) return pieces;
    const spans: number[][] = [];
    for await (const batch of inBatches(probes, () => room)) {
      const rows = await inBatch(this.storage, async () =>
        this.session.rows(`SELECT c0, min(c1), max(c1)
          FROM (${await this.#sqlOf(batch.pieces, filter.columns, this.#inParts(batch.pieces))})
          WHERE ${filter.sql} GROUP BY c0, c1 // ${SPAN_ROWS}`),
      );
      for (const row of rows) spans.push(row.map(Number));
    }
    const spansIn = groupsByKey(spans, ([file]) => file);
    const probed = new Set(probes.map(({ source }) => source));
    return pieces.flatMap((piece) => {
      if (!probed.has(piece.source)) return [piece];
      const own = spansIn.get(piece.source.index) ?? [];
      const groups = piece.groups.filter(({ firstRow, rows }) =>
        own.some(([, first = 0, last = 0]) => first < firstRow + rows && last >= firstRow),
      );
      return groups.length > 0 ? [piece.only(groups)] : [];
    });
  }

  /** Fetches the pieces, and gives SQL for their live rows. */
  async #sqlOf(pieces: Piece[], columns: number[], task: Task): Promise<string> {
    const { session, storage } = this;
    const wanted = pieces.map((piece) => ({
      ...piece.source,
      ranges: piece.ranges,
      probe: async (path: string) =>
        session.rows(
          `SELECT max(hash(COLUMNS(*))) FROM (${await this.#rowsOf([piece], [path], columns)})`,
        ),
    }));
    return this.#rowsOf(pieces, await pathsOf(session, storage, wanted, task), columns);
  }

  async #rowsOf(pieces: Piece[], paths: string[], columns: number[]): Promise<string> {
    // Neighbours that have all of their files' rows share one reader.
    const reads: { sources: ScannedFile[]; paths: string[]; part?: FilePart }[] = [];
    for (const [at, { source, runs }] of pieces.entries()) {
      const [last, path = ''] = [reads.at(-1), paths[at]];
      if (!runs && last && !last.part) {
        last.sources.push(source);
        last.paths.push(path);
      } else
        for (const part of runs ?? [undefined])
          reads.push({ sources: [source], paths: [path], part });
    }
    const fields = this.#fieldsAt(columns);
    const names = columns.filter((at) => at >= FIRST_FIELD).map((at) => `c${at}`);
    const selects: string[] = [];
    for (const { sources, ...read } of reads.length > 0 ? reads : [{ sources: [], paths: [] }]) {
      const files = sources.map(({ file }) => file);
      const sql = await scanLocal(this.session, this.storage, {
        ...read,
        files,
        fields,
        columns: names,
      });
      const numbers = sources.map(({ index }) => index);
      const [first = 0] = numbers;
      const file = numbers.every((index, at) => index === first + at)
        ? `${FILE_COLUMN} + ${first}`
        : `[${numbers.join(', ')}][${FILE_COLUMN} + 1]`;
      selects.push(
        `SELECT ${[`${file} AS c0`, `${ROW_COLUMN} AS c1`, ...names].join(', ')} FROM (${sql})`,
      );
    }
    return unionAll(selects);
  }

  #announce(): void {
    const total = sumOf(this.#files, ({ file, entry }) => (isRemote(file) ? entry.size : 0));
    if (this.#isAnnounced || total < LARGE_BYTES) return;
    this.#isAnnounced = true;
    const label = `Reading up to ${bytes(total)} in parts`;
    this.session.task.report({ label, fraction: 0, isNotice: true });
  }

  /** Shows one part's download as progress through the whole scan. */
  #inParts(pieces: Piece[]): Task {
    const { signal, report } = this.session.task;
    const total = this.#files.length;
    const [first = 0, last = 0] = [pieces[0]?.source.index, pieces.at(-1)?.source.index];
    return {
      signal,
      report({ fraction }) {
        const done = first + (fraction ?? 0) * (last + 1 - first);
        const label = `Downloading file ${count(Math.min(last, Math.floor(done)) + 1)} of ${count(total)}`;
        report({ label, fraction: done / total });
      },
    };
  }
}

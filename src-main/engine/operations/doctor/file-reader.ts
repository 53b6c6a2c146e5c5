import { hasCode } from '../../../contract/errors';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { isAvro, type DataFile } from '../../model/data-file';
import { readableFields, type Field, type Schema } from '../../model/schema';
import type { WrittenColumn } from '../../model/writing';
import { avroAsParquet } from '../../scan/avro';
import { declined } from '../../scan/corruption';
import { decodeFiles, type Decoded } from '../../scan/decode';
import { footerStatistics, type FooterStatistics } from '../../scan/footer-statistics';
import { measurementOf } from '../../scan/measurement';
import { footerRange } from '../../scan/parquet-wasm';
import { maskLoaders } from '../../scan/row-masks';
import { scan } from '../../scan/scan';
import { isUrl } from '../../storage/locations';
import { inBatch, statAll, type Entry } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { CheckFailures } from './check-failures';
import type { TableListing } from './table-listing';

const FILES_AT_ONCE = 64;
const BYTES_AT_ONCE = 2 ** 30;
/** A remote file up to this size is fetched whole for its footer, which saves a request. */
const FOOTER_BYTES = 64 * 2 ** 10;

export type ParquetFile = Pick<DataFile, 'location' | 'fileFormat' | 'constant'> &
  Partial<Pick<DataFile, 'statisticsRange'>>;

/** A file's rows, and its footer if that parses. */
export interface Reading {
  decoded: Decoded;
  footer: FooterStatistics | undefined;
}

interface Reached<File> {
  file: File;
  path: string;
}

/** An Avro file that is corrupt fails before DuckDB sees it. */
function asTorn(error: unknown): Reading {
  if (!hasCode(error, 'files-missing')) throw error;
  return { decoded: { fault: 'torn', reason: error.message }, footer: undefined };
}

/** Reads a table's files for doctor, in bounded batches. Files out of reach are left out. */
export class FileReader {
  readonly #entries = new Map<string, Promise<Entry | null | undefined>>();

  /** `listed` holds what a listing has already said of files. */
  constructor(
    private readonly context: EngineContext,
    private readonly obstacles: CheckFailures,
    private readonly task: Task,
    private readonly listed?: TableListing,
  ) {}

  /** Undefined where storage would not say. Only storage's own answer counts as absence. */
  entry(location: string): Promise<Entry | null | undefined> {
    this.task.signal.throwIfAborted();
    const listed = this.listed?.entry(location);
    if (listed) return Promise.resolve(listed);
    const entry =
      this.#entries.get(location) ??
      this.obstacles.attempt(() => this.context.storage.stat(location));
    this.#entries.set(location, entry);
    return entry;
  }

  /** Like `entry` on each of very many files: quicker on a disk, and nothing is kept. */
  async entries(locations: string[]): Promise<(Entry | null | undefined)[]> {
    this.task.signal.throwIfAborted();
    const entries = locations.some(isUrl)
      ? undefined
      : await new CheckFailures().attempt(() => statAll(this.context.storage, locations));
    // After a failure, only asking for each file tells which are out of reach.
    return entries ?? mapBounded(locations, (location) => this.entry(location));
  }

  /** Null for a footer that does not parse. */
  footers(files: DataFile[], schema: Schema): Promise<Map<DataFile, FooterStatistics | null>> {
    return this.#inBatches(files, 'footers', async (session, batch) => {
      const paths = batch.map(({ path }) => path);
      const footers = await footerStatistics(session, paths, schema);
      return paths.map((path) => footers.get(path) ?? null);
    });
  }

  /** A file that we cannot judge is left out too. */
  async rows<File extends ParquetFile>(files: File[], schema: Schema): Promise<Map<File, Reading>> {
    const read = (some: File[]) =>
      this.#inBatches(some, 'rows', (session, batch) => readLocal(session, batch, schema));
    const readings = await read(files.filter((file) => !isAvro(file)));
    for (const file of files.filter(isAvro)) {
      const reading = await read([file]).then((found) => found.get(file), asTorn);
      if (reading) readings.set(file, reading);
    }
    for (const [file, { decoded }] of readings) {
      if (!('isMalformed' in decoded) || decoded.isMalformed) continue;
      readings.delete(file);
      await this.obstacles.attempt(() => Promise.reject(declined(file.location, decoded.reason)));
    }
    return readings;
  }

  /** The rows that no position delete removes. Undefined if the deletes cannot be read. */
  async liveRows(file: DataFile, schema: Schema): Promise<Decoded | undefined> {
    const found = await this.#inBatches([file], 'rows', async (session, batch) => {
      const paths = batch.map(({ path }) => path);
      const [load] = await maskLoaders(session, [file], paths);
      try {
        const mask = await load?.();
        const masked = batch.map(({ path }) => ({
          path,
          constant: file.constant.bind(file),
          mask: mask && (() => Promise.resolve(mask)),
        }));
        return await decodeFiles(session, masked, schema);
      } catch (error) {
        if (hasCode(error, 'broken-table', 'files-missing')) return [];
        throw error;
      }
    });
    return found.get(file);
  }

  /** Measures the rows that a query gives. Empty if the deletes cannot be read. */
  async liveColumns(file: DataFile, schema: Schema): Promise<WrittenColumn[]> {
    const fields = readableFields(schema);
    const named = fields.map((field, index) => ({ ...field, name: `c${index}` }));
    const found = await this.#inBatches([file], 'rows', async (session) => {
      try {
        const { sql, columns } = await scan(session, this.context.storage, [file], fields);
        const values = columns.map((name, index) => `${name} AS c${index}`);
        const measurement = measurementOf(fields, named);
        const [[, ...results] = []] = await session.rows(
          `SELECT count(*)${measurement.sql} FROM (SELECT ${values.join(', ')} FROM (${sql}))`,
        );
        return [measurement.read(results)];
      } catch (error) {
        if (hasCode(error, 'broken-table', 'files-missing')) return [];
        throw error;
      }
    });
    return found.get(file) ?? [];
  }

  async #localPath(file: ParquetFile, part: 'footers' | 'rows'): Promise<string> {
    const [{ storage, database }, { location }] = [this.context, file];
    const entry = (await this.entry(location)) ?? undefined;
    if (entry && isAvro(file)) {
      return database.withSession(this.task, (session) =>
        avroAsParquet(session, storage, { location, entry }),
      );
    }
    const isSplit = part === 'footers' && isUrl(location) && entry && entry.size > FOOTER_BYTES;
    // Without a footer to find, the file's end is enough to make DuckDB fail.
    const range = isSplit
      ? ((await footerRange(storage, location, entry.size)) ?? {
          offset: entry.size - 8,
          length: 8,
        })
      : undefined;
    // DuckDB could not tell a file that is out of reach from one that is torn.
    if (part === 'rows') await storage.read(location, { offset: 0, length: 1 });
    return storage.localPath(location, {
      entry,
      ranges: range && [range],
      signal: this.task.signal,
    });
  }

  async #inBatches<File extends ParquetFile, Result>(
    files: File[],
    part: 'footers' | 'rows',
    work: (session: Session, batch: Reached<File>[]) => Promise<Result[]>,
  ): Promise<Map<File, Result>> {
    const { storage, database } = this.context;
    const results = new Map<File, Result>();
    const read = async (some: File[]) => {
      const reached = await mapBounded(some, (file) =>
        this.obstacles.attempt(async () => {
          const path = await this.#localPath(file, part);
          return { file, path };
        }),
      );
      const batch = reached.filter((local) => local !== undefined);
      if (batch.length === 0) return;
      const found = await this.obstacles.attempt(() =>
        database.withSession(this.task, (session) => work(session, batch)),
      );
      for (const [index, { file }] of batch.entries()) {
        const result = found?.[index];
        if (result !== undefined) results.set(file, result);
      }
    };
    let [some, bytes]: [File[], number] = [[], 0];
    for (const [index, file] of files.entries()) {
      some.push(file);
      if (part === 'rows') bytes += (await this.entry(file.location))?.size ?? 0;
      const isFull = some.length === FILES_AT_ONCE || bytes >= BYTES_AT_ONCE;
      if (!isFull && index < files.length - 1) continue;
      const batch = some;
      this.task.report({ label: `Reading ${part}`, fraction: index / files.length });
      await inBatch(storage, () => read(batch));
      [some, bytes] = [[], 0];
    }
    return results;
  }
}

/** A partition column with bounds is measured as the file stores it, since they describe that. */
function constantsOf(file: ParquetFile, footer: FooterStatistics | undefined) {
  const isMeasured = (field: Field) =>
    file.statisticsRange?.([field]).min !== undefined &&
    footer?.columns.some(({ path }) => path[0] === field);
  return (field: Field) => {
    const value = file.constant(field);
    return value === undefined || isMeasured(field) ? undefined : value;
  };
}

export async function readLocal(
  session: Session,
  files: Reached<ParquetFile>[],
  schema: Schema,
): Promise<Reading[]> {
  const paths = files.map(({ path }) => path);
  const footers = await footerStatistics(session, paths, schema);
  const local = files.map(({ file, path }) => ({
    path,
    constant: constantsOf(file, footers.get(path)),
  }));
  const decoded = await decodeFiles(session, local, schema);
  return decoded.map((each, index) => ({ decoded: each, footer: footers.get(paths[index] ?? '') }));
}

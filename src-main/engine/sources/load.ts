import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Risk } from '../../contract/plans';
import type { RowSource } from '../../contract/sources';
import type { EngineContext } from '../context';
import type { Database } from '../duckdb/database';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN, literalSql, quoteName, ROW_COLUMN, sqlNames, sqlType } from '../duckdb/sql';
import { allFields, typeName, type Field, type Schema } from '../model/schema';
import { TimeZone } from '../model/time-zone';
import { readParquetSql } from '../scan/parquet-schema';
import { discard } from '../storage/scratch';
import { sumOf } from '../util/collections';
import type { Task } from '../util/task';
import { asParts, fromParts, rebuildSql } from '../writer/nested-sql';
import { withBoundedSession } from '../writer/writer';
import { ABSENT, keysIn } from './absence';
import { placeIn, unreadable, type SourceFile } from './file';
import type { SourceField } from './names';
import { noteOn, openAll, type Opened } from './opened';
import type { LoadTarget, PlainRows } from './reader';
import { slotOf } from './staging';

/** The rough size of a text file as Parquet, as a share of its own size. */
const PACKED_SHARE = 0.35;

/** The rows of a user's files, every value checked. Most are kept in scratch files. */
export interface LoadedSource {
  /** The source as given, with its files' locations made absolute. */
  source: RowSource;
  rows: number;
  /** The size of the user's files. */
  bytes: number;
  /** An estimate of their size as Parquet, the same on every machine. */
  packedBytes: number;
  /** A digest of the files' content. */
  digest: string;
  /** Notes on how irregular input was interpreted. */
  notes: Risk[];
  /** The fields that any of the files has. The others are null throughout. */
  present: Field[];
  /** A query for the fields under their `sqlNames`, then `FILE_COLUMN` and `ROW_COLUMN`. */
  sql(session: Session): Promise<string>;
  /** For whoever said `readsOnce`, after reading: refuses if `sql` read a file that has changed. */
  requireUnchanged(): Promise<void>;
  /** Each distinct list of keys that a row leaves out. Empty unless the fields include `ABSENT`. */
  absences: string[][];
  /** Describes a row by its `FILE_COLUMN` and `ROW_COLUMN`: "orders.csv, line 7". */
  place(file: number, row: number): string;
}

type Memory = LRUCache<string, { loaded: LoadedSource; parts: string[] }>;

/** A plan is derived several times on its way to a commit, and loads its files once. */
const memories = new WeakMap<Database, Memory>();

function memoryOf({ database }: EngineContext): Memory {
  const memory: Memory =
    memories.get(database) ??
    new LRUCache({ max: 4, dispose: ({ parts }) => void Promise.all(parts.map(discard)) });
  memories.set(database, memory);
  return memory;
}

async function load(
  context: EngineContext,
  session: Session,
  opened: Opened[],
  target: Omit<LoadTarget, 'keep' | 'keepPlain'>,
  parts: string[],
  readsOnce: boolean,
) {
  const slots = [...target.fields.map((_, index) => slotOf(index)), ROW_COLUMN].join(', ');
  const values = [
    ...target.fields.map(
      (field, index) => `${rebuildSql(slotOf(index), field, field, asParts)} AS ${slotOf(index)}`,
    ),
    ROW_COLUMN,
  ];
  const digest = createHash('sha256');
  const [held, notes] = [new Map<SourceFile, Field[]>(), [] as Risk[]];
  let rows = 0;
  let uncopied: PlainRows | undefined;
  for (const [index, { file, reader }] of opened.entries()) {
    const keep = async (sql: string, on = session, plain?: PlainRows) => {
      const path = await context.database.scratchPath();
      const query = `SELECT ${values.join(', ')}, ${index} AS ${FILE_COLUMN}, ${plain?.firstLine ?? 1} AS first_line FROM (${sql}) AS checked(${slots})`;
      const copy = `COPY (${query}) TO $1 (FORMAT parquet, COMPRESSION lz4, ROW_GROUP_SIZE 32768)`;
      try {
        const written = Number((await on.rows(copy, [path]))[0]?.[0]);
        if (plain && written !== plain.count) throw new Error('Some rows were not read.');
        parts.push(path);
        rows += written;
      } catch (error) {
        await discard(path);
        throw error;
      }
    };
    const keepPlain = async (plain: PlainRows) => {
      if (readsOnce && opened.length === 1 && !file.isGzip && file.localPath === file.location) {
        [uncopied, rows] = [plain, plain.count];
        return true;
      }
      session.task.report({ label: `Loading ${file.name}`, fraction: null });
      // To keep the rows in order, DuckDB buffers as many as its memory limit allows.
      return withBoundedSession(context, session.task, async (bounded) => {
        // Numbering the lines here would keep DuckDB to one thread.
        await keep(`SELECT *, NULL::BIGINT FROM (${await plain.sql(bounded)})`, bounded, plain);
        return true;
      }).catch(() => false);
    };
    const found = await reader.load(session, { ...target, keep, keepPlain });
    digest.update(found.digest);
    const own = new Set(found.present);
    held.set(
      file,
      target.fields.filter((_, at) => own.has(at)),
    );
    notes.push(...found.remarks.map((remark) => noteOn(file, remark, 'note')));
  }
  const present = target.fields.filter((field) =>
    [...held.values()].some((own) => own.includes(field)),
  );
  for (const [file, own] of held) {
    const lacking = present.filter((field) => !own.includes(field)).map(({ name }) => name);
    const outcome = target.fields.includes(ABSENT) ? 'give no value for' : 'get null in';
    const remark = `its rows ${outcome} ${lacking.join(', ')}, which only other files have`;
    if (lacking.length > 0) notes.push(noteOn(file, remark, 'warning'));
  }
  const lists =
    target.fields.includes(ABSENT) && parts.length > 0
      ? await session.rows(
          `SELECT DISTINCT ${slotOf(target.fields.length - 1)} FROM ${await readParquetSql(session, parts)} ORDER BY ALL`,
        )
      : [];
  const absences = lists.map(([list]) => keysIn(list as string | null));
  return { rows, notes, present, absences, uncopied, digest: digest.digest('hex') };
}

async function keptSql(session: Session, fields: Schema, parts: string[]): Promise<string> {
  const names = sqlNames(fields).map(quoteName);
  const columns = fields.map((field, index) => {
    const kept = parts.length > 0 ? rebuildSql(slotOf(index), field, field, fromParts) : 'NULL';
    const value = `CAST(${kept} AS ${sqlType(field.type)})`;
    return `${value} AS ${names[index] ?? ''}`;
  });
  const from =
    parts.length > 0
      ? await readParquetSql(session, parts)
      : `(SELECT 0 AS ${FILE_COLUMN}, 0 AS ${ROW_COLUMN}, 0 AS file_row_number, 1 AS first_line WHERE false)`;
  const line = `coalesce(${ROW_COLUMN}, file_row_number + first_line) AS ${ROW_COLUMN}`;
  return `SELECT ${[...columns, FILE_COLUMN, line].join(', ')} FROM ${from}`;
}

/** DuckDB leaves out the numbering, and reads in parallel, unless a query uses the line. */
async function uncopiedSql(session: Session, fields: Schema, plain: PlainRows): Promise<string> {
  return `SELECT *, 0 AS ${FILE_COLUMN}, row_number() OVER () + ${plain.firstLine - 1} AS ${ROW_COLUMN}
    FROM (${await plain.sql(session)}) AS plain(${sqlNames(fields).map(quoteName).join(', ')})`;
}

async function requireSame({ storage }: EngineContext, files: SourceFile[]): Promise<void> {
  for (const file of files) {
    if ((await storage.stat(file.location))?.tag !== file.tag)
      throw unreadable(file, 'it changed while it was being read', 'Wait until it is complete.');
  }
}

function outline({
  name,
  type,
  nullable,
  sourceName,
  isChosen,
  needsZone,
  whenAbsent,
}: SourceField): unknown[] {
  return [name, typeName(type), nullable, sourceName, isChosen, needsZone, whenAbsent?.toString()];
}

interface LoadOptions {
  excluded?: string[];
  known?: Schema;
  statedZone?: string;
  /** The rows will be read through just once, so that a plain file is not worth copying. */
  readsOnce?: boolean;
}

/**
 * Reads the files to their end as rows of `fields`. It refuses the first value that its field
 * cannot hold exactly, and any column that is neither among the fields nor `excluded`.
 */
export async function loadSource(
  context: EngineContext,
  source: RowSource,
  fields: SourceField[],
  task: Task,
  { excluded = [], known = fields, statedZone, readsOnce = false }: LoadOptions = {},
): Promise<LoadedSource> {
  const zone = TimeZone.parse(statedZone);
  const opened = await openAll(context, source, known, task);
  const files = opened.map(({ file }) => file);
  const key = JSON.stringify([
    files,
    known.map(({ name }) => name),
    allFields(fields).map(outline),
    excluded,
    statedZone,
    readsOnce,
  ]);
  const remembered = memoryOf(context).get(key);
  if (remembered) return remembered.loaded;
  const parts: string[] = [];
  try {
    const { uncopied, ...found } = await context.database.withSession(task, (session) =>
      load(context, session, opened, { fields, excluded, zone, statedZone }, parts, readsOnce),
    );
    await requireSame(context, files);
    const loaded: LoadedSource = {
      ...found,
      source: { ...source, files: files.map(({ location }) => location) },
      bytes: sumOf(files, ({ size }) => size),
      packedBytes: Math.ceil(
        sumOf(
          files,
          ({ size, isParquet, isGzip }) => size * (isParquet || isGzip ? 1 : PACKED_SHARE),
        ),
      ),
      sql: (session) =>
        uncopied ? uncopiedSql(session, fields, uncopied) : keptSql(session, fields, parts),
      requireUnchanged: () => requireSame(context, uncopied ? files : []),
      place: (file, row) => (files[file] ? placeIn(files[file], row) : `line ${row}`),
    };
    memoryOf(context).set(key, { loaded, parts });
    return loaded;
  } catch (error) {
    await Promise.all(parts.map(discard));
    throw error;
  }
}

/** `LoadedSource.place` in SQL, given the columns that hold a row's file and line. */
export function placeSql(loaded: LoadedSource, file: string, line: string): string {
  const starts = loaded.source.files.map((_, index) =>
    literalSql({ kind: 'string' }, loaded.place(index, 0).replace(/0$/, '')),
  );
  return `[${starts.join(', ')}][${file} + 1] || ${line}`;
}

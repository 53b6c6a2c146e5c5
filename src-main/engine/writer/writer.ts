import { rm, stat } from 'node:fs/promises';
import { LakewrightError } from '../../contract/errors';
import type { EngineContext } from '../context';
import type { Session } from '../duckdb/session';
import { quoteName, sqlNames } from '../duckdb/sql';
import type { Written } from '../model/change';
import { spellingKey, type DataFile } from '../model/data-file';
import type { Field, Schema } from '../model/schema';
import type { Codec } from '../model/write-properties';
import type { Partition, SortOrder, WriteTarget, WrittenFile } from '../model/writing';
import { rebaseForWriting } from '../scan/legacy-calendar';
import type { FilePart } from '../scan/row-groups';
import { scan } from '../scan/scan';
import { inBatch, type Content } from '../storage/storage';
import { groupBy } from '../util/collections';
import type { Task } from '../util/task';
import { ConstraintEnforcer, type NewRows } from './constraints';
import { ID_COLUMN, scanWithLineage, VERSION_COLUMN } from './lineage';
import { rebuildSql } from './nested-sql';
import { copyToFolder, storedValues } from './parquet-files';
import { PARTITION_COLUMN, splitByPartition } from './partitions';
import { needsRetyping, retype } from './retype';
import { sortedParts } from './sorting';
import { contentsOf } from './statistics';
import { twoAtOnce } from './two-at-once';

/** Holds a `ChangeKind` in the rows that are given to `record`. */
export const KIND_COLUMN = '__lakewright_kind';

const MEMORY_LIMIT = '512MB';
/** Each thread fills a row group of its own. */
const MOST_THREADS = 4;

export interface FileOptions {
  /** The terms of an ORDER BY over the given rows, which must all be of `partition`. */
  orderBy?: string[];
  sortOrderId?: number;
  targetBytes?: number;
  /** One of the files that the rows come from, all of which have its `spellingKey`. */
  origin?: DataFile;
  /** The partition of all the rows, where that is known. It saves a pass over them. */
  partition?: Partition;
}

/** An unchanged value without a zone keeps its text, since only its writer knows the instant. */
function spelledAs(origin: DataFile | undefined, partition: Partition): Partition {
  const zoneless = origin?.zonelessValues?.() ?? [];
  return partition.map((value, index) => {
    const same = zoneless.find(
      ({ place, field }) => place === index && origin?.constant(field) === value,
    );
    return same?.text ?? value;
  });
}

interface Batch extends FileOptions {
  /** Stored after the table's columns, each with the SQL for its value. */
  extras: [Field, string][];
  newLocation: (partition: Partition) => string;
}

/** Writes the files of one commit. No reader sees them until that commit has landed. */
export class RowWriter {
  readonly enforcer: ConstraintEnforcer;
  readonly #add: WrittenFile[] = [];
  readonly #changeData: WrittenFile[] = [];
  readonly #marked: DataFile[] = [];
  readonly #locations: string[] = [];
  #statedZone: string | undefined;
  /** Starts storing some finished files. Only a fork goes on before they are stored. */
  #handOver = (store: () => Promise<void>) => store();

  constructor(
    readonly context: EngineContext,
    readonly session: Session,
    readonly target: WriteTarget,
  ) {
    this.enforcer = new ConstraintEnforcer(target);
  }

  get written(): Required<Written> {
    const { identityMarks } = this.enforcer;
    return { add: this.#add, changeData: this.#changeData, marked: this.#marked, identityMarks };
  }

  /** The zone for old timestamps in files that name none. Without one, they are refused. */
  rebaseIn(statedZone: string | undefined): void {
    this.#statedZone = statedZone;
    rebaseForWriting(this.session, statedZone);
  }

  /** Writes data files for two items at once, and lists them in the items' order. */
  async twoAtOnce<T>(items: T[], write: (writer: RowWriter, item: T) => Promise<void>) {
    const forks: RowWriter[] = [];
    // Storing waits on a disk or a network, so each session encodes its next item meanwhile.
    const storing = new Map<Session, Promise<void>>();
    try {
      await twoAtOnce(this.session, items, (session, item) => {
        const fork = new RowWriter(this.context, session, this.target);
        fork.rebaseIn(this.#statedZone);
        fork.#handOver = async (store) => {
          await storing.get(session);
          const stored = store();
          storing.set(session, stored);
          // A failure is thrown where it is awaited.
          stored.catch(() => undefined);
        };
        forks.push(fork);
        return write(fork, item);
      });
      await Promise.all(storing.values());
    } finally {
      await Promise.allSettled(storing.values());
      for (const fork of forks) {
        this.#add.push(...fork.#add);
        this.#locations.push(...fork.#locations);
      }
    }
  }

  /** Completes, checks and writes new rows. */
  async add(rows: NewRows): Promise<void> {
    await this.put((await this.enforcer.admit(this.session, rows)).sql);
  }

  /** Copies the live rows of some files of one `spellingKey` as they are, with their ids. */
  async move(
    files: DataFile[],
    { order, ...options }: FileOptions & { order?: SortOrder } = {},
  ): Promise<void> {
    const moved = { ...options, hasLineage: true, origin: files[0] };
    await inBatch(this.context.storage, async () => {
      const rows = await this.scan(files);
      if (!order) return this.put(rows, moved);
      for await (const { sql, ...part } of sortedParts(this.session, this.target, rows, order.keys))
        await this.put(sql, { ...moved, ...part, sortOrderId: order.id });
    });
  }

  /** The live rows of some files, with the ids that they must keep. */
  scan(files: DataFile[], schema = this.target.schema, part?: FilePart): Promise<string> {
    const { lineage } = this.target.layout.writeConstraints;
    return scanWithLineage(this.session, this.context.storage, files, schema, lineage, part);
  }

  /** Writes rows that need no check, or have passed it. */
  put(sql: string, options: FileOptions & { hasLineage?: boolean } = {}): Promise<void> {
    const { layout } = this.target;
    const lineage = options.hasLineage ? layout.writeConstraints.lineage : undefined;
    const extras: Batch['extras'] = lineage
      ? [
          [lineage.id, ID_COLUMN],
          [lineage.version, VERSION_COLUMN],
        ]
      : [];
    const newLocation = (partition: Partition) =>
      layout.newLocation(partition, layout.parquet.codec);
    return this.#write(sql, { ...options, extras, newLocation }, this.#add);
  }

  /** Adds a copy of `origin`, whose bytes are at the local `path`. */
  async putFile(
    path: string,
    contents: Omit<WrittenFile, 'location' | 'size'>,
    origin: DataFile,
    codec: Codec | undefined,
  ): Promise<void> {
    const partition = spelledAs(origin, contents.partition);
    const location = this.target.layout.newLocation(partition, codec);
    await this.#store(location, { localFile: path });
    this.#add.push({ ...contents, location, partition, size: (await stat(path)).size });
  }

  /** Writes rows to the change feed, if the table has one. */
  async record(sql: string, origin?: DataFile): Promise<void> {
    const { writeConstraints, parquet } = this.target.layout;
    const feed = writeConstraints.changeFeed;
    if (!feed) return;
    const newLocation = (partition: Partition) => feed.newLocation(partition, parquet.codec);
    await this.#write(
      sql,
      { extras: [[feed.kind, KIND_COLUMN]], newLocation, origin },
      this.#changeData,
    );
  }

  /** Stores a file of deletion vectors, and records the data files that they apply to. */
  async mark(location: string, bytes: Uint8Array, marked: DataFile[]): Promise<void> {
    await this.#store(location, bytes);
    for (const file of marked) this.#marked.push(file);
  }

  /** Only for a commit that has certainly not landed. A file that survives is just an orphan. */
  async discard(): Promise<void> {
    for (const location of this.#locations.splice(0))
      await this.context.storage.delete(location).catch(() => undefined);
  }

  async #write(rows: string, batch: Batch, into: WrittenFile[]): Promise<void> {
    const { session, target } = this;
    const { layout } = target;
    const { partitions, sql } = batch.partition
      ? { partitions: [batch.partition], sql: rows }
      : await splitByPartition(session, target, rows);
    if (partitions.length === 0) return;
    const isSplit = partitions.length > 1;
    const { stored, columns } = storedValues(target, batch.extras);
    const { orderBy, sortOrderId } = batch;
    const order = orderBy ? ` ORDER BY ${orderBy.join(', ')}` : '';

    const folder = await this.context.database.scratchPath();
    const removeFolder = () => rm(folder, { recursive: true, force: true });
    const finished: { path: string; location: string }[] = [];
    try {
      const files = await copyToFolder(session, folder, {
        sql: `SELECT ${[...columns, ...(isSplit ? [PARTITION_COLUMN] : [])].join(', ')} FROM (${sql})${order}`,
        stored,
        isSplit,
        isSorted: orderBy !== undefined,
        fileBytes: batch.targetBytes ?? layout.targetBytes,
        parquet: layout.parquet,
      });
      for (const file of files) {
        const { path, partition: index } = file;
        const found = partitions[index];
        if (!found) throw new Error('Some rows belong to no partition.');
        const partition = spelledAs(batch.origin, found);
        const contents = await contentsOf(session, file, layout.fields);
        if (needsRetyping(stored)) {
          const hasNan = contents.columns.some(({ nans }) => nans > 0);
          await retype(path, { stored, parquet: layout.parquet, hasNan }, session.task.signal);
        }
        const location = batch.newLocation(partition);
        finished.push({ path, location });
        into.push({ location, partition, size: (await stat(path)).size, sortOrderId, ...contents });
      }
      await this.#handOver(() => this.#storeAll(finished).finally(removeFolder));
    } catch (error) {
      await removeFolder();
      throw error;
    }
  }

  async #storeAll(files: { path: string; location: string }[]): Promise<void> {
    const { task } = this.session;
    for (const [done, { path, location }] of files.entries()) {
      task.signal.throwIfAborted();
      task.report({ label: 'Writing files', fraction: done / files.length });
      await this.#store(location, { localFile: path });
      await rm(path, { force: true });
    }
  }

  async #store(location: string, content: Content): Promise<void> {
    const result = await this.context.storage.write(location, content, 'create-if-absent');
    if (result !== 'exists') this.#locations.push(location);
    if (result === 'written') return;
    throw new LakewrightError('storage-failed', `Could not write the data file ${location}.`, {
      path: location,
      hint: 'The table is unchanged. Try again.',
    });
  }
}

/** A session of its own, which spills to disk what does not fit in a fixed amount of memory. */
export function withBoundedSession<T>(
  { database }: EngineContext,
  task: Task,
  work: (session: Session) => Promise<T>,
  closeLater?: Task['closeLater'],
): Promise<T> {
  const bounded = async (session: Session) => {
    const [[threads] = []] = await session.rows(`SELECT current_setting('threads')`);
    await session.run(
      `SET memory_limit = '${MEMORY_LIMIT}'; SET threads = ${Math.min(Number(threads), MOST_THREADS)}`,
    );
    return work(session);
  };
  return database.withIsolatedSession(task, bounded, closeLater);
}

export type Discardable = Required<Written> & { discard: () => Promise<void> };

/** If the work fails or is cancelled, what it has written is deleted again. */
async function writeIn(
  writer: RowWriter,
  work: (writer: RowWriter) => Promise<void>,
): Promise<Discardable> {
  try {
    await work(writer);
    return { ...writer.written, discard: () => writer.discard() };
  } catch (error) {
    await writer.discard();
    throw error;
  }
}

/** A few rows need no bound on memory, and so do not wait for a database of their own to start. */
export function withWriter(
  context: EngineContext,
  target: WriteTarget,
  task: Task,
  work: (writer: RowWriter) => Promise<void>,
  { isSmall, session: open }: { isSmall?: boolean; session?: Session } = {},
): Promise<Discardable> {
  const write = (session: Session) => writeIn(new RowWriter(context, session, target), work);
  if (open) return write(open);
  return isSmall
    ? context.database.withSession(task, write)
    : withBoundedSession(context, task, write);
}

/** Writes the live rows of some files as files of another table, whose columns are the same. */
export async function copyRows(
  context: EngineContext,
  session: Session,
  source: { schema: Schema; files: DataFile[] },
  target: WriteTarget,
): Promise<WrittenFile[]> {
  // By position, since the target may have renamed columns whose names clash.
  const names = sqlNames(target.schema);
  const copy = async (writer: RowWriter) => {
    for (const files of groupBy(source.files, spellingKey)) {
      const { sql: rows, columns } = await scan(session, context.storage, files, source.schema);
      const named = source.schema.map((field, index) => {
        const value = rebuildSql(columns[index] ?? '', field, target.schema[index] ?? field);
        return `${value} AS ${quoteName(names[index] ?? '')}`;
      });
      await writer.put(`SELECT ${named.join(', ')} FROM (${rows})`, { origin: files[0] });
    }
  };
  return (await writeIn(new RowWriter(context, session, target), copy)).add;
}

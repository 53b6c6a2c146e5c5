import type { DataEvidence } from '../../../contract/schema';
import { stringifyJson } from '../../codecs/json';
import type { EngineContext } from '../../context';
import { fileInZone, fileKey, type DataFile } from '../../model/data-file';
import type { Evolution } from '../../model/evolution';
import { isInCollection, isNamed, lastOf } from '../../model/field-paths';
import { childrenOf, type FieldPath, type Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { groupBySchema, storedColumns, type StoredColumn } from '../../scan/parquet-schema';
import { parquetPaths } from '../../scan/presence';
import { findStored } from '../../scan/projection';
import { footerRanges } from '../../scan/row-groups';
import { Cache } from '../../util/cache';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { requireAllowed } from '../requirements';
import { conditionInZone, zoneOf } from '../zones/check';
import { checkRows, type RowCheckResult, type RowRule } from './row-checks';

const KEPT_RESULTS = 256;
/** Up to this size, it is cheap enough to read every footer just in case. */
const SMALL_TABLE = { files: 200, bytes: 64 * 2 ** 20 };

/** What edits are judged against. */
export interface EditContext {
  context: EngineContext;
  table: Table;
  base: Snapshot;
  task: Task;
  /** The time zone in which a new constraint is checked. */
  timeZone?: string;
}

/** Checks a rule by having another engine, such as Spark, read the rows. */
export type RemoteCheck = (rule: RowRule) => Promise<RowCheckResult>;

export interface ColumnPresence {
  holding: number;
  files: number;
}

/** Keyed by the table's exact state, so that any commit makes a check run again. */
const results = new WeakMap<EngineContext, Cache<unknown>>();

function isStored(path: FieldPath, columns: StoredColumn[]): boolean {
  let siblings = columns;
  return path.every((field, depth) => {
    const parent = path[depth - 1];
    const place = parent && childrenOf(parent.type).indexOf(field);
    const found = isNamed(path.slice(0, depth + 1))
      ? findStored(field, siblings)
      : siblings[place ?? 0];
    siblings = found?.children ?? [];
    return found !== undefined;
  });
}

/** The file including its deleted rows. Tight statistics omit those, so they cannot be used. */
function undeleted(file: DataFile): DataFile {
  const partitionRange = file.partitionRange.bind(file);
  return {
    location: file.location,
    fileFormat: file.fileFormat,
    size: file.size,
    records: file.records,
    honoursLegacyCalendar: file.honoursLegacyCalendar,
    deletes: [],
    partition: file.partition.bind(file),
    constant: file.constant.bind(file),
    range: partitionRange,
    partitionRange,
    statisticsRange: () => ({}),
    statistics: () => ({}),
  };
}

/** Answers questions about the rows and files that readers see through a table's current schema. */
export class TableData {
  #files: Promise<DataFile[]> | undefined;

  constructor(
    private readonly subject: EditContext,
    private readonly evolution: Evolution,
    private readonly elsewhere?: RemoteCheck,
  ) {}

  async check(schema: Schema, asked: RowRule): Promise<DataEvidence> {
    const rule =
      asked.kind === 'condition'
        ? { ...asked, condition: await conditionInZone(this.subject, asked.condition) }
        : asked;
    return this.#remembered(
      [asked, this.subject.timeZone ?? null, schema.map(({ name }) => name)],
      async () => {
        requireAllowed(this.subject.base, 'read-rows');
        const findings =
          (await this.elsewhere?.(rule)) ??
          (await checkRows(
            this.subject.context,
            await this.#live(),
            schema,
            rule,
            this.subject.task,
          ));
        return { version: this.subject.base.version, ...findings };
      },
    );
  }

  /** Tests every stored row of the files that have deletes. No cluster can see those rows. */
  checkDeleted(schema: Schema, rule: RowRule): Promise<RowCheckResult> {
    return this.#remembered(['deleted', rule, schema.map(({ name }) => name)], async () => {
      const marked = (await this.#live()).filter(({ deletes }) => deletes.length > 0);
      const files = new Map(marked.map((file) => [file.location, undeleted(file)]));
      return checkRows(this.subject.context, [...files.values()], schema, rule, this.subject.task);
    });
  }

  /**
   * How many live files have the column. Statistics often show it. Other files' footers are read if
   * it is `likely`, or if the table is small.
   */
  holders(path: FieldPath, odds: 'likely' | 'unlikely'): Promise<ColumnPresence> {
    return this.#remembered([path, odds], async () => {
      const files = await this.#live();
      const isRecorded = (file: DataFile) =>
        !isInCollection(path) &&
        (file.statistics(path).nulls !== undefined ||
          (path.length === 1 && file.constant(lastOf(path)) !== undefined));
      const unknown = files.filter((file) => !isRecorded(file));
      const isSmall =
        unknown.length <= SMALL_TABLE.files &&
        unknown.reduce((bytes, { size }) => bytes + size, 0) <= SMALL_TABLE.bytes;
      const found = odds === 'likely' || isSmall ? await this.#inFooters(unknown, path) : 0;
      return { holding: files.length - unknown.length + found, files: files.length };
    });
  }

  async #inFooters(files: DataFile[], path: FieldPath): Promise<number> {
    if (files.length === 0) return 0;
    return this.subject.context.database.withSession(this.subject.task, async (session) => {
      const { storage } = this.subject.context;
      const copies = await mapBounded(files, async (file) =>
        parquetPaths(session, storage, [file], await footerRanges(storage, file)),
      );
      const paths = copies.flat();
      const holding = new Set<string>();
      for (const group of await groupBySchema(session, paths)) {
        if (!isStored(path, await storedColumns(session, group))) continue;
        for (const member of group.paths) holding.add(member);
      }
      return paths.filter((file) => holding.has(file)).length;
    });
  }

  #live(): Promise<DataFile[]> {
    return (this.#files ??= (async () => {
      const files = new Map<string, DataFile>();
      const zone = zoneOf(this.subject);
      for (const snapshot of await this.evolution.visibleSnapshots(this.subject.task)) {
        for await (const batch of snapshot.files(this.subject.task))
          for (const file of batch) files.set(fileKey(file), fileInZone(file, zone));
      }
      return [...files.values()];
    })());
  }

  #remembered<T>(question: unknown, work: () => Promise<T>): Promise<T> {
    const cache = results.get(this.subject.context) ?? new Cache<unknown>(KEPT_RESULTS);
    results.set(this.subject.context, cache);
    const key = stringifyJson([this.evolution.sparkName, this.subject.base.token, question]);
    return cache.get(key, work) as Promise<T>;
  }
}

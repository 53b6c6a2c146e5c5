import type { DataEvidence } from '../../../contract/schema';
import { stringifyJson } from '../../codecs/json';
import type { EngineContext } from '../../context';
import { fileInZone, fileKey, type DataFile } from '../../model/data-file';
import type { Evolution } from '../../model/evolution';
import { isInCollection, lastOf } from '../../model/field-paths';
import type { FieldPath, Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { countStored, isStored } from '../../scan/count-stored';
import { Cache } from '../../util/cache';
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
  #branches: Promise<DataFile[][]> | undefined;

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
        const findings = (await this.elsewhere?.(rule)) ?? (await this.#checkHere(schema, rule));
        return { version: this.subject.base.version, ...findings };
      },
    );
  }

  /** A key must be unique within each branch. Any other rule is about single rows. */
  async #checkHere(schema: Schema, rule: RowRule): Promise<RowCheckResult> {
    const { context, task } = this.subject;
    const [first = [], ...others] =
      rule.kind === 'unique' ? await this.#byBranch() : [await this.#live()];
    let findings = await checkRows(context, first, schema, rule, task);
    for (const files of others)
      if (findings.failing === 0) findings = await checkRows(context, files, schema, rule, task);
    if (findings.failing > 0 || others.length === 0) return findings;
    return { ...findings, filesScanned: (await this.#live()).length };
  }

  /** Runs a format's own check of the files, once for each `question` and state of the table. */
  async verify(question: unknown, check: (task: Task) => Promise<void>): Promise<void> {
    await this.#remembered(['verified', question], () => check(this.subject.task).then(() => true));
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
      const { context, task } = this.subject;
      const opened = odds === 'likely' || isSmall ? unknown : [];
      const found = await countStored(context, opened, (columns) => isStored(path, columns), task);
      return { holding: files.length - unknown.length + found, files: files.length };
    });
  }

  #byBranch(): Promise<DataFile[][]> {
    return (this.#branches ??= (async () => {
      const [{ task }, zone] = [this.subject, zoneOf(this.subject)];
      const branches: DataFile[][] = [];
      for (const snapshot of await this.evolution.visibleSnapshots(task)) {
        const files: DataFile[] = [];
        for await (const batch of snapshot.files(task))
          for (const file of batch) files.push(fileInZone(file, zone));
        branches.push(files);
      }
      return branches;
    })());
  }

  async #live(): Promise<DataFile[]> {
    const files = (await this.#byBranch()).flat();
    return [...new Map(files.map((file) => [fileKey(file), file])).values()];
  }

  #remembered<T>(question: unknown, work: () => Promise<T>): Promise<T> {
    const cache = results.get(this.subject.context) ?? new Cache<unknown>(KEPT_RESULTS);
    results.set(this.subject.context, cache);
    const key = stringifyJson([this.evolution.sparkName, this.subject.base.token, question]);
    return cache.get(key, work) as Promise<T>;
  }
}

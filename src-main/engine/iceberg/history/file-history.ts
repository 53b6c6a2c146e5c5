import { orElse } from '../../../contract/errors';
import type { HistoryStart } from '../../../contract/tracing';
import { recordedCount, type FileHistory, type FileStep } from '../../model/file-history';
import { formatInstant } from '../../model/temporal';
import { Cache } from '../../util/cache';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { pause } from '../../util/pause';
import { firstWhere } from '../../util/collections';
import type { Task } from '../../util/task';
import { entryOf } from '../files/data-file';
import { hasRowIds } from '../files/lineage';
import { summaryNumber, type SnapshotRecord, type TableMetadata } from '../metadata/table-metadata';
import { IcebergSnapshot, type StepChanges } from '../snapshot';
import { equalityHistory } from './equality-history';
import { lacksParent, operationOf, writerOf } from './summaries';

const RUNS_AT_ONCE = 8;
const USUAL_TRUNCATION = 16;

const lostAsNull = orElse(null, 'broken-table');

/** One snapshot, or several appends in a row, and the snapshot before them. */
interface Run {
  parent: SnapshotRecord;
  records: SnapshotRecord[];
}

function runsOf(line: SnapshotRecord[]): Run[] {
  const isAppend = (record: SnapshotRecord) => record.summary.operation === 'append';
  const runs: Run[] = [];
  for (const [index, record] of line.entries()) {
    const [parent, run] = [line[index - 1], runs.at(-1)];
    if (run && parent && isAppend(parent) && isAppend(record)) run.records.push(record);
    else if (parent) runs.push({ parent, records: [record] });
  }
  return runs;
}

class ChangeReader {
  readonly #snapshots = new Cache<IcebergSnapshot>(4 * RUNS_AT_ONCE);

  constructor(
    private readonly head: IcebergSnapshot,
    private readonly task: Task,
  ) {}

  async allFiles(record: SnapshotRecord): Promise<StepChanges> {
    return (await this.#load(record)).stepFrom(null, this.task);
  }

  async replacingAll(from: SnapshotRecord, to: SnapshotRecord): Promise<StepChanges> {
    const [before, after] = [await this.allFiles(from), await this.allFiles(to)];
    return {
      files: { removed: before.files.added, added: after.files.added },
      equalities: { removed: before.equalities.added, added: after.equalities.added },
    };
  }

  /** For each snapshot of the run, its changes. Null where metadata that they need is lost. */
  async changes(run: Run): Promise<(StepChanges | null)[]> {
    const appended = run.records.length > 1 && (await this.#appends(run).catch(lostAsNull));
    if (appended) return appended;
    const changes: (StepChanges | null)[] = [];
    for (const [index, record] of run.records.entries()) {
      const parent = run.records[index - 1] ?? run.parent;
      changes.push(await this.#between(parent, record).catch(lostAsNull));
    }
    return changes;
  }

  /**
   * Each manifest list repeats the one before, so reading them all takes quadratic time. An entry
   * names the snapshot that added it, so the run's two ends will do, if the summaries agree.
   */
  async #appends({ parent, records }: Run): Promise<StepChanges[] | null> {
    const { files, equalities } = await this.#between(parent, records.at(-1) ?? parent);
    const { added, removed } = files;
    if (removed.length + equalities.added.length + equalities.removed.length > 0) return null;
    const bySnapshot = groupsByKey(added, (file) => String(entryOf(file).snapshotId));
    const changes = records.map(({ id }) => ({ added: bySnapshot.get(id) ?? [], removed: [] }));
    const isAccountedFor =
      changes.reduce((total, own) => total + own.added.length, 0) === added.length &&
      records.every(
        (record, index) =>
          (summaryNumber(record, 'added-data-files') ?? 0) === changes[index]?.added.length,
      );
    return isAccountedFor ? changes.map((own) => ({ files: own, equalities })) : null;
  }

  async #between(from: SnapshotRecord, to: SnapshotRecord): Promise<StepChanges> {
    await pause(this.task);
    const parent = await this.#load(from);
    return (await this.#load(to)).stepFrom(parent, this.task);
  }

  #load(record: SnapshotRecord): Promise<IcebergSnapshot> {
    return this.#snapshots.get(record.id, () =>
      IcebergSnapshot.load(this.head.state, { record, branch: null }),
    );
  }
}

/** Only merge-on-read counts the rows that changed. A new vector repeats the one it replaces. */
function rowsChanged(record: SnapshotRecord): number | undefined {
  const deletes = recordedCount(
    ['added-position-deletes', 'added-equality-deletes'],
    (name) => record.summary[name],
  );
  if (deletes === undefined || summaryNumber(record, 'deleted-data-files')) return undefined;
  return Math.max(0, deletes - (summaryNumber(record, 'removed-position-deletes') ?? 0));
}

function stepOf(
  metadata: TableMetadata,
  record: SnapshotRecord,
  { files, equalities }: StepChanges,
): FileStep {
  const [added, removed] = [equalities.added.length, equalities.removed.length];
  const { operation, category } = operationOf(record);
  const timestamp = formatInstant(record.timestamp);
  return {
    commit: { version: record.id, timestamp, operation, category, writer: writerOf(record) },
    schema: metadata.schema(metadata.schemaOf(record)),
    files,
    ...(added + removed > 0 && { equalityFiles: { added, removed } }),
    rowsChanged: rowsChanged(record),
  };
}

function truncation({ properties }: TableMetadata): number {
  const lengths = Object.entries(properties).flatMap(([key, value]) =>
    key.startsWith('write.metadata.metrics.') ? (/truncate\((\d+)\)/i.exec(value)?.[1] ?? []) : [],
  );
  return Math.min(USUAL_TRUNCATION, ...lengths.map(Number));
}

/** Counts the snapshots that were current between two moments at which the line was. */
function countRolledBack({ snapshotLog }: TableMetadata, line: SnapshotRecord[]): number {
  const own = new Set(line.map(({ id }) => id));
  const logged = snapshotLog.map(({ id }) => id);
  const between = logged.slice(
    logged.findIndex((id) => own.has(id)) + 1,
    logged.findLastIndex((id) => own.has(id)) + 1,
  );
  return new Set(between.filter((id) => !own.has(id))).size;
}

function startOf(
  metadata: TableMetadata,
  first: SnapshotRecord | undefined,
  oldest: string | undefined,
): HistoryStart {
  if (!first) return 'creation';
  if (first.id === oldest) return 'since';
  return first.parentId !== null || lacksParent(metadata, first) ? 'cleaned-up' : 'creation';
}

/** Follows parents, so other branches and the snapshots that a rollback left are not included. */
export async function fileHistory(
  head: IcebergSnapshot,
  oldest: string | undefined,
  task: Task,
): Promise<FileHistory> {
  const { metadata } = head.state;
  const ancestors = [...metadata.ancestry(head.record)].reverse();
  const from = ancestors.findIndex(({ id }) => id === oldest);
  const line = ancestors.slice(Math.max(0, from));
  const reader = new ChangeReader(head, { ...task, report: () => undefined });
  const read = (run: Run, index: number) => {
    task.report({ label: 'Reading the history', fraction: index / runs.length });
    return reader.changes(run);
  };
  const runs = runsOf(line);
  const changes = [null, ...(await mapBounded(runs, read, RUNS_AT_ONCE)).flat()];

  // The first snapshot after an upgrade gives every file its row ids, so each has a new form there.
  const numbered = hasRowIds(metadata, head.record)
    ? await firstWhere(line, (record) => Promise.resolve(hasRowIds(metadata, record)))
    : 0;
  const [before, after] = [line[numbered - 1], line[numbered]];
  if (before && after && changes[numbered])
    changes[numbered] = await reader.replacingAll(before, after).catch(lostAsNull);

  // The history starts at the last snapshot that cannot be compared with its parent.
  let first = changes.lastIndexOf(null);
  for (const record of line.slice(first)) {
    const files = reader.allFiles(record);
    changes[first] = await (record === head.record ? files : files.catch(lostAsNull));
    if (changes[first]) break;
    first += 1;
  }
  const followed = line.flatMap((record, index) => {
    const own = changes[index];
    return own && index >= first ? [{ record, ...own }] : [];
  });
  return {
    steps: followed.map((one) => stepOf(metadata, one.record, one)),
    equalityDeletes: equalityHistory(
      head.state,
      head.schemaJson,
      followed.map(({ equalities }) => equalities),
    ),
    start: first > 0 ? 'damaged' : startOf(metadata, line[0], oldest),
    rolledBack: countRolledBack(metadata, line),
    truncatedAt: truncation(metadata),
  };
}

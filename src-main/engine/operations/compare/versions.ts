import type {
  DiffSide,
  FileChange,
  FileChangePage,
  ValueChange,
  VersionDiff,
} from '../../../contract/diff';
import { liveRows, type DataFile, type FileChanges } from '../../model/data-file';
import { collectFiles, emptyTotals } from '../../model/file-sets';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import { fileDescriber, type FileListing } from '../files';
import { timestampOf } from '../overview';
import { schemaChanges } from './schema-changes';

export interface VersionComparison {
  /** Null is the empty table before the first commit. */
  from: Snapshot | null;
  to: Snapshot;
  files: FileChanges;
}

export async function compare(
  table: Table,
  range: { from: string | null; to: string },
  task: Task,
): Promise<VersionComparison> {
  const from = range.from === null ? null : await table.snapshot(range.from, task);
  const to = await table.snapshot(range.to, task);
  const files = from
    ? await table.changedFiles(from, to, task)
    : { added: await collectFiles(to.files(task)), removed: [] };
  return { from, to, files };
}

export interface SortedChanges extends FileChanges {
  /** Data files that are in both versions, with different deletes. */
  changed: { before: DataFile; after: DataFile }[];
}

export function sortChanges({ added, removed }: FileChanges): SortedChanges {
  const unpaired = new Map(removed.map((file) => [file.location, file]));
  const changed = added.flatMap((after) => {
    const before = unpaired.get(after.location);
    unpaired.delete(after.location);
    return before ? [{ before, after }] : [];
  });
  const paired = new Set(changed.flatMap(({ before, after }) => [before, after]));
  return {
    changed,
    added: added.filter((file) => !paired.has(file)),
    removed: removed.filter((file) => !paired.has(file)),
  };
}

export function fileChangePage(
  table: Pick<Table, 'location'>,
  files: FileChanges,
  { offset, limit, everyDelete }: FileListing,
): FileChangePage {
  const describe = fileDescriber(table, everyDelete);
  const { added, removed, changed } = sortChanges(files);
  const all: ({ file: DataFile } & Pick<FileChange, 'change' | 'rowsBefore'>)[] = [
    ...added.map((file) => ({ file, change: 'added' as const })),
    ...changed.map(({ before, after }) => ({
      file: after,
      change: 'changed' as const,
      rowsBefore: liveRows(before),
    })),
    ...removed.map((file) => ({ file, change: 'removed' as const })),
  ];
  return {
    total: all.length,
    files: all
      .slice(offset, offset + limit)
      .map(({ file, ...change }) => ({ ...describe(file), ...change })),
  };
}

type Entries = [string, string | null][];

export function valueChanges(from: Entries, to: Entries): ValueChange[] {
  const [before, after] = [new Map(from), new Map(to)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((key) => ({ key, before: before.get(key) ?? null, after: after.get(key) ?? null }))
    .filter((change) => change.before !== change.after);
}

function settingsOf(snapshot: Snapshot | null): Entries {
  if (!snapshot) return [];
  return [
    ['Protocol', snapshot.protocol],
    [
      'Features',
      snapshot.features
        .map(({ name }) => name)
        .sort()
        .join(', ') || null,
    ],
    ['Partitioning', snapshot.partitioning.join(', ') || null],
    ['Description', snapshot.description],
    ...snapshot.facts.map(({ label, value }): Entries[number] => [label, value]),
  ];
}

async function sideOf(snapshot: Snapshot | null, task: Task): Promise<DiffSide> {
  if (!snapshot) return { version: null, timestamp: null, ...emptyTotals() };
  return {
    version: snapshot.version,
    timestamp: await timestampOf(snapshot),
    ...(await snapshot.totals(task)),
  };
}

export async function summarise(
  { from, to, files }: VersionComparison,
  task: Task,
): Promise<VersionDiff> {
  const { added, removed, changed } = sortChanges(files);
  return {
    from: await sideOf(from, task),
    to: await sideOf(to, task),
    schema: schemaChanges(from?.schema ?? [], to.schema),
    properties: valueChanges(Object.entries(from?.properties ?? {}), Object.entries(to.properties)),
    settings: valueChanges(settingsOf(from), settingsOf(to)),
    files: { added: added.length, removed: removed.length, changed: changed.length },
  };
}

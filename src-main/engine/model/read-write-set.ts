import type { Isolation } from '../../contract/conflicts';
import type { CommitCategory } from '../../contract/history';
import type { DataFile, FileChanges } from './data-file';
import { childrenOf, typeName, type Field, type Schema } from './schema';

/** As much of a data file as a conflict check needs. It may be a simulated file. */
export type TouchedFile = Pick<DataFile, 'location' | 'partition' | 'range' | 'partitionRange'>;

/** What a change looked at to decide what to write. */
export type Reads =
  | { kind: 'nothing' }
  /** These files and no others, as a compaction does. */
  | { kind: 'files'; files: TouchedFile[] }
  /**
   * Every row that matches the predicate, which was in `files` at the time. A null predicate is the
   * whole table. `mustStay` is set where rows are deleted only because others remain, as in a
   * deduplication, and `mustStayAbsent` where rows are added only because they are not there.
   */
  | {
      kind: 'rows';
      predicate: string | null;
      files: TouchedFile[];
      mustStay?: boolean;
      mustStayAbsent?: boolean;
    }
  /** The result was reviewed on one exact state, as for a restore: no commit may come between. */
  | { kind: 'pinned' };

export interface DefinitionChange {
  aspect: 'schema' | 'partitioning' | 'properties' | 'protocol' | 'dropped-features';
  /** The columns, properties or features. */
  names: string[];
}

/** What a change reads and writes, as data. Real and simulated commits are checked alike. */
export interface ReadWriteSet {
  category: CommitCategory;
  isolation: Isolation;
  reads: Reads;
  adds: TouchedFile[];
  removes: TouchedFile[];
  /** Files that stay, with other rows marked as deleted. */
  marks: TouchedFile[];
  /** False where rows only move between files. */
  changesData: boolean;
  definition: DefinitionChange[];
  /** The application ids of the change's transaction identifiers (Delta's `txn` actions). */
  transactions: string[];
  domains: string[];
  /** Identifies the reviewed plan that the change carries out. */
  planId?: string;
  /** True if the change leaves alone the rows that others read, as a tag or another branch does. */
  isAside: boolean;
  /** True if the commit can no longer be read, so its effect is unknown. */
  isUnknown: boolean;
}

/** The level to check at. A weaker one would let a row that is loaded meanwhile be added twice. */
export function isolationOf({ reads, isolation }: ReadWriteSet): Isolation {
  return reads.kind === 'rows' && reads.mustStayAbsent ? 'serializable' : isolation;
}

export function readWriteSet(known: Partial<ReadWriteSet>): ReadWriteSet {
  return {
    category: 'other',
    isolation: 'serializable',
    reads: { kind: 'nothing' },
    adds: [],
    removes: [],
    marks: [],
    changesData: true,
    definition: [],
    transactions: [],
    domains: [],
    isAside: false,
    isUnknown: false,
    ...known,
  };
}

export function filesRead({ reads }: ReadWriteSet): TouchedFile[] {
  return 'files' in reads ? reads.files : [];
}

/** The files that must still be as they were for the change to make sense. */
export function targetsOf({ removes, marks }: ReadWriteSet): TouchedFile[] {
  return [...removes, ...marks];
}

export function among(files: TouchedFile[], others: TouchedFile[]): TouchedFile[] {
  const locations = new Set(others.map(({ location }) => location));
  return files.filter(({ location }) => locations.has(location));
}

/** A file on both sides only had its deletes changed. */
export function fileMoves({
  added,
  removed,
}: Record<keyof FileChanges, TouchedFile[]>): Pick<ReadWriteSet, 'adds' | 'removes' | 'marks'> {
  const marks = among(added, removed);
  const marked = new Set(marks.map(({ location }) => location));
  const isWhole = ({ location }: TouchedFile) => !marked.has(location);
  return { adds: added.filter(isWhole), removes: removed.filter(isWhole), marks };
}

function changedColumns(before: Field[], after: Field[], prefix = ''): string[] {
  const outline = ({ name, type, nullable, comment }: Field) =>
    JSON.stringify([name, childrenOf(type).length > 0 || typeName(type), nullable, comment]);
  const twin = (field: Field, side: Field[]) =>
    side.find(({ identity }) => identity === field.identity);
  return [
    ...before.filter((field) => !twin(field, after)).map(({ name }) => prefix + name),
    ...after.flatMap((field) => {
      const old = twin(field, before);
      if (!old || outline(old) !== outline(field)) return [prefix + field.name];
      return changedColumns(
        childrenOf(old.type),
        childrenOf(field.type),
        `${prefix}${field.name}.`,
      );
    }),
  ];
}

/** The columns that differ between two schemas, as one change. Empty if nothing differs. */
export function definitionChanges(before: Schema, after: Schema): DefinitionChange[] {
  const names = [...new Set(changedColumns(before, after))];
  const order = (schema: Schema) => JSON.stringify(schema.map(({ identity }) => identity));
  return names.length > 0 || order(before) !== order(after) ? [{ aspect: 'schema', names }] : [];
}

export function changedKeys(
  before: Record<string, string>,
  after: Record<string, string>,
): string[] {
  return Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
}

/** A write that removes files without saying why is taken to have read the whole table. */
export function readsOfWrite(write: {
  remove: TouchedFile[];
  predicate?: string;
  operation?: string;
  reads?: Reads;
}): Reads {
  const { remove: files, predicate = null } = write;
  if (write.reads) return write.reads;
  if (write.operation === 'compact') return { kind: 'files', files };
  return files.length === 0 && predicate === null
    ? { kind: 'nothing' }
    : { kind: 'rows', predicate, files };
}

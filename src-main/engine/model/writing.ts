import type { RowCounts } from '../../contract/work';
import type { FileLayout, WrittenFile } from './change';
import type { DataFile } from './data-file';
import type { Alteration } from './evolution';
import type { Reads } from './read-write-set';
import type { Field, Scalar, Schema } from './schema';
import type { TimeZone } from './time-zone';
import type { Codec } from './write-properties';

export type Partition = (Scalar | null)[];

export interface Identity {
  next: bigint;
  step: bigint;
  allowsExplicit: boolean;
}

export interface LengthLimit {
  length: number;
  isPadded: boolean;
}

/** Where a rewritten row keeps its id, and the version that last changed it. */
export interface Lineage {
  id: Field;
  version: Field;
  /** The defaults for rows with null lineage columns: the file's first row id and version. */
  originOf(file: DataFile): { firstId: bigint | null; version: bigint | null };
}

export type ChangeKind = 'insert' | 'delete' | 'update_preimage' | 'update_postimage';

export interface ChangeFeed {
  /** Holds a `ChangeKind`. */
  kind: Field;
  newLocation(partition: Partition, codec?: Codec): string;
}

/** A side file of deleted positions, while it is being put together. */
export interface VectorFile {
  readonly location: string;
  /** The data file as it will be with just these positions deleted. */
  mark(file: DataFile, positions: ArrayLike<number>): Promise<DataFile>;
  bytes(): Uint8Array;
}

/** What a table asks of those who write rows. Expressions are Spark SQL; fields are the schema's own. */
export interface WriteConstraints {
  /** Each must be true, and not null, in every new row. */
  conditions: { title: string; sql: string }[];
  generated: Map<Field, string>;
  /** An expression, or the value itself: undefined where the table's own makes no sense to us. */
  defaults: Map<Field, string | { value: Scalar | undefined }>;
  identities: Map<Field, Identity>;
  lengths: Map<Field, LengthLimit>;
  lineage?: Lineage;
  changeFeed?: ChangeFeed;
  /** Present where rows are to be marked as deleted, in place of rewriting their files. */
  newVectorFile?: () => VectorFile;
}

export function noWriteConstraints(): WriteConstraints {
  return {
    conditions: [],
    generated: new Map(),
    defaults: new Map(),
    identities: new Map(),
    lengths: new Map(),
  };
}

/** All that it takes to write a table's files. */
export interface WriteTarget {
  schema: Schema;
  layout: FileLayout;
  /** In which the table's own expressions are evaluated. */
  zone?: TimeZone;
}

const DEFAULT_FILE_BYTES = 128 * 1024 * 1024;

/** From a table's setting, such as `1048576` or `64mb`. */
export function targetBytesOf(setting = ''): number {
  const [, digits, unit = ''] = /^\s*(\d+)\s*([kmg]?)b?\s*$/.exec(setting.toLowerCase()) ?? [];
  return Number(digits) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit) || DEFAULT_FILE_BYTES;
}

/** `compact` moves rows and changes none. `rewrite` replaces every file for a new column type. */
export type WriteOperation = 'delete' | 'update' | 'merge' | 'compact' | 'rewrite';

/** What has been written for a commit, and is not in the table yet. */
export interface Written {
  add: WrittenFile[];
  /** Files of `remove` that stay, with more of their rows deleted. */
  marked?: DataFile[];
  /** If there are any, they cover every row that the commit changes. */
  changeData?: WrittenFile[];
  /** By the field's identity, the last value that was generated. */
  identityMarks?: Map<string, bigint>;
}

export interface Write extends Written {
  kind: 'write';
  remove: DataFile[];
  /** Without it: an append, a whole-file delete, or an overwrite made of both. */
  operation?: WriteOperation;
  /** It is recorded, not evaluated. */
  predicate?: string;
  /** By default, the rows that match the predicate, in the files that are removed. */
  reads?: Reads;
  counts?: RowCounts;
  /** A change of schema in the same commit. The new files are written for it. */
  alteration?: Alteration;
}

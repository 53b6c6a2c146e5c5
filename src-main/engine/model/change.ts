import type { RefRetention } from '../../contract/intents/metadata';
import type { RowCounts } from '../../contract/work';
import type { DataFile, FileChanges } from './data-file';
import type { Alteration } from './evolution';
import type { Reads } from './read-write-set';
import type { Snapshot } from './snapshot';
import type { WrittenFile } from './writing';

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

export type Change =
  | Write
  | { kind: 'restore'; target: Snapshot; withSchema: boolean }
  /** `undo` leads from `commit` to `parent`, the state before it, and no later commit has touched its files. */
  | { kind: 'revert'; commit: Snapshot; parent: Snapshot; undo: FileChanges }
  | {
      kind: 'create-ref';
      refKind: 'branch' | 'tag';
      name: string;
      target: Snapshot;
      retention?: RefRetention;
    }
  | { kind: 'remove-ref'; refKind: 'branch' | 'tag'; name: string };

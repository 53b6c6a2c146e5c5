import type { ErrorData } from '../../contract/errors';
import type { MetadataPage } from '../../contract/history';
import type { Fact, FeatureInfo, OperationName, Ref, Totals } from '../../contract/tables';
import type { Task } from '../util/task';
import type { DataFile } from './data-file';
import type { FileFilter, FileIndex } from './file-index';
import type { Schema } from './schema';
import type { FileLayout, WriteOperation } from './writing';

export interface Page {
  offset: number;
  limit: number;
}

/** A table as it stood at one version. It never changes. */
export interface Snapshot {
  readonly tableId: string;
  /** Null for a table with no snapshot. */
  readonly version: string | null;
  /** Equal tokens mean the same table in the same state. Stable across processes. */
  readonly token: string;
  /** The version that this one was built on, whether or not it can still be read. */
  readonly parent: string | null;
  readonly schema: Schema;
  /** For a format that has `char(n)` and `varchar(n)`: the schema with each `limit`. */
  declaredSchema?(): Schema;
  /** The identities of the fields that tell its rows apart, where the table declares them. */
  readonly rowKey?: string[];
  readonly partitioning: string[];
  readonly properties: Record<string, string>;
  readonly description: string | null;
  readonly protocol: string;
  readonly features: FeatureInfo[];
  readonly facts: Fact[];
  readonly refs: Ref[];
  readonly refusals: Partial<Record<OperationName, ErrorData>>;
  readonly needsCatalog: boolean;
  /** Milliseconds since the epoch. */
  timestamp(): Promise<number | null>;
  totals(task: Task): Promise<Totals>;
  /** The live files that may match the filter, in batches, always in the same order. */
  files(task: Task, filter?: FileFilter): AsyncIterable<DataFile[]>;
  /** Pages and summaries of the live files. */
  readonly index: FileIndex;
  /** The tree from this version's root metadata down to its files, one level at a time. */
  metadataChildren(parent: string | undefined, page: Page, task: Task): Promise<MetadataPage>;
  /** For a format that records updates as overwrites: whether this version's commit kept row ids. */
  keptRowIds?(): Promise<boolean>;
  /** How new data files must be written. A table may have a write mode for each operation. */
  layout(operation?: WriteOperation): FileLayout;
}

import { z } from 'zod';
import type { ErrorData } from './errors';

export const formatNames = ['delta', 'iceberg'] as const;
export type FormatName = (typeof formatNames)[number];

export const tableAddress = z.strictObject({
  /** A folder, a metadata file, or `namespace.name` when a catalog is given. */
  table: z.string().min(1),
  /** A catalog's name or URI. */
  catalog: z.string().min(1).optional(),
});
export type TableAddress = z.infer<typeof tableAddress>;

export interface TableEntry {
  address: TableAddress;
  name: string;
  /** Folders or namespaces between the lake and the table. */
  parents: string[];
  format: FormatName;
}

export interface LakeListing {
  /** The absolute folder, or the catalog. */
  root: string;
  tables: TableEntry[];
  /** A metastore's plain Parquet tables, which open only once they are converted. */
  convertible?: TableAddress[];
  /** Folders, catalogs or namespaces that could not be listed. */
  problems: ErrorData[];
}

export interface CatalogEntry {
  /** What `TableAddress.catalog` takes. */
  name: string;
  kind: string;
  /** Without credentials. */
  uri: string;
  /** Where the definition came from, for display. */
  source: string;
  /** Where an attached catalog's secrets are. Absent for any other. */
  secrets?: 'none' | 'keychain' | 'memory' | 'missing';
}

export type ValueKind =
  | 'boolean'
  | 'number'
  | 'text'
  | 'binary'
  | 'temporal'
  /** Structs, lists, maps and variants: their cells hold JSON. */
  | 'nested';

export interface Column {
  name: string;
  /** For example `decimal(10,2)` or `array<string>`. */
  type: string;
  /** A string's `char(n)` or `varchar(n)`. */
  declaredType?: string;
  kind: ValueKind;
  nullable: boolean;
  comment?: string;
  fieldId?: number;
  /** A struct's fields, a list's element, or a map's key and value. */
  children?: Column[];
}

export interface Totals {
  /** Null where metadata does not state the exact count. */
  rows: number | null;
  bytes: number;
  files: number;
}

export const operationNames = [
  'read-rows',
  'append',
  'delete',
  'restore',
  'revert',
  'edit-refs',
  'alter',
] as const;
export type OperationName = (typeof operationNames)[number];

/** What a format has, whatever the table. */
export interface FormatTraits {
  /** For example "Delta Lake". */
  title: string;
  /** "version" or "snapshot". */
  versionNoun: string;
  /** Whether there are branches and tags. */
  refs: boolean;
  /** Whether a restore may leave the schema as it is. */
  optionalSchemaRestore: boolean;
}

export interface FeatureInfo {
  name: string;
  title: string;
  /** In plain words. */
  description: string;
  affects: 'readers and writers' | 'writers';
  /** False where the protocol allows the feature and the table does not use it. */
  active: boolean;
}

export interface Ref {
  name: string;
  kind: 'branch' | 'tag';
  version: string;
  /** The branch that readers get by default. */
  isDefault: boolean;
}

export interface Fact {
  label: string;
  value: string;
}

export interface TableInfo extends Totals {
  format: FormatName;
  traits: FormatTraits;
  address: TableAddress;
  id: string;
  name: string;
  description: string | null;
  location: string;
  /** Null for a table with no snapshot. */
  version: string | null;
  latestVersion: string | null;
  /** ISO 8601 in UTC, like every time in this contract. */
  timestamp: string | null;
  columns: Column[];
  /** For example `region` or `day(ordered_at)`. */
  partitioning: string[];
  /** For example "Reader 3, writer 7". */
  protocol: string;
  features: FeatureInfo[];
  properties: Record<string, string>;
  /** Other things worth knowing: clustering, sort order, streaming markers. */
  facts: Fact[];
  refs: Ref[];
  /** Operations that this table refuses, with the reason. */
  refusals: Partial<Record<OperationName, ErrorData>>;
  /** True where the table is read-only for want of its catalog. */
  needsCatalog: boolean;
}

export interface TableStatus {
  /** Changes whenever the table does. */
  token: string;
  /** The newest version that can be read. */
  version: string | null;
  /** Why versions after `version` cannot be read. */
  damage: ErrorData | null;
}

export interface SizeBucket {
  /** Bytes, inclusive. */
  from: number;
  /** Bytes, exclusive; null for the last bucket. */
  to: number | null;
  files: number;
}

export interface PartitionValue {
  name: string;
  value: string | null;
}

export interface PartitionTotals extends Totals {
  values: PartitionValue[];
}

export interface TableLayout {
  histogram: SizeBucket[];
  partitionCount: number;
  /** The largest partitions, by bytes. */
  partitions: PartitionTotals[];
}

/** Why operations are refused, each reason once. A format without refs is not refusing anything. */
export function refusalMessages({ refusals, traits }: TableInfo): string[] {
  const errors = Object.values<ErrorData | undefined>({
    ...refusals,
    ...(!traits.refs && { 'edit-refs': undefined }),
  });
  return [...new Set(errors.flatMap((error) => error?.message ?? []))];
}

import { LRUCache } from 'lru-cache';
import { sum } from '../../model/file-sets';
import { RecordCodec } from '../avro/records';
import type { AvroValue } from '../values';
import { roleOf } from './schemas';

/** The records of manifest lists and manifests, as `codecFor` reads and writes them. */

export interface FieldSummary {
  contains_null?: boolean | null;
  contains_nan?: boolean | null;
  lower_bound?: Buffer | null;
  upper_bound?: Buffer | null;
}

export interface ManifestCounts {
  added_files_count: number;
  existing_files_count: number;
  deleted_files_count: number;
  added_rows_count: number;
  existing_rows_count: number;
  deleted_rows_count: number;
}

/** A row of a manifest list. Version 1 may lack whatever is optional here. */
export type ManifestFile = { [K in keyof ManifestCounts]?: number | null } & {
  manifest_path: string;
  manifest_length: number;
  partition_spec_id: number;
  content?: number | null;
  sequence_number?: number | null;
  min_sequence_number?: number | null;
  added_snapshot_id?: bigint | null;
  partitions?: FieldSummary[] | null;
  first_row_id?: bigint | null;
  key_metadata?: Buffer | null;
};

export type ByColumn<V> = { key: number; value: V }[] | null;

/** A manifest entry's `data_file`, which describes a data file or a delete file. */
export interface ContentFile {
  content?: number | null;
  file_path: string;
  file_format: string;
  /** Under `p0`, `p1` and so on, in the order of the manifest. */
  partition: Record<string, AvroValue>;
  record_count: number;
  file_size_in_bytes: number;
  key_metadata?: Buffer | null;
  equality_ids?: number[] | null;
  referenced_data_file?: string | null;
  first_row_id?: bigint | null;
  content_offset?: number | null;
  content_size_in_bytes?: number | null;
  split_offsets?: number[] | null;
}

/** The bulk of an entry, which is decoded only when it is asked for. */
export interface Metrics {
  value_counts?: ByColumn<number>;
  null_value_counts?: ByColumn<number>;
  nan_value_counts?: ByColumn<number>;
  lower_bounds?: ByColumn<Buffer>;
  upper_bounds?: ByColumn<Buffer>;
}

export interface EntryRecord<File = ContentFile> {
  status: number;
  snapshot_id?: bigint | null;
  sequence_number?: number | null;
  file_sequence_number?: number | null;
  data_file: File;
}

/** The column of a position delete file that names a data file, and the one that gives a row. */
export const FILE_PATH_FIELD = 2147483546;
export const POSITION_FIELD = 2147483545;

export const Status = { existing: 0, added: 1, deleted: 2 } as const;
export const Content = { data: 0, positionDeletes: 1, equalityDeletes: 2 } as const;

export function contentOf(file: ContentFile): number {
  return file.content ?? Content.data;
}

export function isDataFile(file: ContentFile): boolean {
  return contentOf(file) === Content.data;
}

export function holdsDeletes(manifest: ManifestFile): boolean {
  return (manifest.content ?? Content.data) !== Content.data;
}

/** Null where a list from version 1 does not say, or the row contradicts itself. */
export function liveFileCount(manifest: ManifestFile): number | null {
  const files = sum(manifest.added_files_count ?? null, manifest.existing_files_count ?? null);
  return files !== null && (files < 0 || (files === 0 && liveRowCount(manifest))) ? null : files;
}

export function liveRowCount(manifest: ManifestFile): number | null {
  return sum(manifest.added_rows_count ?? null, manifest.existing_rows_count ?? null);
}

/** Compiling a schema costs more than decoding a small manifest, and a table has few schemas. */
const codecs = new LRUCache<string, RecordCodec>({
  max: 64,
  memoMethod: (schema) => new RecordCodec(schema, roleOf),
});

export function codecFor(schema: string): RecordCodec {
  return codecs.memo(schema);
}

import type { PartitionValue, Totals } from './tables';

export interface DeleteInfo {
  /** For example "Deletion vector" or "Equality deletes". */
  kind: string;
  /** Null for a vector stored inline, and where `files` is set. */
  path: string | null;
  /** Set for equality delete files that are too many to name: how many this entry stands for. */
  files?: number;
  bytes: number;
  /** How many of the data file's rows it removes, where metadata says. */
  rows: number | null;
}

export interface FileInfo {
  /** Relative to the table where it lies inside it. */
  path: string;
  bytes: number;
  /** Live rows. */
  rows: number | null;
  partition: PartitionValue[];
  deletes: DeleteInfo[];
}

export interface FilePage {
  version: string | null;
  /** `skipped`: the predicate rules the file out. */
  files: (FileInfo & { skipped: boolean })[];
  /** How many files the listing holds over all its pages. */
  total: number;
  kept: Totals;
  skipped: Totals;
}

export interface ColumnStatisticsInfo {
  column: string;
  type: string;
  min: string | null;
  max: string | null;
  nulls: number | null;
}

export interface FileDetail extends FileInfo {
  location: string;
  /** Rows in the file itself, before deletes. */
  physicalRows: number | null;
  /** As table metadata records them. */
  statistics: ColumnStatisticsInfo[];
}

export interface ColumnChunkInfo {
  path: string;
  physicalType: string;
  compression: string;
  encodings: string;
  compressedBytes: number;
  uncompressedBytes: number;
  min: string | null;
  max: string | null;
  nulls: number | null;
}

export interface ParquetFooter {
  createdBy: string | null;
  rows: number;
  keyValues: { key: string; value: string }[];
  schema: {
    path: string;
    physicalType: string;
    logicalType: string | null;
    fieldId: number | null;
  }[];
  rowGroupCount: number;
  /** One page of the file's row groups. */
  rowGroups: { index: number; rows: number; compressedBytes: number; columns: ColumnChunkInfo[] }[];
}

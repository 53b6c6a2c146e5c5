import type { PartitionValue } from '../../contract/tables';
import { deleteIds, storedDeletes, type Deletes, type StoredDeletes } from './deletes';
import type { Field, FieldPath, Scalar } from './schema';
import type { TimeZone } from './time-zone';

export type { Deletes, PositionDeletes } from './deletes';

/** What metadata promises about one column of some rows. Anything absent is unknown. */
export interface ColumnRange {
  /** Bounds on the values other than null and NaN. They need not occur. */
  min?: Scalar;
  max?: Scalar;
  hasNulls?: boolean;
  /** Whether any value is not null. */
  hasValues?: boolean;
  /** For floats. */
  hasNaN?: boolean;
  /** A further test that rules single values out, as a hash bucket does. */
  mayContain?: (value: Scalar) => boolean;
}

export type RangeLookup = (column: FieldPath) => ColumnRange;

/** A column's statistics as a writer recorded them. They may be rounded, or wrong. */
export interface RecordedStatistics {
  min?: Scalar;
  max?: Scalar;
  nulls?: number;
  nans?: number;
  /** How many rows were counted, null and NaN included. */
  values?: number;
  /** Whether a bound is recorded that is no value of the column's type. */
  hasMalformedBound?: boolean;
}

/** A partition value that stands for an instant, and was logged without its writer's time zone. */
export interface ZonelessValue {
  field: Field;
  /** Its index among the partition's values. */
  place: number;
  text: string;
}

export interface DataFile {
  location: string;
  /** For example `parquet`. */
  fileFormat: string;
  size: number;
  /** Rows in the file, before deletes. */
  records: number | null;
  /** Set where `records` is null for a negative count, which some engines add up all the same. */
  hasNegativeCount?: boolean;
  deletes: Deletes[];
  /** Whether readers rebase old dates when the Parquet footer names Spark's legacy calendar. */
  honoursLegacyCalendar?: boolean;
  /** For display and grouping. */
  partition(): PartitionValue[];
  /** The value that metadata gives a top-level field in every row; undefined if it gives none. */
  constant(field: Field): Scalar | null | undefined;
  /** Absent if the format has no such values. They are read as UTC, except through `inZone`. */
  zonelessValues?(): ZonelessValue[];
  inZone?(zone: TimeZone): DataFile;
  /** The time zone of zoneless partition values. Set only on a file that `inZone` returned. */
  zone?: TimeZone;
  /** From partition values and statistics together: safe for skipping the file. */
  range: RangeLookup;
  /** From partition values alone: safe for deleting the file. */
  partitionRange: RangeLookup;
  /** From statistics alone, allowing for the rounding that the format's writers do. */
  statisticsRange: RangeLookup;
  statistics(column: FieldPath): RecordedStatistics;
}

type Formatted = Pick<DataFile, 'fileFormat'>;

export const isParquet = ({ fileFormat }: Formatted) => fileFormat.toLowerCase() === 'parquet';
export const isAvro = ({ fileFormat }: Formatted) => fileFormat.toLowerCase() === 'avro';

export const hasReadableRows = (file: Formatted) => isParquet(file) || isAvro(file);

/** A file that some rows depend on. */
export interface NeededFile {
  location: string;
  size: StoredDeletes['fileSize'];
}

/** The data files, and then their delete files. */
export function neededByAll(files: DataFile[]): NeededFile[] {
  return [
    ...files.map(({ location, size }) => ({ location, size: { exactly: size } })),
    ...storedDeletes(files).flatMap(({ location, fileSize }) =>
      location === null ? [] : [{ location, size: fileSize }],
    ),
  ];
}

export const neededFiles = (file: DataFile) => neededByAll([file]);

/** Equal keys hold the same live rows. */
export function fileKey(file: DataFile): string {
  return [file.location, ...deleteIds(file.deletes).sort()].join('\0');
}

/** Like `fileKey`, but names every delete file, however long that takes. */
export function fullFileKey(file: DataFile): string {
  const ids = storedDeletes([file]).map(({ id }) => id);
  return [file.location, ...ids.sort()].join('\0');
}

/** How a file spells its partition values. Only files with equal keys may be merged. */
export function spellingKey(file: DataFile | undefined): string {
  return JSON.stringify((file?.zonelessValues?.() ?? []).map(({ place, text }) => [place, text]));
}

export function fileInZone(file: DataFile, zone: TimeZone | undefined): DataFile {
  return (zone && file.inZone?.(zone)) ?? file;
}

/** Null where only reading the file can tell. */
export function liveRows({ records, deletes }: DataFile): number | null {
  const [first, ...others] = deletes;
  if (records === null || !first) return records;
  if (others.length > 0 || first.kind === 'equality' || first.count === null) return null;
  return records - first.count;
}

export function constantRange(value: Scalar | null): ColumnRange {
  if (value === null) return { hasNulls: true, hasValues: false, hasNaN: false };
  if (Number.isNaN(value)) return { hasNulls: false, hasValues: true, hasNaN: true };
  return { min: value, max: value, hasNulls: false, hasValues: true, hasNaN: false };
}

/** A data file whose deletes differ between the two sides is in both lists. */
export interface FileChanges {
  added: DataFile[];
  removed: DataFile[];
}

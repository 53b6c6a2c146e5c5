import type { PartitionValue } from '../../../contract/tables';
import type { DataFile, Deletes, RangeLookup, RecordedStatistics } from '../../model/data-file';
import type { Field, FieldPath, Scalar } from '../../model/schema';
import type { ManifestEntry } from '../manifests/entry';
import type { Metrics } from '../manifests/layout';
import { describePartition, type PartitionSpec } from '../metadata/partition-spec';
import { intersect, metricsRange, partitionRange, recordedStatistics } from './ranges';

let lastDecoded: { entry: ManifestEntry; metrics: Metrics } | undefined;

/** Callers ask about one file at a time, and may keep many: decoded metrics must not pile up. */
function metricsOf(entry: ManifestEntry): Metrics {
  if (lastDecoded?.entry !== entry) lastDecoded = { entry, metrics: entry.details() };
  return lastDecoded.metrics;
}

export class IcebergDataFile implements DataFile {
  #values: (Scalar | null)[] | undefined;

  constructor(
    readonly location: string,
    readonly entry: ManifestEntry,
    private readonly spec: PartitionSpec,
    readonly deletes: Deletes[],
  ) {}

  get fileFormat(): string {
    return this.entry.file.file_format.toLowerCase();
  }

  get size(): number {
    return this.entry.file.file_size_in_bytes;
  }

  /** Tables imported from Hive by early versions record -1. */
  get records(): number | null {
    return this.entry.file.record_count < 0 ? null : this.entry.file.record_count;
  }

  partition(): PartitionValue[] {
    return describePartition(this.spec, this.#partitionValues());
  }

  constant(field: Field): Scalar | null | undefined {
    const index = this.spec.fields.findIndex(
      ({ sourceId, transformName }) => sourceId === field.id && transformName === 'identity',
    );
    return index < 0 ? undefined : this.#partitionValues()[index];
  }

  readonly partitionRange: RangeLookup = (column) => {
    const field = column.at(-1);
    return field ? partitionRange(this.spec, this.#partitionValues(), field) : {};
  };

  readonly range: RangeLookup = (column) => {
    const field = column.at(-1);
    const fromPartition = this.partitionRange(column);
    if (!field || this.records === null || this.constant(field) !== undefined) return fromPartition;
    return intersect(fromPartition, metricsRange(metricsOf(this.entry), this.records, field));
  };

  statistics(column: FieldPath): RecordedStatistics {
    const field = column.at(-1);
    return field ? recordedStatistics(metricsOf(this.entry), field) : {};
  }

  #partitionValues(): (Scalar | null)[] {
    return (this.#values ??= this.entry.partition(this.spec));
  }
}

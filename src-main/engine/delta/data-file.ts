import type { PartitionValue } from '../../contract/tables';
import type { Json } from '../codecs/json';
import {
  constantRange,
  type ColumnRange,
  type DataFile,
  type Deletes,
  type RecordedStatistics,
  type ZonelessValue,
} from '../model/data-file';
import { formatScalar } from '../model/scalars';
import { isPrimitive, type Field, type FieldPath, type Scalar } from '../model/schema';
import type { TimeZone } from '../model/time-zone';
import type { DeltaDefinition } from './definition';
import { vectorDeletes } from './deletion-vectors';
import type { Add } from './log/actions';
import type { DeltaLog } from './log/log';
import { resolvePath } from './log/paths';
import { partitionValue, zonelessText } from './partition-values';
import { parseStatistics, recordCount, recordedStatistics, statisticsRange } from './statistics';

/** A view of an `add` action, which decodes only what is asked for. */
export class DeltaFile implements DataFile {
  readonly fileFormat = 'parquet';
  readonly honoursLegacyCalendar = true;
  readonly location: string;
  readonly deletes: Deletes[];
  #statistics: Json | undefined;

  constructor(
    private readonly log: DeltaLog,
    readonly definition: DeltaDefinition,
    readonly add: Add,
    readonly zone?: TimeZone,
  ) {
    this.location = resolvePath(log.root, add.path);
    const vector = add.deletionVector;
    this.deletes = vector
      ? [vectorDeletes(log.context.storage, log.root, this.location, vector)]
      : [];
  }

  /** Narrows a `DataFile`. Every file of a Delta table is a `DeltaFile`. */
  static of(file: DataFile): DeltaFile {
    if (file instanceof DeltaFile) return file;
    throw new TypeError(`${file.location} is not a file of a Delta table.`);
  }

  get size(): number {
    return this.add.size;
  }

  get records(): number | null {
    return recordCount(this.add);
  }

  partition(): PartitionValue[] {
    return this.definition.partitionFields.map((field) => {
      const value = partitionValue(this.add, field);
      return {
        name: field.name,
        value: value === null || !isPrimitive(field.type) ? null : formatScalar(field.type, value),
      };
    });
  }

  constant(field: Field): Scalar | null | undefined {
    const isPartition = this.definition.partitionFields.some(
      ({ identity }) => identity === field.identity,
    );
    return isPartition ? partitionValue(this.add, field, this.zone) : undefined;
  }

  zonelessValues(): ZonelessValue[] {
    return this.definition.partitionFields.flatMap((field, place) => {
      const text = zonelessText(this.add, field);
      return text === undefined ? [] : [{ field, place, text }];
    });
  }

  inZone(zone: TimeZone): DeltaFile {
    return new DeltaFile(this.log, this.definition, this.add, zone);
  }

  range(column: FieldPath): ColumnRange {
    return this.#constantRange(column) ?? statisticsRange(this.#parsed, column);
  }

  partitionRange(column: FieldPath): ColumnRange {
    return this.#constantRange(column) ?? {};
  }

  statisticsRange(column: FieldPath): ColumnRange {
    // Engines ignore the statistics of a partition column.
    return this.#constantRange(column) ? {} : this.range(column);
  }

  statistics(column: FieldPath): RecordedStatistics {
    return recordedStatistics(this.#parsed, column);
  }

  get #parsed(): Json {
    return (this.#statistics ??= parseStatistics(this.add));
  }

  #constantRange([field]: FieldPath): ColumnRange | undefined {
    const value = field && this.constant(field);
    return value === undefined ? undefined : constantRange(value);
  }
}

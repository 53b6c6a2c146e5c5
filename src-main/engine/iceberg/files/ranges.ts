import { constantRange, type ColumnRange, type RecordedStatistics } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import { isPrimitive, type Field, type PrimitiveType, type Scalar } from '../../model/schema';
import type { ByColumn, FieldSummary, Metrics } from '../manifests/layout';
import { isActive, type PartitionSpec, type SpecField } from '../metadata/partition-spec';
import { bindTransform, type Transform } from '../metadata/transforms';
import { fromBytes } from '../values';

function tighter(left: Scalar | undefined, right: Scalar | undefined, sign: 1 | -1) {
  if (left === undefined || right === undefined) return left ?? right;
  return compareScalars(left, right) * sign >= 0 ? left : right;
}

/** What holds when both ranges do. */
export function intersect(left: ColumnRange, right: ColumnRange): ColumnRange {
  const [first, second] = [left.mayContain, right.mayContain];
  return {
    min: tighter(left.min, right.min, 1),
    max: tighter(left.max, right.max, -1),
    hasNulls: left.hasNulls ?? right.hasNulls,
    hasValues: left.hasValues ?? right.hasValues,
    hasNaN: left.hasNaN ?? right.hasNaN,
    mayContain: first && second ? (value) => first(value) && second(value) : (first ?? second),
  };
}

function decode(type: PrimitiveType, bytes: Buffer | null | undefined): Scalar | undefined {
  return bytes ? fromBytes(type, bytes) : undefined;
}

/** Old writers let NaN into bounds, and Java orders UUIDs as signed numbers where others do not. */
function trustedBounds(
  type: PrimitiveType,
  { min, max }: RecordedStatistics,
): Pick<ColumnRange, 'min' | 'max'> {
  if (Number.isNaN(min) || Number.isNaN(max) || (type.kind === 'uuid' && min !== max)) return {};
  return min !== undefined && max !== undefined && compareScalars(min, max) > 0 ? {} : { min, max };
}

function lookUp<V>(values: ByColumn<V> | undefined, { id }: Field): V | undefined {
  return values?.find((entry) => entry.key === id)?.value;
}

export function recordedStatistics(metrics: Metrics, field: Field): RecordedStatistics {
  if (!isPrimitive(field.type)) return {};
  return {
    min: decode(field.type, lookUp(metrics.lower_bounds, field)),
    max: decode(field.type, lookUp(metrics.upper_bounds, field)),
    nulls: lookUp(metrics.null_value_counts, field),
  };
}

export function metricsRange(metrics: Metrics, records: number, field: Field): ColumnRange {
  if (!isPrimitive(field.type)) return {};
  const statistics = recordedStatistics(metrics, field);
  // Some writers leave out the rows in which a struct above the field is null.
  const countsEveryRow = (lookUp(metrics.value_counts, field) ?? records) === records;
  const nulls = countsEveryRow ? statistics.nulls : undefined;
  const nans = lookUp(metrics.nan_value_counts, field);
  return {
    ...trustedBounds(field.type, statistics),
    ...(nulls !== undefined && { hasNulls: nulls > 0, hasValues: nulls < records }),
    ...(nans !== undefined && { hasNaN: nans > 0 }),
  };
}

type FieldRange = (specField: SpecField, transform: Transform, index: number) => ColumnRange;

/** Binds each transform afresh: at an older snapshot the column may have an older type. */
function acrossSpec(spec: PartitionSpec, field: Field, rangeOf: FieldRange): ColumnRange {
  let range: ColumnRange = {};
  for (const [index, specField] of spec.fields.entries()) {
    if (specField.sourceId !== field.id || !isActive(specField) || !isPrimitive(field.type))
      continue;
    const transform = bindTransform(specField.transformName, field.type);
    if (transform) range = intersect(range, rangeOf(specField, transform, index));
  }
  return range;
}

/** What one file's partition values say of a column. */
export function partitionRange(
  spec: PartitionSpec,
  values: (Scalar | null)[],
  field: Field,
): ColumnRange {
  return acrossSpec(spec, field, ({ transformName }, transform, index) => {
    const value = values[index] ?? null;
    if (value === null || transformName === 'identity') return constantRange(value);
    return { ...transform.sourceRange(value, value), hasNulls: false, hasValues: true };
  });
}

/** What a manifest's summary of its partition values says of a column. */
export function summaryRange(
  spec: PartitionSpec,
  summaries: FieldSummary[] | null | undefined,
  field: Field,
): ColumnRange {
  return acrossSpec(spec, field, (_, transform, index) => {
    const summary = summaries?.length === spec.fields.length ? summaries[index] : undefined;
    if (!summary) return {};
    const type = transform.resultType;
    const { min, max } = trustedBounds(type, {
      min: decode(type, summary.lower_bound),
      max: decode(type, summary.upper_bound),
    });
    return {
      ...(min !== undefined && max !== undefined && transform.sourceRange(min, max)),
      ...(!summary.contains_null && { hasNulls: false }),
      ...(summary.contains_nan === false && { hasNaN: false }),
    };
  });
}

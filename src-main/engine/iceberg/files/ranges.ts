import { constantRange, type ColumnRange, type RecordedStatistics } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import {
  isPrimitive,
  type Field,
  type FieldPath,
  type PrimitiveType,
  type Scalar,
} from '../../model/schema';
import { contradictionIn } from '../../model/statistics';
import type { ByColumn, FieldSummary, Metrics } from '../manifests/layout';
import { isActive, type PartitionSpec, type SpecField } from '../metadata/partition-spec';
import { bindTransform, type Transform } from '../metadata/transforms';
import { fitsWidth, fromBytes } from '../values';

function tighter(left: Scalar | undefined, right: Scalar | undefined, sign: 1 | -1) {
  if (left === undefined || right === undefined) return left ?? right;
  return compareScalars(left, right) * sign >= 0 ? left : right;
}

/** What holds when both ranges do. */
export function intersect(left: ColumnRange, right: ColumnRange): ColumnRange {
  const { mayContain: first } = left;
  const { mayContain: second } = right;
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

export function summaryBounds(type: PrimitiveType, summary: FieldSummary | undefined) {
  return { min: decode(type, summary?.lower_bound), max: decode(type, summary?.upper_bound) };
}

/** Whether no set of partition values could have this summary. */
export function contradictsItself(type: PrimitiveType, summary: FieldSummary): boolean {
  const { min, max } = summaryBounds(type, summary);
  if (min !== undefined && max !== undefined)
    return type.kind !== 'uuid' && !Number.isNaN(min) && compareScalars(min, max) > 0;
  // Without bounds, every value is null or NaN.
  const hasBound = Boolean(summary.lower_bound ?? summary.upper_bound);
  return hasBound || (summary.contains_null === false && summary.contains_nan === false);
}

/** Old writers let NaN into bounds, and Java orders UUIDs as signed numbers where others do not. */
function trustedBounds(
  type: PrimitiveType,
  { min, max }: RecordedStatistics,
): Pick<ColumnRange, 'min' | 'max'> {
  if (Number.isNaN(min) || Number.isNaN(max) || (type.kind === 'uuid' && min !== max)) return {};
  return min !== undefined && max !== undefined && compareScalars(min, max) > 0 ? {} : { min, max };
}

/** Of repeated keys, other engines keep the last. */
function lookUp<V>(values: ByColumn<V> | undefined, { id }: Field): V | undefined {
  return values?.findLast((entry) => entry.key === id)?.value ?? undefined;
}

export function recordedStatistics(metrics: Metrics, field: Field): RecordedStatistics {
  const { type } = field;
  if (!isPrimitive(type)) return {};
  const lower = lookUp(metrics.lower_bounds, field);
  const upper = lookUp(metrics.upper_bounds, field);
  const min = lower && fitsWidth(type, lower) ? fromBytes(type, lower) : undefined;
  const max = upper && fitsWidth(type, upper) ? fromBytes(type, upper) : undefined;
  const isUndecoded = (!!lower && min === undefined) || (!!upper && max === undefined);
  return {
    min,
    max,
    // A string column may hold bytes that are not UTF-8, and then so may its bounds.
    hasMalformedBound: isUndecoded && type.kind !== 'string',
    nulls: lookUp(metrics.null_value_counts, field),
    nans: lookUp(metrics.nan_value_counts, field),
    values: lookUp(metrics.value_counts, field),
  };
}

export function metricsRange(metrics: Metrics, records: number, path: FieldPath): ColumnRange {
  const field = path.at(-1);
  if (!field || !isPrimitive(field.type)) return {};
  const statistics = recordedStatistics(metrics, field);
  if (contradictionIn(path, field.type, records, statistics)) return {};
  // Some writers leave out the rows in which a struct above the field is null.
  const countsEveryRow = (statistics.values ?? records) === records;
  const nulls = countsEveryRow ? statistics.nulls : undefined;
  const { nans } = statistics;
  const { min, max } = trustedBounds(field.type, statistics);
  // The fields are listed one by one, since object spreads would take a third of a filter's time.
  return {
    min,
    max,
    hasNulls: nulls === undefined ? undefined : nulls > 0,
    hasValues: nulls === undefined ? undefined : nulls < records,
    hasNaN: nans === undefined ? undefined : nans > 0,
  };
}

type FieldRange = (specField: SpecField, transform: Transform, index: number) => ColumnRange;

/** Bound transforms by source type, since a column's type can differ between snapshots. */
const transforms = new WeakMap<PrimitiveType, Map<string, Transform | undefined>>();

function transformOf(name: string, type: PrimitiveType): Transform | undefined {
  let bound = transforms.get(type);
  if (!bound) transforms.set(type, (bound = new Map<string, Transform | undefined>()));
  if (!bound.has(name)) bound.set(name, bindTransform(name, type));
  return bound.get(name);
}

function acrossSpec(spec: PartitionSpec, field: Field, rangeOf: FieldRange): ColumnRange {
  let range: ColumnRange | undefined;
  for (const [index, specField] of spec.fields.entries()) {
    if (specField.sourceId !== field.id || !isActive(specField) || !isPrimitive(field.type))
      continue;
    const transform = transformOf(specField.transformName, field.type);
    const own = transform && rangeOf(specField, transform, index);
    range = range && own ? intersect(range, own) : (range ?? own);
  }
  return range ?? {};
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
    const { min, max, mayContain } = transform.sourceRange(value, value);
    return { min, max, mayContain, hasNulls: false, hasValues: true };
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
    const type = transform.resultType;
    if (!summary || contradictsItself(type, summary)) return {};
    const { min, max } = trustedBounds(type, summaryBounds(type, summary));
    return {
      ...(min !== undefined && max !== undefined && transform.sourceRange(min, max)),
      ...(summary.contains_null === false && { hasNulls: false }),
      ...(summary.contains_nan === false && { hasNaN: false }),
    };
  });
}

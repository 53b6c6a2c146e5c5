import { GREGORIAN_START_DAY, ZONES_AGREE_MICROS } from '../../model/calendar';
import type { DataFile } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import {
  isPrimitive,
  pathName,
  type FieldPath,
  type Leaf,
  type PrimitiveType,
  type Scalar,
} from '../../model/schema';
import { contradictionIn, type Contradiction } from '../../model/statistics';
import type { ObservedColumn } from '../../scan/footer-statistics';

/** What a wrong statistic makes engines do. */
export type Harm = 'hides-rows' | 'wrong-answer' | 'fails-filters' | 'none';

/** A bound that lies beyond all of a file's values. */
export interface LooseBound {
  path: FieldPath;
  side: 'min' | 'max';
  recorded: Scalar;
  observed: Scalar;
}

export interface WrongStatistic {
  /** Free of values, which are private, so that files with one cause share it. */
  sentence: string;
  harm: Harm;
  /** Set if the statistics contradict themselves, so that Lakewright skips nothing by them. */
  isEvident?: boolean;
  /** Whether it does harm depends on the table's other files. */
  loose?: LooseBound;
}

/** What a footer or the rows show of a file. */
export interface Observed {
  records: number;
  columns: ObservedColumn[];
}

/** Each sentence follows the column's name. */
const CONTRADICTIONS: Record<Contradiction, [Harm, string]> = {
  'bound-malformed': ['fails-filters', 'has a recorded bound that is no value of its type'],
  'bounds-reversed': ['hides-rows', 'has a recorded minimum above its maximum'],
  'count-impossible': ['wrong-answer', 'has recorded counts that do not fit the row count'],
  'bounds-without-values': ['hides-rows', 'is recorded as having no values, and yet has bounds'],
  'nulls-in-required': ['wrong-answer', 'is required, and is recorded as having nulls'],
};

/** Delta cuts timestamps to milliseconds, and their zone offsets to minutes. */
const ROUNDED_MICROS = 61_000_000n;

function wrong(path: FieldPath, harm: Harm, predicate: string): WrongStatistic {
  return { harm, sentence: `The column ${pathName(path)} ${predicate}.` };
}

/** What is wrong with a file's statistics on their face. */
export function contradictionsOf(file: DataFile, leaves: Leaf[]): WrongStatistic[] {
  const { records } = file;
  const found: WrongStatistic[] = [];
  for (const { path, type } of leaves) {
    const kind = contradictionIn(path, type, records, file.statistics(path));
    if (kind) found.push({ ...wrong(path, ...CONTRADICTIONS[kind]), isEvident: true });
  }
  return found;
}

/** Leaves out old dates, which readers may rebase from Spark's legacy calendar. */
export function withoutOldBounds<Column extends ObservedColumn>(
  file: DataFile,
  column: Column,
): Column {
  const kind = column.path.at(-1)?.type.kind;
  if (!file.honoursLegacyCalendar || (kind !== 'date' && kind !== 'timestamp')) return column;
  const start = kind === 'date' ? GREGORIAN_START_DAY : ZONES_AGREE_MICROS;
  const isOld = (bound: Scalar | undefined) => typeof bound === 'bigint' && bound < start;
  return {
    ...column,
    ...(isOld(column.min) && { min: undefined }),
    ...(isOld(column.max) && { max: undefined }),
  };
}

const isAbove = (left: Scalar | undefined, right: Scalar | undefined) =>
  left !== undefined && right !== undefined && compareScalars(left, right) > 0;

/** Whether they differ by more than rounding. Text is left out, since its bounds are cut. */
function differ(type: PrimitiveType, bound: Scalar, value: Scalar): boolean {
  if (typeof bound === 'number' && typeof value === 'number')
    return !Number.isNaN(bound) && Math.fround(bound) !== Math.fround(value);
  if (typeof bound !== 'bigint' || typeof value !== 'bigint') return false;
  const distance = bound > value ? bound - value : value - bound;
  if (type.kind === 'timestamp') return distance > ROUNDED_MICROS;
  // Some writers pass a decimal through a double.
  return distance > (type.kind === 'decimal' ? Math.abs(Number(value)) / 1e14 : 0);
}

/** The claims by which engines skip rows that are there. */
function hiding(file: DataFile, records: number, seen: ObservedColumn): WrongStatistic[] {
  const { path, min, max, nulls = 0, nans = 0 } = seen;
  const [range, recorded] = [file.statisticsRange(path), file.statistics(path)];
  const hasValues = seen.nulls !== undefined && nulls < records;
  const isAllNaN = !!recorded.nans && recorded.nans === (recorded.values ?? file.records);
  const claims: [boolean, string][] = [
    [isAbove(range.min, min), 'has values below its recorded minimum'],
    [isAbove(max, range.max), 'has values above its recorded maximum'],
    [range.hasNulls === false && nulls > 0, 'has nulls, and is recorded as having none'],
    [range.hasValues === false && hasValues, 'has values, and is recorded as all null'],
    [range.hasNaN === false && nans > 0, 'has NaN, and is recorded as having none'],
    [isAllNaN && min !== undefined, 'has numbers, and is recorded as all NaN'],
  ];
  return claims.flatMap(([isWrong, what]) => (isWrong ? [wrong(path, 'hides-rows', what)] : []));
}

/** The claims that skip nothing, and from which engines answer aggregates. */
function inexact(file: DataFile, records: number, type: PrimitiveType, seen: ObservedColumn) {
  const { path, nulls, nans } = seen;
  const recorded = file.statistics(path);
  const found: WrongStatistic[] = [];
  if (recorded.nulls !== undefined && nulls !== undefined && file.records === records) {
    // Writers differ on how to count the fields of a null struct.
    const harm = path.length === 1 ? 'wrong-answer' : 'none';
    if ((recorded.values ?? records) - recorded.nulls !== records - nulls)
      found.push(wrong(path, harm, 'has a wrong recorded count of nulls or values'));
  }
  if (recorded.nans !== undefined && nans !== undefined && recorded.nans !== nans)
    found.push(wrong(path, 'none', 'has a wrong recorded count of NaN'));
  for (const side of ['min', 'max'] as const) {
    const [bound, observed] = [recorded[side], seen[side]];
    if (bound === undefined || observed === undefined || !differ(type, bound, observed)) continue;
    const what = side === 'min' ? 'minimum below' : 'maximum above';
    const loose = { path, side, recorded: bound, observed };
    found.push({ ...wrong(path, 'none', `has a recorded ${what} all of its values`), loose });
  }
  return found;
}

function compareColumn(file: DataFile, records: number, seen: ObservedColumn): WrongStatistic[] {
  const { path } = seen;
  const [top, type] = [path[0], path.at(-1)?.type];
  if (!top || !type || !isPrimitive(type)) return [];
  const kind = contradictionIn(path, type, file.records, file.statistics(path));
  // Nulls that are really there are the data's fault.
  if (kind && !(kind === 'nulls-in-required' && seen.nulls)) {
    const [harm, what] = CONTRADICTIONS[kind];
    const isMoot = kind === 'bounds-without-values' && seen.nulls === records;
    return [{ ...wrong(path, isMoot ? 'none' : harm, what), isEvident: true }];
  }
  const found = hiding(file, records, seen);
  // No engine answers from the statistics of a file with deletes, and Delta's may then be wide.
  const isAnswered = file.deletes.length === 0 && file.constant(top) === undefined;
  return found.length === 0 && isAnswered ? inexact(file, records, type, seen) : found;
}

/** Where a file's recorded statistics are untrue of what was observed. `footer` says what it stores. */
export function compareStatistics(
  file: DataFile,
  { records, columns }: Observed,
  footer?: Observed,
): WrongStatistic[] {
  const stored = footer && new Set(footer.columns.map(({ path }) => path.at(-1)));
  return columns.flatMap((column) => {
    const { path } = column;
    const found = compareColumn(file, records, withoutOldBounds(file, column));
    const isLacking = stored && !stored.has(path.at(-1)) && column.nulls === records;
    // They may well be true of a column that the table's schema no longer finds.
    return found.length > 0 && isLacking
      ? [wrong(path, 'none', 'has statistics, and is not found in the file, so it reads as null')]
      : found;
  });
}

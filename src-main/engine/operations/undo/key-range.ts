import { tryOr } from '../../../contract/errors';
import { toScalar } from '../../duckdb/values';
import { mayMatch, parsePredicate, toSparkSql, type Expression } from '../../expression';
import { isNull, junction } from '../../expression/predicates';
import { columnAt, comparison, literal } from '../../expression/tree';
import { fileInZone, fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import { isCollated, type Field, type PrimitiveType, type Scalar } from '../../model/schema';
import { matching } from '../selection';
import type { RowReader } from './row-reader';

const RANGED = new Set(['byte', 'short', 'int', 'long', 'decimal', 'string', 'date', 'timestamp']);
const MOST_COLUMNS = 4;
/** Above this many rows, files are skipped only by the lowest and highest key. */
const MOST_KEYS = 500_000;

type RangedField = Field & { type: PrimitiveType };

/** The first few columns whose bounds can rule a file out. */
export function rangedColumns(fields: Field[]): RangedField[] {
  const isRanged = (field: Field): field is RangedField =>
    RANGED.has(field.type.kind) && !isCollated(field.type) && field.paddedTo === undefined;
  return fields.filter(isRanged).slice(0, MOST_COLUMNS);
}

export function byLocation(files: DataFile[]): DataFile[] {
  return files.toSorted((left, right) => (left.location < right.location ? -1 : 1));
}

async function boundsOf(reader: RowReader, rows: string, field: RangedField): Promise<Expression> {
  const [name, column] = [reader.column(field), columnAt([field])];
  const [[min = null, max = null, hasNulls] = []] = await reader.session.rows(
    `SELECT min(${name}), max(${name}), bool_or(${name} IS NULL) FROM ${rows}`,
  );
  if (min === null) return isNull(column);
  const within = junction('and', [
    comparison('>=', column, literal(field.type, toScalar(field.type, min))),
    comparison('<=', column, literal(field.type, toScalar(field.type, max))),
  ]);
  return hasNulls ? junction('or', [within, isNull(column)]) : within;
}

/** One column's distinct values, in order. Undefined if there are too many to hold. */
async function sortedValues({ session }: RowReader, rows: string, name: string, of: RangedField) {
  if ((await session.count(`FROM ${rows}`)) > MOST_KEYS) return undefined;
  const values: Scalar[] = [];
  let hasNulls = false;
  const { batches } = await session.stream(`SELECT DISTINCT ${name} FROM ${rows} ORDER BY 1`);
  for await (const batch of batches) {
    for (const [value = null] of batch) {
      const scalar = toScalar(of.type, value);
      if (scalar === null) hasNulls = true;
      else values.push(scalar);
    }
  }
  return { field: of, values, hasNulls };
}

type SortedValues = NonNullable<Awaited<ReturnType<typeof sortedValues>>>;

function holdsAny(file: DataFile, { field, values, hasNulls }: SortedValues): boolean {
  const { min, max, ...range } = file.range([field]);
  if (min === undefined || max === undefined || (hasNulls && range.hasNulls !== false)) return true;
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compareScalars(values[middle] as Scalar, min) < 0) low = middle + 1;
    else high = middle;
  }
  const next = values[low];
  return next !== undefined && compareScalars(next, max) <= 0;
}

/** Data skipping for a set of keys: which files, of any version, can hold one of them. */
export class KeyRange {
  private constructor(
    private readonly reader: RowReader,
    private readonly bounds: Expression | undefined,
    private readonly first: SortedValues | undefined,
  ) {}

  /** `rows` is a relation that has the `columns`. */
  static async of(reader: RowReader, rows: string, columns: Field[]): Promise<KeyRange> {
    const ranged = rangedColumns(columns);
    const [first] = ranged;
    if (!first) return new KeyRange(reader, undefined, undefined);
    const bounds: Expression[] = [];
    for (const field of ranged) bounds.push(await boundsOf(reader, rows, field));
    const values = await sortedValues(reader, rows, reader.column(first), first);
    return new KeyRange(reader, junction('and', bounds), values);
  }

  /** The keys' bounds in Spark SQL, if it can state them. They hold row values. */
  get predicate(): string | undefined {
    const { bounds, reader } = this;
    const stated = (condition: Expression) => {
      const text = toSparkSql(condition);
      parsePredicate(text, reader.schema);
      return text;
    };
    return bounds && tryOr(() => stated(bounds), undefined, 'invalid-expression', 'unsupported');
  }

  keeps(file: DataFile): boolean {
    const { bounds, first } = this;
    const seen = fileInZone(file, this.reader.planning.zone);
    return (
      (!bounds || mayMatch(bounds, (column) => seen.range(column))) &&
      (!first || holdsAny(seen, first))
    );
  }

  within({ added, removed }: FileChanges): FileChanges {
    const keeps = (file: DataFile) => this.keeps(file);
    return { added: added.filter(keeps), removed: removed.filter(keeps) };
  }

  async presentFiles(): Promise<DataFile[]> {
    const { files, whole } = await matching(this.reader.planning, this.predicate);
    return byLocation([...files, ...whole].filter((file) => this.keeps(file)));
  }

  /** The files of an earlier version, from the present ones and the changes since that version. */
  earlierFiles(present: DataFile[], since: FileChanges): DataFile[] {
    const later = new Set(since.added.map(fileKey));
    return [...present.filter((file) => !later.has(fileKey(file))), ...this.within(since).removed];
  }
}

import type { SimulatedOperation } from '../../../contract/conflicts';
import { partitionOf } from '../../conflicts/clashes';
import { toSparkSql, type Expression } from '../../expression';
import { BOOLEAN, literal } from '../../expression/tree';
import type { DataFile } from '../../model/data-file';
import { filesRead, targetsOf } from '../../model/read-write-set';
import type { Field } from '../../model/schema';
import type { Snapshot } from '../../model/table';
import type { Simulation } from './simulation';
import { identityPartitions } from './supposed-files';

const MOST_VALUES = 12;

export interface Narrowing {
  where: string;
  condition: string;
  /** Whether it leaves out rows that the operation would have changed. */
  skipsRows: boolean;
}

/** Null where the files' values are too many to list, or not all known. */
function valuesCondition(field: Field, files: DataFile[]): string | null {
  const values = [...new Set(files.map((file) => file.constant(field)))];
  const known = values.filter((value) => value !== null && value !== undefined);
  const list = known.map((value) => literal(field.type, value));
  const [only, ...others] = list;
  if (!only || known.length < values.length || known.length > MOST_VALUES) return null;
  const column: Expression = { kind: 'column', type: field.type, path: [field] };
  return toSparkSql(
    others.length === 0
      ? { kind: 'compare', type: BOOLEAN, operator: '=', left: column, right: only }
      : { kind: 'in', type: BOOLEAN, operand: column, list },
  );
}

/**
 * Predicates that name partitions: first those where the operation's rows lie anyway, then only
 * those that its rival leaves alone.
 */
export function narrowings(
  base: Snapshot,
  { where = '' }: SimulatedOperation,
  { matched, readWriteSet }: Simulation,
  { readWriteSet: rival }: Simulation,
): Narrowing[] {
  if (readWriteSet.reads.kind === 'nothing') return [];
  const taken = new Set([...rival.adds, ...targetsOf(rival), ...filesRead(rival)].map(partitionOf));
  const apart = matched.filter((file) => !taken.has(partitionOf(file)));
  return [matched, apart].flatMap((files) =>
    identityPartitions(base).flatMap((field) => {
      const condition = valuesCondition(field, files);
      if (condition === null) return [];
      const own = /\bor\b/i.test(where) ? `(${where.trim()})` : where.trim();
      const narrowed = own ? `${own} AND ${condition}` : condition;
      return [{ where: narrowed, condition, skipsRows: files.length < matched.length }];
    }),
  );
}

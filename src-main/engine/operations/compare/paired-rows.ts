import type { DuckDBValue } from '@duckdb/node-api';
import type { RowChangeKind, RowChanges } from '../../../contract/diff';
import { toColumn } from '../../model/columns';
import { encodeRows } from '../../scan/arrow';
import { scanEncoder } from '../../scan/cells';
import type { AlignedColumn } from './aligned-columns';

interface Pairing {
  /** How many columns the rows have. */
  width: number;
  key: number[];
  /** Pairs rows by their `row_id` instead, where they have one. */
  byId?: boolean;
  /** Keeps only the pairs in which either row has `is_match` set. */
  isFiltered: boolean;
  /** Pairs rows only within one value of their `step`, and adds it and the newer row's place. */
  byStep?: boolean;
}

/**
 * Pairs old and new rows by key, but only where the key is unique on both sides. Gives `kind`, the
 * old values `b0`, `b1`… and the new values `a0`, `a1`…
 */
export function pairedSql(differing: string, pairing: Pairing): string {
  const { width, key, byId, isFiltered, byStep } = pairing;
  const keys = byId ? ['row_id'] : key.map((index) => `c${index}`);
  const scope = byStep ? ['step', ...keys] : keys;
  const isUnique =
    keys.length > 0
      ? `count(${byId ? 'row_id' : '*'}) OVER (PARTITION BY ${scope.join(', ')}) = 1`
      : 'false';
  // A null marker equals nothing, which leaves its row unpaired.
  const side = (condition: string) =>
    `(SELECT *, CASE WHEN ${isUnique} THEN 1 END AS marker FROM ${differing} WHERE ${condition})`;
  const either = (name: string) => `coalesce(a.${name}, b.${name})`;
  const values = (name: string) =>
    Array.from({ length: width }, (_, index) => `${name}.c${index} AS ${name}${index}`);
  const matches = [
    'b.marker = a.marker',
    ...scope.map((name) => `b.${name} IS NOT DISTINCT FROM a.${name}`),
  ];
  const order = byStep ? [...scope.map(either), 'kind DESC'] : ['kind', ...keys.map(either)];
  const places = byStep ? [`${either('step')} AS step`, 'a.file', 'a.pos'] : [];
  return `
    SELECT CASE WHEN b.pos IS NULL THEN 'added' WHEN a.pos IS NULL THEN 'removed' ELSE 'changed' END AS kind,
      ${[...values('b'), ...values('a'), ...places].join(', ')}
    FROM ${side('NOT is_after')} AS b FULL JOIN ${side('is_after')} AS a
      ON ${matches.join(' AND ')}
    ${isFiltered ? 'WHERE b.is_match OR a.is_match' : ''}
    ORDER BY ${order.join(', ')}, a.file, a.pos, b.file, b.pos`;
}

/** `rows` are from `pairedSql`. */
export function encodePairs(
  rows: DuckDBValue[][],
  columns: Pick<AlignedColumn, 'shown' | 'compared'>[],
): RowChanges {
  const schema = columns.map(({ shown }) => shown);
  const encode = scanEncoder(schema);
  const kinds = rows.map(([rowKind]) => rowKind as RowChangeKind);
  const before = rows.map((row) => encode(row.slice(1)));
  const after = rows.map((row) => encode(row.slice(1 + columns.length)));
  const changedColumns = kinds.map((rowKind, row) =>
    columns.flatMap(({ compared }, index) =>
      rowKind === 'changed' && compared && before[row]?.[index] !== after[row]?.[index]
        ? [index]
        : [],
    ),
  );
  const shown = schema.map(toColumn);
  return {
    kinds,
    changedColumns,
    before: encodeRows(shown, before),
    after: encodeRows(shown, after),
  };
}

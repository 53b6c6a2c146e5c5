import type { Cell, Row } from '../../../src-main/contract/rows';
import { quotedName, quotedText } from '../../../src-main/contract/spark-quoting';
import type { Column } from '../../../src-main/contract/tables';

/** Undefined for a value whose text might not compare equal to it in SQL. */
function literal({ kind, type }: Column, cell: string): string | undefined {
  if (kind === 'boolean') return cell;
  if (kind === 'number') return /^(float|double)/.test(type) ? undefined : cell;
  const isPlain =
    kind === 'text' || (kind === 'temporal' && /^\d{4}-[^.]*(\.\d{1,6}Z?)?$/.test(cell));
  return isPlain ? quotedText(cell) : undefined;
}

function oneOf(column: Column, cells: Cell[]): string | undefined {
  const name = quotedName(column.name);
  const values = [...new Set(cells)].flatMap((cell) =>
    cell === null ? [] : [literal(column, cell)],
  );
  if (values.includes(undefined)) return undefined;
  const list = values.join(', ');
  return [
    ...(values.length === 0
      ? []
      : [values.length === 1 ? `${name} = ${list}` : `${name} IN (${list})`]),
    ...(cells.includes(null) ? [`${name} IS NULL`] : []),
  ].join(' OR ');
}

/** A Spark SQL condition for the rows with these rows' keys, if one can be written exactly. */
export function keyPredicate(columns: Column[], key: string[], rows: Row[]): string | undefined {
  const test = (name: string, some: Row[]) => {
    const index = columns.findIndex((column) => column.name === name);
    const column = columns[index];
    return (
      column &&
      oneOf(
        column,
        some.map((row) => row.at(index) ?? null),
      )
    );
  };
  if (key.length === 0 || rows.length === 0) return undefined;
  const groups = key.length === 1 ? [rows] : rows.map((row) => [row]);
  const tests = groups.map((some) => key.map((name) => test(name, some)));
  if (tests.flat().includes(undefined)) return undefined;
  return tests.map((parts) => parts.join(' AND ')).join(' OR ');
}

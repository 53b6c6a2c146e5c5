/** What a revert and a partial restore should leave, worked out on arrays of rows. */

/** Each cell is JSON text, so that equal text means an equal value. */
export type Row = Record<string, string>;
export type Choice = 'keep' | 'override' | undefined;

export interface Outcome {
  rows: Row[];
  /** The key and column of each conflict. */
  conflicts: string[];
}

export const textOf = (row: Row, columns: string[]) => columns.map((name) => row[name]).join('|');

const byKey = (rows: Row[], key: string) => new Map(rows.map((row) => [row[key], row]));

export function revertByKey(
  [before, after, now]: Row[][],
  key: string,
  columns: string[],
  choose: (key: string, column: string) => Choice,
): Outcome {
  const [was, bad, is] = [before, after, now].map((rows) => byKey(rows, key));
  const outcome: Outcome = { rows: [], conflicts: [] };
  for (const id of new Set([...was.keys(), ...is.keys()])) {
    const [b, a, n] = [was.get(id), bad.get(id), is.get(id)];
    const overrides = (column: string) => {
      outcome.conflicts.push(`${id} ${column}`);
      return choose(id, column) === 'override';
    };
    if (!n) {
      if (b && !a) outcome.rows.push(b);
    } else if (!b) {
      const goes = a && columns.filter((one) => n[one] !== a[one] && !overrides(one)).length === 0;
      if (!goes) outcome.rows.push(n);
    } else {
      const takesOld = (column: string) =>
        n[column] !== b[column] &&
        a?.[column] !== b[column] &&
        (n[column] === a?.[column] || overrides(column));
      const old = columns.filter(takesOld).map((column) => [column, b[column]]);
      outcome.rows.push({ ...n, ...Object.fromEntries(old) });
    }
  }
  return outcome;
}

export function revertByCount([before, after, now]: Row[][], columns: string[]) {
  const outcome = { rows: [] as Row[], conflicts: [] as string[], returning: 0 };
  const values = new Map([...before, ...after, ...now].map((row) => [textOf(row, columns), row]));
  for (const [text, row] of values) {
    const [b, a, n] = [before, after, now].map(
      (rows) => rows.filter((one) => textOf(one, columns) === text).length,
    );
    let copies = n;
    if (a > b) {
      copies -= Math.min(a - b, Math.max(0, n - b));
      for (let lost = a - b - (n - copies); lost > 0; lost--) outcome.conflicts.push(text);
    } else if (n < b) {
      copies += Math.min(b - a, b - n);
      outcome.returning += copies - n;
    }
    outcome.rows.push(...Array.from({ length: copies }, () => row));
  }
  return outcome;
}

export function restoreRows(old: Row[], now: Row[], matches: (row: Row) => boolean, key?: string) {
  const keys = new Set(key && [...old, ...now].filter(matches).map((row) => row[key]));
  const goesBack = key ? (row: Row) => keys.has(row[key]) : matches;
  return [...now.filter((row) => !goesBack(row)), ...old.filter(goesBack)];
}

export function restoreCells(
  old: Row[],
  now: Row[],
  matches: (row: Row) => boolean,
  key: string,
  column: string,
) {
  const was = byKey(old, key);
  return now.map((row) => {
    const twin = was.get(row[key]);
    return twin && (matches(twin) || matches(row)) ? { ...row, [column]: twin[column] } : row;
  });
}

/** What blame, bisect, revert and a partial restore should give, worked out on arrays of rows. */

/** Cells go by a name that outlasts renames. One that is absent is null. */
export type Cells = Record<string, unknown>;

export interface Row {
  /** Lasts from the row's insert to its delete. */
  rid: number;
  cells: Cells;
}

export interface Version {
  id: string;
  /** The cells that the table had then. */
  columns: string[];
  rows: Row[];
}

export type Identity = 'key' | 'row-ids' | 'whole-rows';
export type Choice = 'keep' | 'override';
export type Filter = (cells: Cells) => boolean;

/** The same text for equal values, whatever the order of their members, and without null ones. */
export function text(value: unknown): string {
  if (value === null || typeof value !== 'object') return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map(text).join()}]`;
  const members = Object.entries(value).filter(([, item]) => (item ?? null) !== null);
  const texts = members.map(([name, item]) => `${name}:${text(item)}`);
  return `{${texts.sort().join()}}`;
}

export const only = (cells: Cells, columns: string[]): Cells =>
  Object.fromEntries(columns.map((name) => [name, cells[name] ?? null]));

const seenAs = (rows: Row[], columns: string[]) =>
  rows.map((row) => ({ ...row, cells: only(row.cells, columns) }));
const valuesOf = ({ cells }: Row) => text(cells);
const keyOf = ({ cells }: Row) => text(cells.id);
const ridOf = ({ rid }: Row) => String(rid);
const differing = (left: Row, right: Row, columns: string[]) =>
  columns.filter((name) => text(left.cells[name]) !== text(right.cells[name]));

/** Each of `others` takes one equal row away. */
function minus(rows: Row[], others: Row[], nameOf = valuesOf): Row[] {
  const left = [...rows];
  for (const other of others) {
    const place = left.findIndex((row) => nameOf(row) === nameOf(other));
    if (place >= 0) left.splice(place, 1);
  }
  return left;
}

interface Change {
  before?: Row;
  after?: Row;
}

/** Rows that were only rewritten cancel out. The others pair up where their identity is unique. */
function changesBetween(old: Row[], fresh: Row[], identity: Identity): Change[] {
  const nameOf = identity === 'key' ? keyOf : ridOf;
  const exact = (row: Row) => (identity === 'row-ids' ? ridOf(row) : '') + valuesOf(row);
  const [gone, come] = [minus(old, fresh, exact), minus(fresh, old, exact)];
  const pairs = (identity === 'whole-rows' ? [] : gone).flatMap((before) => {
    const [olds, news] = [gone, come].map((rows) =>
      rows.filter((row) => nameOf(row) === nameOf(before)),
    );
    return olds.length === 1 && news.length === 1 ? [{ before, after: news[0] }] : [];
  });
  const removed = gone.filter((row) => !pairs.some(({ before }) => before === row));
  const added = come.filter((row) => !pairs.some(({ after }) => after === row));
  return [
    ...pairs,
    ...minus(removed, added).map((before) => ({ before })),
    ...minus(added, removed).map((after) => ({ after })),
  ];
}

export function blame(history: Version[], matches: Filter, identity: Identity) {
  return history.flatMap(({ id: version, columns, rows }, index) =>
    changesBetween(seenAs(history[index - 1]?.rows ?? [], columns), seenAs(rows, columns), identity)
      .filter(({ before, after }) => [before, after].some((row) => row && matches(row.cells)))
      .map(({ before, after }) => ({
        version,
        kind: before && after ? 'changed' : after ? 'added' : 'removed',
        changed: before && after ? differing(before, after, columns).sort() : [],
        before: before?.cells,
        after: after?.cells,
      })),
  );
}

export function bisect(history: Version[], matches: Filter) {
  const counts = history.map(({ rows }) => rows.filter(({ cells }) => matches(cells)).length);
  return { counts, version: history[counts.lastIndexOf(0) + 1]?.id ?? null };
}

export interface Conflict {
  kind: 'changed' | 'added' | 'removed' | 'untraced';
  row: Row;
  column: string | null;
}

export interface Outcome {
  /** Undefined if it must be refused. */
  rows?: Row[];
  conflicts: Conflict[];
}

const isRepeated = (keys: string[], ...sides: Row[][]) =>
  sides.some((rows) => keys.some((key) => rows.filter((row) => keyOf(row) === key).length > 1));

/** The removed rows that later commits have not loaded again. */
function stillAbsent(removed: Row[], after: Row[], now: Row[], columns: string[]): Row[] {
  const loaded = (row: Row) => text(only(row.cells, columns));
  return minus(removed, minus(now, after, loaded), loaded);
}

export function revert(
  [parent, commit, head]: Version[],
  identity: Identity,
  choose: (conflict: Conflict) => Choice,
): Outcome {
  const { columns } = head;
  const [before, after, now] = [parent, commit, head].map(({ rows }) => seenAs(rows, columns));
  const shared = columns.filter((name) => parent.columns.includes(name));
  const changes = changesBetween(before, after, identity);
  const removed = changes.flatMap((change) => (change.after ? [] : [change.before]));

  if (identity === 'whole-rows') {
    const written = changes.flatMap((change) => change.after ?? []);
    const leaving = minus(written, minus(after, now));
    const conflicts = minus(written, leaving).map((row): Conflict => ({
      kind: 'untraced',
      row,
      column: null,
    }));
    const rows = [...minus(now, leaving), ...stillAbsent(removed, after, now, shared)];
    return { rows, conflicts };
  }

  const keys = changes.map((change) => keyOf(change.before ?? change.after));
  if (identity === 'key' && isRepeated(keys, before, after, now)) return { conflicts: [] };
  const nameOf = identity === 'key' ? keyOf : ridOf;
  const conflicts: Conflict[] = [];
  const rows = now.flatMap((row) => {
    const change = changes.find((one) => nameOf(one.before ?? one.after) === nameOf(row));
    if (!change) return [row];
    const { before: old, after: bad } = change;
    const kind = old && bad ? 'changed' : bad ? 'added' : 'removed';
    const isOverridden = (column: string) => {
      conflicts.push({ kind, row, column });
      return choose({ kind, row, column }) === 'override';
    };
    if (!old) return differing(bad, row, columns).map(isOverridden).includes(false) ? [row] : [];
    const back = differing(old, row, bad ? differing(old, bad, columns) : shared).filter(
      (column) => (bad && differing(bad, row, [column]).length === 0) || isOverridden(column),
    );
    return [{ ...row, cells: { ...row.cells, ...only(old.cells, back) } }];
  });
  const absent = minus(removed, now, nameOf);
  const returning = identity === 'key' ? absent : stillAbsent(absent, after, now, shared);
  return { rows: [...rows, ...returning], conflicts };
}

/** Whether a choice would leave a row in two forms, bring back a deleted one, or miss its row. */
export function needsKey([parent, commit, head]: Version[], outcome: Outcome, choice: Choice) {
  const [before, after, now] = [parent, commit, head].map(({ rows }) => seenAs(rows, head.columns));
  if (choice === 'keep') return minus(outcome.rows, now).length > 0;
  const changed = minus(minus(now, after), before);
  return outcome.conflicts.some(({ row }) => changed.some(({ rid }) => rid === row.rid));
}

/** Undefined if it must be refused. Columns that were added since keep their values. */
export function restore(
  [target, head]: Version[],
  matches: Filter,
  { isKeyed, column }: { isKeyed: boolean; column?: string },
): Row[] | undefined {
  const [old, now] = [target, head].map(({ rows }) => seenAs(rows, head.columns));
  const restored = column ? [column] : head.columns.filter((one) => target.columns.includes(one));
  const compared = (row: Row) => text(only(row.cells, ['id', ...restored]));
  const [then, present] = [old, now].map((rows) => rows.filter(({ cells }) => matches(cells)));
  const [returning, leaving] = [minus(then, present, compared), minus(present, then, compared)];
  if (!isKeyed) return [...now.filter((row) => !leaving.includes(row)), ...returning];

  const keys = [...returning, ...leaving].map(keyOf);
  if (isRepeated(keys, old, now)) return undefined;
  const [was, is] = [old, now].map((rows) => rows.filter((row) => keys.includes(keyOf(row))));
  const rows = now.flatMap((row) => {
    const twin = was.find((one) => keyOf(one) === keyOf(row));
    if (twin) return [{ ...row, cells: { ...row.cells, ...only(twin.cells, restored) } }];
    return column || !is.includes(row) ? [row] : [];
  });
  return column ? rows : [...rows, ...minus(was, is, keyOf)];
}

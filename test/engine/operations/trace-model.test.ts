import { expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { HISTORY_KINDS, RandomHistory, type ModelRow } from '../../support/random-history';

const SEEDS = Array.from(
  { length: Number(process.env.LAKEWRIGHT_TRACE_SEEDS ?? 1) },
  (_, at) => at + 1,
);
const ALL = ['id', 'x', 's', 'note', 'old', 'later'];
const PAGE = { offset: 0, limit: 10_000 };

const only = (row: ModelRow, columns: string[]): ModelRow =>
  Object.fromEntries(
    ALL.map((name) => [name, columns.includes(name) ? (row[name] ?? null) : null]),
  );
const text = (value: unknown) => JSON.stringify(value);
const sorted = (changes: object[]) => changes.map(text).sort();

function minus(rows: ModelRow[], others: ModelRow[]): ModelRow[] {
  const left = others.map(text);
  return rows.filter((row) => {
    const at = left.indexOf(text(row));
    return at < 0 || !left.splice(at, 1);
  });
}

/** What a diff of two lists of rows should say. */
function differences(old: ModelRow[], now: ModelRow[], columns: string[], isKeyed: boolean) {
  const [before, after] = [old, now].map((rows) => rows.map((row) => only(row, columns)));
  const [gone, come] = [minus(before, after), minus(after, before)];
  const withId = (rows: ModelRow[], { id }: ModelRow) => rows.filter((row) => row.id === id);
  const isPaired = (row) =>
    isKeyed && withId(gone, row).length === 1 && withId(come, row).length === 1;
  return [
    ...gone
      .filter((row) => !isPaired(row))
      .map((row) => ({ kind: 'removed', before: row, after: null })),
    ...come.map((row) =>
      isPaired(row)
        ? { kind: 'changed', before: withId(gone, row)[0], after: row }
        : { kind: 'added', before: null, after: row },
    ),
  ];
}

function changesOf({ versions }: RandomHistory, isKeyed: boolean) {
  return versions.flatMap(({ version, rows, columns }, index) =>
    differences(versions[index - 1]?.rows ?? [], rows, columns, isKeyed).map((change) => ({
      version,
      ...change,
    })),
  );
}

function modelRows(batch): ModelRow[] {
  const names = batch.columns.map(({ name }) => (name === 'amount' ? 'x' : name));
  return decodeRows(batch).map((cells) =>
    only(Object.fromEntries(names.map((name, index) => [name, cells[index]])), names),
  );
}

function found(page) {
  const [before, after] = [modelRows(page.before), modelRows(page.after)];
  return page.kinds.map((kind, row) => ({
    ...(page.commits && { version: page.commits[row].version }),
    kind,
    before: kind === 'added' ? null : before[row],
    after: kind === 'removed' ? null : after[row],
  }));
}

function conditions(history: RandomHistory): [string, (row: ModelRow) => boolean][] {
  const id = history.pick(history.versions.flatMap(({ rows }) => rows).filter((row) => row.id)).id;
  return [
    ['true', () => true],
    [`id = ${id}`, (row) => row.id === id],
    ['amount > 1000', (row) => row.x === 'NaN' || row.x === '1000.5'],
    [
      "s.a = 9 OR (later IS NULL AND note = 'a')",
      (row) => row.s === '{"a":9}' || (!row.later && row.note === 'a'),
    ],
  ];
}

async function checkFilter(history: RandomHistory, where: string, matches) {
  const { table, versions, story } = history;
  const about = `${where} after ${story.join(', ')}`;
  const touches = ({ before, after }) => [before, after].some((row) => row && matches(row));
  for (const key of [[], ['id']]) {
    const page = await table.call('blame.changes', { where, key, ...PAGE });
    const expected = changesOf(history, key.length > 0).filter(touches);
    expect(sorted(found(page)), about).toEqual(sorted(expected));
    expect(page.commits.map(({ version }) => version)).toEqual(
      expected.map(({ version }) => version),
    );
  }

  const counts = versions.map(({ version, rows }) => ({
    version,
    rows: rows.filter(matches).length,
  }));
  const began = counts[counts.findLastIndex(({ rows }) => rows === 0) + 1]?.version ?? null;
  expect(await table.call('trace.bisect', { where }), about).toMatchObject({
    version: began,
    isCertain: true,
    counts,
  });

  const [from, to] = [versions[1], versions.at(-1)];
  // A row diff shows the values of a dropped column, and does not compare them.
  const shown = (row) => row && only(row, history.columns);
  for (const key of [[], ['id']]) {
    const at = history.format === 'iceberg' ? 'main' : to.version;
    const page = await table.call('diff.rows', { from: from.version, to: at, where, key, ...PAGE });
    const changes = found(page).map(({ kind, before, after }) => ({
      kind,
      before: shown(before),
      after: shown(after),
    }));
    const expected = differences(from.rows, to.rows, history.columns, key.length > 0);
    expect(sorted(changes), about).toEqual(sorted(expected.filter(touches)));
  }
}

async function checkLastChanges(history: RandomHistory) {
  const { table, columns } = history;
  const listing = { sort: [{ column: 'id', descending: true }], offset: 1, limit: 100 };
  for (const key of [[], ['id']]) {
    const { rows, changes } = await table.call('blame.last', { ...listing, key });
    expect(decodeRows(rows)).toEqual(await table.cells(listing));
    const all = changesOf(history, key.length > 0);
    const expected = modelRows(rows).map((row) => {
      const last = all.findLast(({ after }) => after && text(only(after, columns)) === text(row));
      return { commit: { version: last.version }, kind: last.kind, isCertain: true };
    });
    expect(changes, history.story.join(', ')).toMatchObject(expected);
  }
}

async function checkColumns({ table, versions, story }: RandomHistory) {
  const leaves = {
    id: (row) => row.id,
    amount: (row) => row.x,
    later: (row) => row.later,
    's.a': (row) => JSON.parse(row.s).a,
  };
  for (const [column, valueOf] of Object.entries(leaves)) {
    const { points } = await table.call('trace.column', { column });
    expect(points.map(({ version }) => version)).toEqual(versions.map(({ version }) => version));
    for (const [index, point] of points.entries()) {
      const about = `${column} at ${index} of ${story.join(', ')}`;
      const { rows, columns } = versions[index];
      expect(point.exists, about).toBe(column !== 'later' || columns.includes('later'));
      const present = rows.map(valueOf).filter((value) => value !== null);
      const values = present.map(Number).filter((value) => !Number.isNaN(value));
      const truth = {
        rows: rows.length,
        nulls: rows.length - present.length,
        min: Math.min(...values),
        max: Math.max(...values),
      };
      for (const [name, value] of Object.entries(truth))
        if (point[name] !== null) expect(Number(point[name]), `${name} of ${about}`).toBe(value);
      expect(Number(point.lowerBound ?? -Infinity), about).toBeLessThanOrEqual(truth.min);
      expect(Number(point.upperBound ?? Infinity), about).toBeGreaterThanOrEqual(truth.max);
    }
    if (column === 'id') expect([points[1].nulls, points[1].max]).not.toContain(null);
  }
}

test.each(Object.keys(HISTORY_KINDS).flatMap((kind) => SEEDS.map((seed) => [kind, seed])))(
  'blame, bisect, a filtered diff and column history agree with a model: %s, seed %i',
  async (kind, seed) => {
    const history = await RandomHistory.play(kind, seed);
    for (const [where, matches] of conditions(history)) await checkFilter(history, where, matches);
    await checkLastChanges(history);
    await checkColumns(history);
  },
  120_000,
);

import { describe, expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { randomFrom } from '../../support/row-model';
import {
  restoreCells,
  restoreRows,
  revertByCount,
  revertByKey,
  textOf,
  type Choice,
  type Row,
} from '../../support/undo-model';
import { writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';

const SEEDS = Number(process.env.LAKEWRIGHT_MODEL_SEEDS ?? 1);

const tags = { kind: 'list', element: namedField('element', { kind: 'string' }) } as const;
const SCHEMA = [
  namedField('k', { kind: 'long' }),
  namedField('region', { kind: 'string' }),
  namedField('x', { kind: 'double' }),
  namedField('box', {
    kind: 'struct',
    fields: [namedField('w', { kind: 'int' }), namedField('tags', tags)],
  }),
];
const COLUMNS = SCHEMA.map(({ name }) => name);
const REGIONS = ['eu', 'us', null];
const XS = ['NaN', '0', '-0', '1.5', null];
const BOXES = [null, { w: null, tags: null }, { w: 1, tags: [] }, { w: 1, tags: ['a', null] }];

const on = (...features: string[]) =>
  Object.fromEntries(features.map((feature) => [`delta.enable${feature}`, 'true']));
const MAPPED = { 'delta.columnMapping.mode': 'name' };

const KINDS = {
  'Delta by key': ['Delta', 'key', { ...on('DeletionVectors', 'ChangeDataFeed'), ...MAPPED }],
  'Delta by row id': ['Delta', 'rid', { ...on('DeletionVectors', 'RowTracking'), ...MAPPED }],
  'Delta as whole rows': ['Delta', undefined, MAPPED],
  'Iceberg by key': ['Iceberg', 'key', {}],
  'Iceberg as whole rows': ['Iceberg', undefined, {}],
} as const;

const asRow = (values: object): Row =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]));
const asInput = (row: Row) => COLUMNS.map((name) => JSON.parse(row[name]));
const sorted = (rows: Row[]) => rows.map((row) => textOf(row, COLUMNS)).sort();
const doubleText = (text: string | null) =>
  text === null ? null : Object.is(Number(text), -0) ? '-0' : String(Number(text));

/** A random history, with the rows of each version. */
async function play(kind: keyof typeof KINDS, seed: number) {
  const [format, identity, properties] = KINDS[kind];
  const { below, pick } = randomFrom(seed);
  const t = await emptyTables[format]({ schema: SCHEMA, partitioning: ['region'], properties });
  const history: { version: string; rows: Row[] }[] = [];
  let [rows, x, serial] = [[] as Row[], 'x', 0];
  const write = (added: Row[], deleteWhere?: string) => {
    const names = ['k', 'region', x, 'box'];
    const inputs = added.map((row) =>
      Object.fromEntries(asInput(row).map((v, i) => [names[i], v])),
    );
    return writeRows(t.context, t.table, { rows: inputs, deleteWhere }, task);
  };
  const fresh = (k: number | null) =>
    asRow({ k, region: pick(REGIONS), x: pick(XS), box: pick(BOXES), rid: serial++ });
  const some = (): [string, (row: Row) => boolean] => {
    const [step, rest] = [2 + below(2), below(2)];
    return [`coalesce(k, 0) % ${step} = ${rest}`, ({ k }) => (JSON.parse(k) ?? 0) % step === rest];
  };
  const update = (set: string, values: object) => {
    const [where, matches] = some();
    rows = rows.map((row) => (matches(row) ? { ...row, ...asRow(values) } : row));
    return t.apply({ kind: 'update', set: [set], where });
  };
  const steps = {
    append() {
      // Old rows come again as they were, except where that would hide which row is which.
      const old = identity === 'rid' ? [] : history.flatMap((one) => one.rows);
      const added: Row[] = [];
      for (let tries = 0; tries < 6; tries++) {
        const k = identity === 'rid' ? serial : below(10) || null;
        const row = old.length > 0 && below(2) ? pick(old) : fresh(k);
        if (!identity || ![...rows, ...added].some((one) => one.k === row.k)) added.push(row);
      }
      rows = [...rows, ...added];
      return added.length > 0 ? write(added) : undefined;
    },
    setNumber() {
      const value = pick(XS);
      return update(`${x} = CAST(${value === null ? 'NULL' : `'${value}'`} AS DOUBLE)`, {
        x: value,
      });
    },
    move() {
      const region = pick(['eu', 'us']);
      return update(`region = '${region}'`, { region });
    },
    clearBox: () => update('box = NULL', { box: null }),
    remove() {
      const [where, matches] = some();
      rows = rows.filter((row) => !matches(row));
      return t.apply({ kind: 'delete', where });
    },
    overwrite() {
      if (identity === 'rid') return undefined;
      rows = rows.flatMap((row) => [[], [fresh(JSON.parse(row.k))], [row], [row]][below(4)]);
      return write(rows, 'true');
    },
    compact: () => t.apply({ kind: 'optimize' }),
  };
  const order = [...Object.keys(steps), 'append', 'setNumber']
    .map((name) => ({ name, at: below(1000) }))
    .sort((a, b) => a.at - b.at);
  for (const name of ['append', ...order.map((one) => one.name)]) {
    const done = await steps[name]()?.catch((error) => {
      if (error.code !== 'nothing-to-change') throw error;
    });
    if (done) history.push({ version: done.version, rows });
  }
  x = 'y';
  const edits = await t.service.call('schema.parse', { clauses: ['RENAME COLUMN x TO y'] });
  await t.apply({ kind: 'alter', edits });
  const head = (await t.call('table.info')).version;

  const read = async () =>
    (await t.cells()).map(([k, region, y, box]) =>
      asRow({ k: k && Number(k), region, x: doubleText(y), box: box && JSON.parse(box) }),
    );
  expect(sorted(await read())).toEqual(sorted(rows));
  /** Applies the intent, compares the rows, and goes back. */
  async function expectRows(intent: object, expected: Row[]) {
    const plan = await t.plan(intent).catch((error) => {
      // A compaction that has itself been rewritten, or a restore of what has not changed.
      if (error.code !== 'nothing-to-change') throw error;
    });
    if (plan) expect((await t.call('plan.apply', { plan })).outcome).toBe('committed');
    expect(sorted(await read()), JSON.stringify(intent)).toEqual(sorted(expected));
    if (!plan) return;
    expect(plan.effect.after.rows).toBe(expected.length);
    await t.apply({ kind: 'restore', to: head });
  }
  return { t, identity, history, rows, below, pick, some, expectRows };
}

describe.each(Object.keys(KINDS))('%s', (kind) => {
  const seeds = Array.from({ length: SEEDS }, (_, index) => (index + 1) * 104729 + kind.length);

  test.each(seeds)('reverts and restores agree with the model (seed %i)', async (seed) => {
    const { t, identity, history, rows, below, pick, some, expectRows } = await play(kind, seed);
    const key = identity === 'key' ? ['k'] : undefined;
    for (let round = 0; round < 3; round++) {
      const first = 1 + below(history.length - 1);
      const last = Math.min(history.length - 1, first + pick([0, 0, 1, 2]));
      const sides = [history[first - 1].rows, history[last].rows, rows];
      const [version, through] = [history[first].version, history[last].version];
      const intent = { kind: 'revert', version, through, key };
      const page = await t.call('plan.cellConflicts', { intent, offset: 0, limit: 1000 });
      if (page.total > 0)
        await expect(t.plan(intent)).rejects.toMatchObject({ code: 'cells-conflict' });
      expect(page.conflicts.filter(({ setBy }) => !setBy)).toEqual([]);

      if (!identity) {
        const expected = revertByCount(sides, COLUMNS);
        expect(page.total).toBe(expected.conflicts.length);
        await expectRows({ ...intent, onConflict: 'override' }, expected.rows).catch((error) => {
          if (page.total === 0 || !/cannot be found without a key/.test(error.message)) throw error;
        });
        continue;
      }
      const by = key ? 'k' : 'rid';
      const [onConflict, ofColumn] = [
        pick<Choice>(['keep', 'override']),
        pick<Choice>(['keep', 'override']),
      ];
      const named = ({ key: [id], column }) => `${id ?? 'null'} ${column === 'y' ? 'x' : column}`;
      const chosen = key ? page.conflicts.filter(() => below(3) === 0) : [];
      const cells = new Map(chosen.map((one) => [one, pick<Choice>(['keep', 'override'])]));
      const expected = revertByKey(
        sides,
        by,
        COLUMNS,
        (id, column) =>
          cells.get(chosen.find((one) => named(one) === `${id} ${column}`)) ??
          (column === 'x' ? ofColumn : onConflict),
      );
      expect(page.identity.by).toBe(key ? 'key' : 'row-ids');
      expect(page.total).toBe(expected.conflicts.length);
      if (key) expect(page.conflicts.map(named).sort()).toEqual(expected.conflicts.sort());
      const byId = Object.fromEntries([...cells].map(([{ id }, choice]) => [id, choice]));
      await expectRows(
        { ...intent, onConflict, columns: { y: ofColumn }, cells: byId },
        expected.rows,
      );
    }

    const old = pick(history.slice(0, -1));
    const [where, matches] = pick([some(), ["region = 'eu'", ({ region }) => region === '"eu"']]);
    const restore = { kind: 'restore-rows', to: old.version, where, key };
    await expectRows(restore, restoreRows(old.rows, rows, matches, key?.[0]));
    if (key)
      await expectRows(
        { ...restore, columns: ['y'] },
        restoreCells(old.rows, rows, matches, 'k', 'x'),
      );
  });
});

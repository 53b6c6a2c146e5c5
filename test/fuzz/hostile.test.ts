import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { decodeRows } from '../../src-main/contract/rows';
import { quotedText } from '../../src-main/contract/spark-quoting';
import { parseClause } from '../../src-main/engine/expression';
import { tokenize } from '../../src-main/engine/expression/syntax/tokens';
import { FORMATS, jsonLines, saved } from '../engine/import/files';
import { column, metadata } from '../support/delta-log';
import { backticked, HOSTILE, HOSTILE_FOLDER } from '../support/hostile';
import { deltaTable, tableAt, tempFolder } from '../support/lake';

const PAGE = { offset: 0, limit: 1000 };
/** Inside a struct, where each costs DuckDB far more. */
const INNER = HOSTILE.filter((name) => /['"`\0]|^__/.test(name));
const named = (value, names = HOSTILE) => Object.fromEntries(names.map((n) => [n, value(n)]));
const byId = (rows) => rows.toSorted((left, right) => left.id - right.id);

async function created(format: string, rows: object[], options = {}) {
  const folder = join(tempFolder(), HOSTILE_FOLDER);
  const table = tableAt({ table: join(folder, HOSTILE_FOLDER) });
  const file = (name, content) => ({ files: [saved(join(folder, name), content)] });
  const commit = async (intent) => {
    const plan = await table.plan(intent);
    const result = await table.call('plan.apply', { plan, upgradeProtocol: true });
    expect(result).toMatchObject({ outcome: 'committed' });
    return result.version;
  };
  const source = (some) => file(`${HOSTILE_FOLDER}.jsonl`, jsonLines(some));
  return {
    ...table,
    folder,
    commit,
    source,
    first: await commit({ kind: 'create', format, source: source(rows), ...options }),
    rows: async (input?) => {
      const lines = (await table.exported(input)).split('\n').filter(Boolean);
      return byId(lines.map((line) => JSON.parse(line)));
    },
    expectHealthy: async () =>
      expect((await table.call('doctor.table', { deep: true })).health).toMatch(/healthy|advice/),
  };
}

/** The names or the strings in Spark SQL, as a reader of it finds them. */
const quotedIn = (sql: string, ...kinds: string[]) =>
  tokenize(sql).flatMap((token) => (kinds.includes(token.kind) ? [token.text] : []));

describe.each(FORMATS)('%s', (format) => {
  test('hostile column names stay names', async () => {
    const row = (id) => ({ id, ...named(() => `v${id}`), inner: named(() => id, INNER) });
    const table = await created(format, [row(1), row(2)], { partitioning: [] });
    const second = await table.commit({ kind: 'import', source: table.source([row(3)]) });
    const same = (found, rows) =>
      expect(found.map(Object.entries)).toEqual(rows.map(Object.entries));
    same(await table.rows(), [1, 2, 3].map(row));

    const where = [
      ...HOSTILE.map((name) => `${backticked(name)} = 'v3'`),
      ...INNER.map((name) => `inner.${backticked(name)} = 3`),
    ].join(' AND ');
    const sort = HOSTILE.map((column) => ({ column, descending: true }));
    expect(await table.cells({ where, sort })).toEqual([expect.arrayContaining(['3', 'v3'])]);
    const kept = await table.call('files.page', { ...PAGE, show: 'kept', where });
    expect(kept.files).toHaveLength(1);
    await table.call('files.detail', { path: kept.files[0].path });
    const queried = await table.call('rows.query', { sql: 'FROM t WHERE id = 3', limit: 9 });
    expect(decodeRows(queried)[0].filter((cell) => cell === 'v3')).toHaveLength(HOSTILE.length);
    const range = { from: table.first, to: second, key: HOSTILE };
    expect((await table.call('diff.rows', { ...PAGE, ...range })).kinds).toHaveLength(1);

    const path = join(table.folder, 'out');
    const exportTo = (options) =>
      table.service.call('rows.export', { request: { address: table.address, ...options }, path });
    await expect(exportTo({ format: 'parquet' })).rejects.toThrow('is reserved');
    await exportTo({ format: 'csv', raw: true });
    await table.commit({
      kind: 'import',
      source: { files: [path], format: 'csv' },
      replace: 'true',
    });
    same(await table.rows(), [1, 2, 3].map(row));

    const intent = { kind: 'delete', where };
    const [statement] = (await table.call('spark.job', { intent, table: 'a.b' })).statements;
    expect(quotedIn(statement, 'name', 'word')).toEqual(expect.arrayContaining(HOSTILE));
    await table.commit(intent);
    await table.commit({
      kind: 'edit-cells',
      edits: [{ row: { id: '2' }, set: named(() => 'v') }],
    });
    await table.commit({ kind: 'optimize', sortBy: HOSTILE });
    const edits = HOSTILE.flatMap((name) => [
      { op: 'comment', column: [name], comment: name },
      ...(INNER.includes(name)
        ? [{ op: 'rename', column: ['inner', name], to: ` ${name}\n` }]
        : []),
      { op: 'set-property', key: name, value: name },
    ]);
    const { edits: checked } = await table.call('schema.check', { edits });
    expect(checked.flatMap(({ clause }) => parseClause(clause))).toEqual(edits);
    const script = await table.call('schema.write-up', { edits, as: 'sql' });
    expect(script).toMatch(/^SET spark.sql.variable.substitute = false;\n/);
    await table.commit({ kind: 'alter', edits });
    if (format === 'delta') await table.commit({ kind: 'checkpoint' });

    const fresh = tableAt(table.address);
    const { properties } = await fresh.call('table.info');
    expect(Object.entries(properties)).toEqual(expect.arrayContaining(HOSTILE.map((n) => [n, n])));
    const renamed = INNER.map((name) => ` ${name}\n`);
    const after = (id) => ({ ...row(id), inner: named(() => id, renamed) });
    same(await table.rows(), [after(1), { ...after(2), ...named(() => 'v') }]);
    await table.expectHealthy();
  });

  test('hostile values stay values, in cells and in partition folders', async () => {
    const key = '__proto__';
    // Each partition costs a file, so those that mean something in a path get one.
    const partOf = (text) => (/[/%\\\0\n]|^(\.\.|long)/.test(text) ? text : 'k=v *?');
    const rows = HOSTILE.map((note, id) => ({ id, [key]: partOf(note), note, '../%': 'x' }));
    const table = await created(format, rows, { partitioning: [key, '../%'] });
    expect(await table.rows()).toEqual(rows);
    const { files } = await table.call('files.page', { ...PAGE, show: 'all' });
    expect(files.map(({ path }) => path).filter((path) => /^\/|(^|\/)\.\.\//.test(path))).toEqual(
      [],
    );

    const odd = rows.filter(({ id }) => id % 2 === 1);
    const [parts, notes] = [key, 'note'].map((name) => odd.map((row) => row[name]));
    const where = `${key} IN (${parts.map(quotedText)}) AND note IN (${notes.map(quotedText)})`;
    expect(await table.rows({ where })).toEqual(odd);
    const csv = await table.exported({ format: 'csv' });
    expect(csv).toContain("'=1+1");
    expect(csv).not.toMatch(/(^|,)"?[=@]/m);

    const intent = { kind: 'delete', where };
    const [statement] = (await table.call('spark.job', { intent, table: 'a.b' })).statements;
    expect(quotedIn(statement, 'string')).toEqual([...parts, ...notes]);
    const second = await table.commit(intent);
    const diff = await table.call('diff.rows', { ...PAGE, from: table.first, to: second });
    expect(decodeRows(diff.before).flat()).toEqual(expect.arrayContaining(notes));
    await table.commit({ kind: 'revert', version: second });
    const more = rows.filter(({ id }) => id % 8 === 0).map((row) => ({ ...row, id: row.id + 100 }));
    await table.commit({ kind: 'import', source: table.source(more) });
    await table.commit({ kind: 'optimize' });
    if (format === 'delta') await table.commit({ kind: 'checkpoint' });
    expect(await tableAt(table.address).cells()).toHaveLength(rows.length + more.length);
    expect(await table.rows()).toEqual([...rows, ...more]);
    await table.expectHealthy();
  });
});

test('a column that DuckDB would rename is never written where files are read by name', async () => {
  const made = await created('delta', [{ id: 1, ['__proto__']: 'kept' }]);
  expect(await made.exported()).toBe('{"id":1,"__proto__":"kept"}\n');

  for (const name of ['__proto__', '__lakewright_row', 'nul\0byte', 'ID']) {
    const table = await deltaTable();
    table.commit(1, metadata(table, { fields: (fields) => [...fields, column(name, 'long')] }));
    await expect(table.append([{ id: 1, region: 'eu' }])).rejects.toMatchObject({
      code: 'unsupported',
      message: `Lakewright cannot write a column that its files call ${name}.`,
    });
  }
});

test('an Iceberg tag may be called __proto__', async () => {
  const table = await created('iceberg', [{ id: 1 }]);
  await table.commit({ kind: 'create-ref', refKind: 'tag', name: '__proto__' });
  await table.commit({ kind: 'delete', where: 'true' });
  expect(await table.ids({ at: '__proto__' })).toEqual([1]);
});

test.each(['a\0b', 'x'.repeat(5000)])(
  'a path that no file can have is named (%#)',
  async (path) => {
    const table = await deltaTable();
    table.commit(1, { add: { path, size: 1, partitionValues: { region: 'eu' } } });
    await expect(table.cells()).rejects.toThrow('no file can have that name');
  },
);

import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { foreignTable } from '../../e2e/tables';
import { actionsOf, features, remove, withVector } from '../../support/delta-log';
import { deltaTable, idRows, tempFolder } from '../../support/lake';

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

describe('pages', () => {
  test('are slices of the whole, over files with and without counts and vectors', async () => {
    const table = await deltaTable();
    for (let file = 0; file < 8; file++)
      await table.append(idRows(range(file * 5, file * 5 + 5), `r${file % 3}`));
    const add = (version) => actionsOf(table, version, 'add')[0];
    const vectored = await withVector(table, add(8), 'v.bin', [1, 3]);
    table.commit(
      9,
      features(['deletionVectors']),
      { add: { ...add(4), stats: null } },
      { add: vectored },
      remove(add(8)),
    );
    const live = range(0, 40).filter((id) => id !== 36 && id !== 38);
    const views = [
      [{}, live],
      [{ where: 'id % 2 = 1 AND id > 6' }, live.filter((id) => id % 2 === 1 && id > 6)],
      [
        { sort: [{ column: 'region', descending: true }] },
        live.toSorted((a, b) => (Math.floor(b / 5) % 3) - (Math.floor(a / 5) % 3)),
      ],
    ];
    const isSlice = async ([view, ids], offset, limit) => {
      const cells = await table.cells({ ...view, offset, limit });
      expect(cells.map(([id]) => Number(id))).toEqual(ids.slice(offset, offset + limit));
    };
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...views),
        fc.nat(40),
        fc.integer({ min: 1, max: 25 }),
        isSlice,
      ),
      { seed: 3, numRuns: 60 },
    );
    expect(await table.call('rows.count')).toBe(38);
  });

  test('read only the files that they show', async () => {
    const table = await deltaTable();
    for (const id of [1, 2, 3]) await table.append(idRows([id]));
    for (const version of [1, 3])
      rmSync(join(table.path, actionsOf(table, version, 'add')[0].path));
    expect(await table.ids({ offset: 1, limit: 1 })).toEqual([2]);
    expect(await table.ids({ where: 'id = 2' })).toEqual([2]);
  });
});

test("a query's columns of one name are told apart", async () => {
  const table = await deltaTable();
  const { columns } = await table.call('rows.query', { sql: 'SELECT 1 AS a, 2 AS a', limit: 1 });
  expect(columns.map(({ name }) => name)).toEqual(['a', 'a_1']);
});

describe('export', () => {
  const exportTo = (table, path, format = 'csv') =>
    table.service.call('rows.export', { request: { address: table.address, format }, path });

  test('to CSV tells null from empty, and keeps text from running as a formula', async () => {
    const table = await deltaTable({ partitioning: [] });
    await table.append([
      { id: -1, region: '=1+1' },
      { id: 2, region: '' },
      { id: 3 },
      { id: 4, region: 'a,"b"\n' },
    ]);
    expect(await table.exported({ format: 'csv' })).toBe(
      `id,region\n-1,'=1+1\n2,""\n3,\n4,"a,""b""\n"\n`,
    );
    expect(await table.exported({ format: 'csv', raw: true, where: 'id < 0' })).toBe(
      'id,region\n-1,=1+1\n',
    );
    expect(await exportTo(table, join(tempFolder(), 'a.csv'))).toMatchObject({ guarded: 1 });
  });

  test('to Parquet refuses a variant inside another column, and names a format that works', async () => {
    const type = { type: 'array', elementType: 'variant', containsNull: true };
    const { path } = foreignTable(join(tempFolder(), 'events'), { tags: type });
    const table = { service: (await deltaTable()).service, address: { table: path } };
    await expect(exportTo(table, join(tempFolder(), 'a'), 'parquet')).rejects.toMatchObject({
      message: expect.stringContaining('Column tags has a variant inside it'),
      data: { hint: expect.stringContaining('JSON Lines') },
    });
    expect(await exportTo(table, join(tempFolder(), 'a'), 'jsonl')).toMatchObject({ rows: 0 });
  });

  test('to Parquet includes partition columns', async () => {
    const table = await deltaTable();
    await table.append(idRows([1]));
    const path = join(tempFolder(), 'rows.parquet');
    expect(await exportTo(table, path, 'parquet')).toEqual({ path, rows: 1 });
    expect(
      await table.context.database.withSession(UNATTENDED, (session) =>
        session.rows('FROM read_parquet($1)', [path]),
      ),
    ).toEqual([[1n, 'eu']]);
  });

  test('never writes into a table', async () => {
    const table = await deltaTable();
    await expect(exportTo(table, table.commitPath(0))).rejects.toMatchObject({
      code: 'unsafe-operation',
    });
  });

  test('never replaces a SQLite database or its journal', async () => {
    const table = await deltaTable();
    const catalog = join(tempFolder(), 'catalog.db');
    writeFileSync(catalog, 'SQLite format 3\0and so on');
    for (const path of [catalog, `${catalog}-wal`])
      await expect(exportTo(table, path)).rejects.toThrow('destroy a SQLite database');
  });

  test('names the file that has a corrupt page', async () => {
    const table = await deltaTable();
    for (const start of [0, 500]) await table.append(idRows(range(start, start + 500)));
    const path = join(table.path, actionsOf(table, 2, 'add')[0].path);
    writeFileSync(path, readFileSync(path).fill(0xff, 4, 200));
    await expect(table.exported()).rejects.toMatchObject({ data: { path } });
  });

  test('that fails leaves an older file as it was', async () => {
    const table = await deltaTable();
    await table.append(idRows([1]));
    rmSync(join(table.path, 'region=eu'), { recursive: true });
    const folder = tempFolder();
    writeFileSync(join(folder, 'rows.csv'), 'older');
    await expect(exportTo(table, join(folder, 'rows.csv'))).rejects.toMatchObject({
      code: 'files-missing',
    });
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([
      'older',
    ]);
  });
});

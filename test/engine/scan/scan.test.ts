import {
  copyFileSync,
  mkdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROW_COLUMN } from '../../../src-main/engine/duckdb/sql';
import { namedField } from '../../../src-main/engine/model/schema';
import { fileRelation } from '../../../src-main/engine/scan/file-relation';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import {
  actionsOf,
  column,
  features,
  metadata,
  parquetFile,
  remove,
  withVector,
} from '../../support/delta-log';
import { deltaTable, idRows, tempFolder, testContext } from '../../support/lake';

/** A table with these Delta columns, and one file for each query. */
async function tableOf(columns, ...queries) {
  const table = await deltaTable({ schema: [namedField('id', { kind: 'long' })] });
  const adds = await Promise.all(
    queries.map((sql, index) => parquetFile(table, `${index}.parquet`, sql)),
  );
  table.commit(1, metadata(table, { fields: () => columns }), ...adds);
  return table;
}

describe('values', () => {
  test('reach export with every digit', async () => {
    const types = {
      l: 'long',
      d: 'decimal(38,10)',
      t: 'timestamp',
      n: 'timestamp_ntz',
      f: 'float',
      x: 'double',
      b: 'binary',
    };
    const table = await tableOf(
      Object.entries(types).map(([name, type]) => column(name, type)),
      `SELECT 9007199254740993 AS l, 1234567890123456789012345678.0123456789 AS d, TIMESTAMPTZ '9999-12-31 23:59:59.999999Z' AS t,
        TIMESTAMP '0001-01-01 00:00:00.000001' AS n, 1.1::FLOAT AS f, '-inf'::DOUBLE AS x, '\\xFF'::BLOB AS b`,
    );
    expect(await table.exported()).toBe(
      '{"l":9007199254740993,"d":1234567890123456789012345678.0123456789,"t":"9999-12-31T23:59:59.999999Z","n":"0001-01-01T00:00:00.000001","f":1.1,"x":"-Infinity","b":"/w=="}\n',
    );
  });

  test('of older, narrower files are widened, also inside lists, maps and structs', async () => {
    const struct = {
      type: 'struct',
      fields: [column('added', 'string'), column('n', 'decimal(20,2)')],
    };
    const table = await tableOf(
      [
        column('m', {
          type: 'map',
          keyType: 'long',
          valueType: { type: 'array', elementType: struct },
        }),
      ],
      `SELECT MAP {1: [{gone: 'x', N: 5}, NULL]} AS m`,
    );
    expect(await table.exported()).toBe(
      '{"m":[{"key":1,"value":[{"added":null,"n":5.00},null]}]}\n',
    );
  });

  test('of a variant are its JSON', async () => {
    const table = await tableOf(
      [column('v', 'variant')],
      `SELECT {a: [1.50, NULL], b: 'x'}::VARIANT AS v UNION ALL SELECT NULL UNION ALL SELECT 'text'::VARIANT`,
    );
    expect(await table.cells()).toEqual([['{"a":[1.50,null],"b":"x"}'], [null], ['"text"']]);
  });

  test("of a variant tell JSON's null from SQL's, also in part of a file", async () => {
    const path = join(tempFolder(), 'variants.parquet');
    const jsonNull = String.raw`variant_bytes_to_variant('\x01\x00\x00\x00'::BLOB)`;
    await testContext().database.withSession(UNATTENDED, async (session) => {
      await session.run(`COPY (SELECT CASE range % 5 WHEN 0 THEN ${jsonNull} WHEN 1 THEN NULL
        ELSE range::VARIANT END AS v FROM range(6144)) TO '${path}' (ROW_GROUP_SIZE 2048)`);
      const file = { path, constant: () => undefined };
      const part = { firstRow: 2048, rows: 2048, ranges: [] };
      const rows = await fileRelation(
        session,
        [file],
        [namedField('v', { kind: 'variant' })],
        part,
      );
      const found = await session.rows(
        `SELECT ${ROW_COLUMN} % 5, count(*) FROM (${rows}) WHERE c0 IS NULL GROUP BY ALL`,
      );
      expect(found).toEqual([[1n, 409n]]);
    });
  });

  test('that are NaN match a filter, although the footer leaves them out', async () => {
    const table = await tableOf(
      [column('x', 'double')],
      `SELECT unnest(['1', 'nan']::DOUBLE[]) AS x`,
    );
    expect(await table.cells({ where: 'x > 5' })).toEqual([['NaN']]);
  });
});

describe('names', () => {
  test('of columns stay text, whatever they hold', async () => {
    const names = [
      'a"; DROP TABLE t; --',
      '__proto__',
      'file_row_number',
      '__lakewright_row',
      "it's",
    ];
    const fields = names.map((name) => namedField(name, { kind: 'string' }));
    const schema = [...fields, namedField('s', { kind: 'struct', fields })];
    const table = await deltaTable({ schema, properties: { 'delta.columnMapping.mode': 'id' } });
    const members = names.map((name) => `${JSON.stringify(name)}:${JSON.stringify(name)}`).join();
    const line = `{${members},"s":{${members}}}`;
    await table.append([JSON.parse(line)]);
    expect(await table.exported({ sort: [{ column: names[0], descending: true }] })).toBe(
      `${line}\n`,
    );
  });

  test('of folders are not globs', async () => {
    const lake = tempFolder();
    const table = await deltaTable({}, { path: join(lake, 't[1]') });
    await table.append(idRows([1]));
    const [{ path }] = actionsOf(table, 1, 'add');
    const decoy = await parquetFile(table, 'decoy.parquet', 'SELECT 666 AS id');
    mkdirSync(join(lake, 't1', 'region=eu'), { recursive: true });
    copyFileSync(join(table.path, decoy.add.path), join(lake, 't1', path));
    expect(await table.ids()).toEqual([1]);
    expect(
      (await table.call('rows.query', { sql: 'FROM t WHERE id = 1', limit: 1 })).columns,
    ).toHaveLength(2);
  });
});

describe('damage is named', () => {
  test('for a file whose type contradicts the schema', async () => {
    const table = await tableOf([column('id', 'integer')], 'SELECT 7.9::DOUBLE AS id');
    await expect(table.cells()).rejects.toThrow(
      '0.parquet stores id as double, which cannot be read as int',
    );
  });

  test.each([
    ['is missing', (path) => rmSync(path)],
    ['has 20 bytes', (path) => truncateSync(path, 20)],
  ])('for a data file that %s', async (fault, damage) => {
    const table = await tableOf([column('id', 'long')], 'SELECT 1 AS id');
    damage(join(table.path, '0.parquet'));
    await expect(table.exported()).rejects.toThrow(`0.parquet ${fault}`);
  });

  test('for a deletion vector with a flipped bit', async () => {
    const table = await deltaTable();
    await table.append(idRows([1, 2]));
    const [plain] = actionsOf(table, 1, 'add');
    table.commit(
      2,
      features(['deletionVectors']),
      { add: await withVector(table, plain, 'v.bin', [0]) },
      remove(plain),
    );
    const bytes = readFileSync(join(table.path, 'v.bin'));
    bytes[bytes.length - 6] ^= 1;
    writeFileSync(join(table.path, 'v.bin'), bytes);
    await expect(table.cells()).rejects.toThrow(/v\.bin\) is damaged: its checksum is wrong/);
  });
});

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { actionsOf } from '../../support/delta-log';
import { deltaTable, fingerprint, idRows, tempFolder } from '../../support/lake';

async function setUp() {
  const table = await deltaTable();
  await table.append(idRows([1, 2]));
  await table.append(idRows([3], 'asia'));
  return {
    ...table,
    query: (sql, more = {}) => table.call('rows.query', { sql, limit: 100, ...more }),
  };
}

test('runs one SELECT over any version', async () => {
  const { query } = await setUp();
  const sql =
    'WITH s AS (SELECT region, sum(id) AS n FROM t GROUP BY ALL) FROM s ORDER BY n, region; -- done';
  expect(decodeRows(await query(sql))).toEqual([
    ['asia', '3'],
    ['eu', '3'],
  ]);
  expect(decodeRows(await query(sql, { at: '1' }))).toEqual([['eu', '3']]);
  expect(decodeRows(await query(sql, { at: '0' }))).toEqual([]);
  expect(decodeRows(await query('DESCRIBE t')).map(([name]) => name)).toEqual(['id', 'region']);
  const recursive = `WITH RECURSIVE n(i) AS (VALUES (1) UNION FROM n SELECT i + 1 WHERE i < 4),
    m AS MATERIALIZED (FROM n EXCEPT SELECT id FROM t) SELECT i, {type: 'A_NODE'}.type FROM m`;
  expect(decodeRows(await query(recursive))).toEqual([['4', 'A_NODE']]);
});

test('explains a SELECT, a line to a row', async () => {
  const { query } = await setUp();
  const planOf = async (sql) => decodeRows(await query(sql)).map(([line]) => line);
  expect(await planOf('explain SELECT sum(id) FROM t')).toContainEqual(
    expect.stringMatching(/^[^\n]*Aggregate[^\n]*$/i),
  );
  expect((await planOf('EXPLAIN ANALYZE FROM t')).join()).toContain('Total Time');
  await expect(query('EXPLAIN FROM t WHERE WHERE')).rejects.toMatchObject({
    data: { position: 21 },
  });
});

test('shows a struct without names as a list', async () => {
  const { query } = await setUp();
  expect(decodeRows(await query(`SELECT (1, 'a'), list_zip([1], [2])`))).toEqual([
    ['[1,"a"]', '[[1,2]]'],
  ]);
});

test('shows types that no table has', async () => {
  const { query } = await setUp();
  const result = await query(
    `SELECT 2::HUGEINT << 100, INTERVAL 1 DAY, 'infinity'::DATE, [1, 2]::INT[2], TIMESTAMP_MS '2026-01-01 00:00:00.5', NULL`,
  );
  expect(decodeRows(result)).toEqual([
    [String(2n << 100n), '1 day', 'infinity', '[1,2]', '2026-01-01T00:00:00.500', null],
  ]);
});

test('says when there are more rows than the limit', async () => {
  const { query } = await setUp();
  expect(await query('FROM t', { limit: 3 })).toMatchObject({ truncated: false });
  expect(await query('FROM range(1000000000000)', { limit: 3 })).toMatchObject({ truncated: true });
});

test('refuses all else, and the table stays byte for byte the same', async () => {
  const table = await setUp();
  const own = join(table.path, actionsOf(table, 1, 'add')[0].path);
  const [other, output] = [join(tempFolder(), 'other.csv'), join(tempFolder(), 'output')];
  writeFileSync(other, 'a\n1\n');
  const before = fingerprint(table.path);
  const overwriting = `WITH x AS (COPY (SELECT 1) TO '${own}' (USE_TMP_FILE false))`;
  for (const sql of [
    `COPY (SELECT 1) TO '${own}' (FORMAT parquet, USE_TMP_FILE false)`,
    `COPY t TO '${output}'`,
    `EXPLAIN ANALYZE COPY t TO '${own}'`,
    `EXPLAIN (ANALYZE) COPY t TO '${own}'`,
    `EXPLAIN ANALYZE SELECT 1; COPY t TO '${own}'`,
    `EXPLAIN ANALYZE FROM read_text('${other}')`,
    `${overwriting} FROM x`,
    `${overwriting} SELECT 1 UNION SELECT 2`,
    `EXPLAIN ANALYZE ${overwriting} FROM x`,
    `SUMMARIZE ${overwriting} FROM x`,
    `SELECT (${overwriting} FROM x)`,
    'WITH x AS (DELETE FROM t RETURNING id) FROM x',
    'WITH x AS (UPDATE t SET id = 1) SELECT 1',
    'WITH x AS (INSERT INTO t FROM t) SELECT 1',
    `ATTACH '${output}'`,
    'SET enable_external_access = true',
    'PRAGMA version',
    'INSTALL httpfs',
    'CREATE TABLE x AS FROM t',
    'SELECT 1; SELECT 2',
    `FROM '${other}'`,
    `FROM read_text('${other}')`,
    `SELECT (SELECT count(*) FROM glob('${table.path}/*'))`,
    `WITH x AS (FROM enable_logging(storage = 'file', storage_path = '${own}')) FROM x`,
    `FROM query('FROM t')`,
    `SELECT "JSON_serialize_plan"('FROM t')`,
    `SELECT ('FROM t').json_serialize_plan()`,
    ' -- nothing',
  ]) {
    await expect(table.query(sql), sql).rejects.toMatchObject({ code: 'query-refused' });
  }
  expect(fingerprint(table.path)).toEqual(before);
  expect(existsSync(output)).toBe(false);
});

test('a syntax error has a position', async () => {
  const { query } = await setUp();
  await expect(query('SELECT id FROM t WHERE WHERE')).rejects.toMatchObject({
    data: { code: 'query-failed', position: 23 },
  });
});

test('cancelling stops a query that would never end, and so does closing', async () => {
  const { service, address } = await setUp();
  const input = { address, sql: 'SELECT sum(hash(range)) FROM range(1000000000000000)', limit: 1 };
  const controller = new AbortController();
  const onProgress = ({ label }) => label === 'Reading' && controller.abort();
  await expect(
    service.call('rows.query', input, { signal: controller.signal, onProgress }),
  ).rejects.toMatchObject({ code: 'cancelled' });
  const closeWhenReading = ({ label }) => label === 'Reading' && void service.close();
  await expect(
    service.call('rows.query', input, { onProgress: closeWhenReading }),
  ).rejects.toMatchObject({ code: 'cancelled' });
});

test('other calls are answered while a query runs', async () => {
  const { service, address, ids, query } = await setUp();
  const input = { address, sql: 'SELECT sum(hash(range)) FROM range(1000000000000000)', limit: 1 };
  const controller = new AbortController();
  let endless;
  await new Promise((isRunning) => {
    const onProgress = ({ label }) => label === 'Reading' && isRunning(null);
    endless = service.call('rows.query', input, { signal: controller.signal, onProgress });
  });
  expect(await ids()).toEqual([1, 2, 3]);
  expect(decodeRows(await query('SELECT count(*) FROM t'))).toEqual([['3']]);
  controller.abort();
  await expect(endless).rejects.toMatchObject({ code: 'cancelled' });
});

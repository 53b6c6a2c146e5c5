import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { MOST_LISTED_FILES } from '../../../src-main/engine/scan/file-relation';
import { features, parquetFile, remove, withVector } from '../../support/delta-log';
import { deltaTable } from '../../support/lake';

const range = (length) => Array.from({ length }, (_, index) => index);
const query = async (table, sql) =>
  decodeRows(await table.call('rows.query', { sql, limit: 10_000 }));

test.each([
  ['looked up', 5],
  ['joined', MOST_LISTED_FILES + 1],
])('partition values that are %s reach filters, groups and sorts', async (_, files) => {
  const table = await deltaTable();
  const { add } = await parquetFile(table, 'first.parquet', 'SELECT unnest([1, 2]) AS id');
  const regionOf = (file) => (file % 5 === 3 ? null : `a region with a long name ${file % 5}`);
  const adds = range(files).map((file) => {
    copyFileSync(join(table.path, add.path), join(table.path, `${file}.parquet`));
    return {
      add: { ...add, path: `${file}.parquet`, partitionValues: { region: regionOf(file) } },
    };
  });
  table.commit(1, ...adds);
  const rows = range(files).flatMap((file) => ['1', '2'].map((id) => [id, regionOf(file)]));
  const counted = (region) => String(rows.filter((row) => row[1] === region).length);

  expect((await table.cells({ sort: [{ column: 'id', descending: false }] })).sort()).toEqual(
    rows.toSorted(),
  );
  const sql = `SELECT (SELECT count(*) FROM t WHERE region IS NULL),
    (SELECT count(*) FROM t WHERE region = '${regionOf(4)}'),
    (SELECT count(*) FROM t WHERE region LIKE '%1' OR region LIKE '%none'),
    (SELECT count(DISTINCT region) FROM t),
    (SELECT region || id FROM (FROM t ORDER BY region DESC, id DESC LIMIT 1))`;
  expect(await query(table, sql)).toEqual([
    [counted(null), counted(regionOf(4)), counted(regionOf(1)), '4', `${regionOf(4)}2`],
  ]);
});

/** Files of these lengths, whose ids are 100,000 times the file's number plus the position. */
async function filesOf(table, lengths) {
  const adds = [];
  for (const [file, rows] of lengths.entries()) {
    const sql = `SELECT ${file} * 100000 + range AS id FROM range(${rows})`;
    const { add } = await parquetFile(table, `${file}.parquet`, sql, ', ROW_GROUP_SIZE 2048');
    const stats = JSON.stringify({ numRecords: rows });
    adds.push({ ...add, stats, partitionValues: { region: `r${file % 2}` } });
  }
  return adds;
}

test('masks hide exactly the deleted positions, in every kind of read', async () => {
  const table = await deltaTable();
  const lengths = [1, 8, 9, 5000, 7, 4097];
  // One file has none, and one loses every row.
  const deleted = [
    [0],
    [0, 7],
    [8],
    range(5000).filter((at) => at % 7 < 2),
    [],
    [2047, 2048, 4096],
  ];
  const adds = await filesOf(table, lengths);
  const marked = await Promise.all(
    adds.map((add, file) =>
      deleted[file].length > 0 ? withVector(table, add, `${file}.bin`, deleted[file]) : add,
    ),
  );
  table.commit(1, features(['deletionVectors']), ...marked.map((add) => ({ add })));
  const live = lengths.flatMap((rows, file) =>
    range(rows).flatMap((at) => (deleted[file].includes(at) ? [] : [file * 100_000 + at])),
  );

  const stored = (await table.cells()).map(([id]) => Number(id));
  expect(stored.toSorted((a, b) => a - b)).toEqual(live);
  for (const offset of [0, 5, 13, 2040, 3580, live.length - 2]) {
    const page = await table.cells({ offset, limit: 10 });
    expect(page.map(([id]) => Number(id))).toEqual(stored.slice(offset, offset + 10));
  }
  const odd = live.filter((id) => Math.floor(id / 100_000) % 2 === 1);
  const sql = `SELECT count(*), sum(a.id) FROM t AS a JOIN t AS b USING (id, region) WHERE region = 'r1'`;
  expect(await query(table, sql)).toEqual([
    [String(odd.length), String(odd.reduce((total, id) => total + id))],
  ]);
});

test('a mask is used up before any other join, which would copy it to every row', async () => {
  const table = await deltaTable();
  const adds = await filesOf(table, [5000, 5000]);
  const marked = await Promise.all(adds.map((add, at) => withVector(table, add, `${at}.bin`, [1])));
  table.commit(1, features(['deletionVectors']), ...marked.map((add) => ({ add })));
  const plan = await query(table, 'EXPLAIN SELECT count(*) FROM t a JOIN t b USING (id, region)');
  const [top] = plan
    .join('\n')
    .split(/Hash Join/)
    .slice(1);
  expect(top).toContain('region = region');
  expect(top).not.toContain('get_bit');
});

test('a mask goes by the file, where metadata has the wrong length or position', async () => {
  const table = await deltaTable();
  const [add] = await filesOf(table, [20]);
  const understated = { ...add, stats: JSON.stringify({ numRecords: 3 }) };
  table.commit(1, features(['deletionVectors']), {
    add: await withVector(table, understated, 'v.bin', [18, 2 ** 32 - 1]),
  });
  expect(await query(table, 'SELECT count(*), sum(id) FROM t')).toEqual([['19', '172']]);
});

test('a diff of vectors finds the rows that went and those that came back', async () => {
  const table = await deltaTable();
  const adds = await filesOf(table, [5000, 10, 10]);
  const marked = (name, lists) =>
    Promise.all(adds.map((add, file) => withVector(table, add, `${name}${file}.bin`, lists[file])));
  const before = await marked('a', [[1, 4000], [2], [3]]);
  const after = await marked('b', [[1, 2, 4999], [2, 9], [3]]);
  table.commit(1, features(['deletionVectors']), ...before.map((add) => ({ add })));
  table.commit(2, ...before.map(remove), ...after.map((add) => ({ add })));
  const page = await table.call('diff.rows', { from: '1', to: '2', offset: 0, limit: 100 });
  const ids = (side) => decodeRows(side).flatMap(([id]) => (id === null ? [] : [Number(id)]));
  expect(ids(page.before).sort((a, b) => a - b)).toEqual([2, 4999, 100_009]);
  expect(ids(page.after)).toEqual([4000]);
  expect(page.counts).toEqual({ added: 1, removed: 3, changed: 0, rewritten: 0 });
});

import assert from 'node:assert/strict';
import { linkSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { duckdb, lakewright, output, python } from './tools.mjs';

/**
 * A case makes its input once, in `prepare`, and says how large it is. Each contender then gives
 * the command to measure, which works in a folder of its own, and `check` judges what it left.
 */

const GIGABYTE = 1e9;
const hex = (salt) => `to_hex(hash(id, ${salt}))`;

/** Values are hashes of the row's number, so every run has the same data. */
function events(rows, words) {
  const token = Array.from({ length: words }, (_, index) => hex(10 + index)).join(` || `);
  return `
    SELECT id, TIMESTAMPTZ '2026-01-01 00:00:00Z' + to_milliseconds(id * 137) AS "at",
      (hash(id, 1) % 1000000)::BIGINT AS customer, (hash(id, 2) % 100000) / 100 AS amount,
      ['eu', 'us', 'uk', 'jp'][1 + (hash(id, 3) % 4)::INT] AS region, id % 7 = 0 AS gift,
      {'os': 'os-' || id % 5, 'build': id % 900} AS device, ['t' || id % 11, 't' || id % 13] AS tags,
      ${token} AS token
    FROM range(${rows}) AS numbers(id)`;
}

function checkRows(table, rows) {
  const sql = 'SELECT count(*) AS n, sum(id) AS total FROM t';
  const found = JSON.parse(output(lakewright('query', table, sql, '--json'))).rows[0];
  assert.deepEqual(Object.values(found).map(Number), [rows, (rows * (rows - 1)) / 2]);
}

const importJsonLines = {
  name: 'import',
  title: 'Import JSON Lines into a new Delta table, inferring its schema',
  memoryLimit: GIGABYTE,
  async prepare(folder, bytes) {
    const [file, rows] = [join(folder, 'events.jsonl'), Math.ceil(bytes / 265)];
    const iso = `strftime("at", '%Y-%m-%dT%H:%M:%S.%gZ') AS "at"`;
    await duckdb(
      `COPY (SELECT * REPLACE (${iso}) FROM (${events(rows, 6)})) TO $1 (FORMAT json)`,
      file,
    );
    return { file, rows, bytes: statSync(file).size };
  },
  contenders: {
    Lakewright: ({ file }, table) =>
      lakewright('import', table, file, '--create', 'delta', '--yes'),
    'delta-rs': ({ file }, table) =>
      python(
        'import sys, deltalake, pyarrow.json; deltalake.write_deltalake(sys.argv[1], pyarrow.json.open_json(sys.argv[2]))',
        table,
        file,
      ),
  },
  check: ({ rows }, table) => checkRows(table, rows),
};

/** A Delta table of the input's files, which compaction never changes. */
function linkedTable({ folder, names }, table) {
  mkdirSync(table);
  for (const name of names) linkSync(join(folder, name), join(table, name));
  output(lakewright('convert', table, '--to', 'delta', '--yes'));
  return table;
}

const compact = {
  name: 'compact',
  title: 'Compact a Delta table of small files into files of 128 MiB',
  memoryLimit: GIGABYTE,
  async prepare(parent, bytes) {
    const [folder, rows] = [join(parent, 'small'), Math.ceil(bytes / 270)];
    const options = 'FORMAT parquet, ROW_GROUP_SIZE 16384, ROW_GROUPS_PER_FILE 1';
    await duckdb(`COPY (${events(rows, 16)}) TO $1 (${options})`, folder);
    const names = readdirSync(folder);
    const sizes = names.map((name) => statSync(join(folder, name)).size);
    return {
      folder,
      names,
      rows,
      bytes: sizes.reduce((total, size) => total + size),
      files: names.length,
    };
  },
  contenders: {
    Lakewright: (input, table) => lakewright('optimize', linkedTable(input, table), '--yes'),
    'delta-rs': (input, table) =>
      python(
        'import sys, deltalake; deltalake.DeltaTable(sys.argv[1]).optimize.compact(target_size=2**27)',
        linkedTable(input, table),
      ),
  },
  check({ rows, files }, table) {
    checkRows(table, rows);
    assert.ok(JSON.parse(output(lakewright('info', table, '--json'))).files < files);
  },
};

const sort = {
  ...compact,
  name: 'sort',
  title: 'Compact the same table, sorted by a column in random order',
  contenders: {
    Lakewright: (input, table) =>
      lakewright('optimize', linkedTable(input, table), '--sort-by', 'customer', '--yes'),
  },
};

export const cases = [importJsonLines, compact, sort];

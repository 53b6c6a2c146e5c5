import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { duckdb, GIGABYTE, planAndApply, query } from '../tools.mjs';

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

/** Plans and applies a change to a table in the scratch folder, which starts as the input's. */
function change(intentOf) {
  return async ({ service, input, scratch, timed }) => {
    const address = { table: join(scratch, 'table') };
    if (input.table) cpSync(input.table, address.table, { recursive: true });
    await timed(() => planAndApply(service, address, intentOf(input)));
    const [answer] = await query(service, address, 'SELECT count(*), sum(id) FROM t');
    assert.deepEqual(answer.map(Number), [input.rows, (input.rows * (input.rows - 1)) / 2]);
    return answer;
  };
}

const slow = { unit: 'MB', size: 2000, runs: 1, growth: false, byName: true };

const ISO = `strftime("at", '%Y-%m-%dT%H:%M:%S.%gZ') AS "at"`;

function importOf(name, format) {
  return {
    name,
    title: `Import ${format} into a new Delta table, inferring its schema`,
    within: 1.5,
    memoryLimit: GIGABYTE,
    ours: change(({ file }) => ({ kind: 'create', format: 'delta', source: { files: [file] } })),
    peer: { name: 'delta-rs', python: `writes.import_${name}` },
  };
}

const importing = {
  ...slow,
  name: 'import',
  async prepare(folder, megabytes) {
    const [file, rows] = [join(folder, 'events.jsonl'), Math.ceil((megabytes * 1e6) / 265)];
    await duckdb(
      `COPY (SELECT * REPLACE (${ISO}) FROM (${events(rows, 6)})) TO $1 (FORMAT json)`,
      file,
    );
    return { file, rows };
  },
  works: [importOf('jsonl', 'JSON Lines')],
};

const importingCsv = {
  ...slow,
  name: 'import-csv',
  async prepare(folder, megabytes) {
    const [file, rows] = [join(folder, 'events.csv'), Math.ceil((megabytes * 1e6) / 169)];
    const flat = `* EXCLUDE (device, tags) REPLACE (${ISO}), device.*, array_to_string(tags, ',') AS tags`;
    await duckdb(`COPY (SELECT ${flat} FROM (${events(rows, 6)})) TO $1 (FORMAT csv)`, file);
    return { file, rows };
  },
  works: [importOf('csv', 'CSV')],
};

const compacting = {
  ...slow,
  name: 'compact',
  async prepare(folder, megabytes, { service }) {
    const [table, rows] = [join(folder, 'table'), Math.ceil((megabytes * 1e6) / 270)];
    const options = 'FORMAT parquet, ROW_GROUP_SIZE 16384, ROW_GROUPS_PER_FILE 1';
    await duckdb(`COPY (${events(rows, 16)}) TO $1 (${options})`, table);
    await planAndApply(service, { table }, { kind: 'convert', format: 'delta' });
    return { table, rows };
  },
  works: [
    {
      name: 'plain',
      title: 'Compact small Delta files into files of 128 MiB',
      memoryLimit: GIGABYTE,
      ours: change(() => ({ kind: 'optimize' })),
      peer: { name: 'delta-rs', python: 'writes.compact' },
    },
    {
      name: 'sorted',
      title: 'The same, sorted by a column in random order',
      memoryLimit: GIGABYTE,
      ours: change(() => ({ kind: 'optimize', sortBy: ['customer'] })),
    },
  ],
};

export default [importing, importingCsv, compacting];

// Delta tables of any size: commits worded as Spark words them, and checkpoints written by delta-rs.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { root } from '../../setup/shell.mjs';

const PYTHON = join(root, '.tools/interop/venv/bin/python');
const HINT = '_delta_log/_last_checkpoint';
const START = Date.UTC(2025, 0, 1);
const [MINUTE, DAY] = [60_000, 86_400_000];
/** Below the limits of ext4 and APFS. */
const LINKS_PER_FILE = 30_000;
const REGIONS = ['eu', 'us', 'uk', 'jp'];
const FILES_PER_PART = 1_000_000;
export const ROWS_PER_FILE = 100;

const COLUMNS = {
  id: 'long',
  at: 'timestamp',
  customer: 'string',
  amount: 'double',
  quantity: 'integer',
  day: 'date',
  region: 'string',
};
/** The types of a checkpoint's other columns. */
const DEFINITION = {
  protocol: { minReaderVersion: 'INTEGER', minWriterVersion: 'INTEGER' },
  metaData: {
    id: 'VARCHAR',
    format: { provider: 'VARCHAR', options: 'MAP(VARCHAR, VARCHAR)' },
    schemaString: 'VARCHAR',
    partitionColumns: 'VARCHAR[]',
    configuration: 'MAP(VARCHAR, VARCHAR)',
    createdTime: 'BIGINT',
  },
};
const ROWS = `
  SELECT id, TIMESTAMPTZ '2025-01-01 00:00:00Z' + to_seconds(id) AS "at", 'c-' || id AS customer,
    id / 4 AS amount, (id % 9)::INTEGER AS quantity
  FROM range(${ROWS_PER_FILE}) AS numbers(id)`;

export const timeOf = (version) => START + version * MINUTE;
export const dayOf = (days) => new Date(START + days * DAY).toISOString().slice(0, 10);
const padded = (number, width) => String(number).padStart(width, '0');

function firstActions() {
  const fields = Object.entries(COLUMNS).map(([name, type]) => ({
    name,
    type,
    nullable: true,
    metadata: {},
  }));
  const metaData = {
    id: '5f0c3b9e-7a41-4d2c-9b68-1e2d3c4b5a69',
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify({ type: 'struct', fields }),
    partitionColumns: ['day', 'region'],
    configuration: {},
    createdTime: START,
  };
  return [{ protocol: { minReaderVersion: 1, minWriterVersion: 2 } }, { metaData }];
}

/** The same in every run. Ids and times rise from file to file, and the other bounds are random. */
function addOf(index, filesPerDay, size) {
  const hash = createHash('md5').update(String(index)).digest('hex');
  const random = (at) => parseInt(hash.slice(at, at + 4), 16);
  const uuid = hash.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const [day, region] = [dayOf(Math.floor(index / filesPerDay)), REGIONS[index % REGIONS.length]];
  const time = START + Math.floor((index * DAY) / filesPerDay);
  const bounds = (side) => ({
    id: index * ROWS_PER_FILE + side * (ROWS_PER_FILE - 1),
    at: new Date(time + side * random(0)).toISOString(),
    customer: `c-${side * 5 + (random(4) % 5)}${padded(random(8 + side), 5)}`,
    amount: (side * 70_000 + random(12 + side)) / 100,
    quantity: side * 8 + (random(16) % 3),
  });
  return {
    path: `day=${day}/region=${region}/part-${padded(index % 200, 5)}-${uuid}.c000.snappy.parquet`,
    partitionValues: { day, region },
    size,
    modificationTime: time,
    dataChange: true,
    stats: JSON.stringify({
      numRecords: ROWS_PER_FILE,
      minValues: bounds(0),
      maxValues: bounds(1),
      nullCount: { id: 0, at: 0, customer: random(20) % 4, amount: 0, quantity: 0 },
    }),
  };
}

/** `addOf` in SQL, for the files from `first` to before `end`. */
function addsSql(first, end, filesPerDay, size) {
  const random = (at) => `('0x' || substr(hash, ${at + 1}, 4))::INTEGER`;
  const bounds = (side) => `'{"id":' || (index * ${ROWS_PER_FILE} + ${side * (ROWS_PER_FILE - 1)})
    || ',"at":"' || strftime(epoch_ms(time + ${side} * ${random(0)}), '%Y-%m-%dT%H:%M:%S.%gZ')
    || '","customer":"c-' || (${side * 5} + ${random(4)} % 5) || printf('%05d', ${random(8 + side)})
    || '","amount":' || (${side * 70_000} + ${random(12 + side)}) / 100
    || ',"quantity":' || (${side * 8} + ${random(16)} % 3) || '}'`;
  return `
    SELECT {
      path: printf('day=%s/region=%s/part-%05d-%s.c000.snappy.parquet', day, region, index % 200, hash::UUID::VARCHAR),
      partitionValues: MAP { 'day': day, 'region': region },
      size: ${size}::BIGINT, modificationTime: time, dataChange: true,
      stats: '{"numRecords":${ROWS_PER_FILE},"minValues":' || ${bounds(0)} || ',"maxValues":' || ${bounds(1)}
        || ',"nullCount":{"id":0,"at":0,"customer":' || ${random(20)} % 4 || ',"amount":0,"quantity":0}}'
    } AS "add"
    FROM (
      SELECT index, md5(index::VARCHAR) AS hash, ${START} + index * ${DAY} // ${filesPerDay} AS time,
        epoch_ms(time)::DATE::VARCHAR AS day, ['${REGIONS.join("', '")}'][index % ${REGIONS.length} + 1] AS region
      FROM range(${first}, ${end}) AS numbers(index))`;
}

async function runSql(sql, values) {
  const database = await DuckDBInstance.create();
  await (await database.connect()).run(sql, values);
  database.closeSync();
}

/**
 * Writes a table commit by commit, a minute apart. Every data file is a hard link to the same rows,
 * which are not those that its statistics describe: these tables are for work on the log.
 */
export class TableWriter {
  version = -1;
  files = 0;
  #links = 0;
  #folders = new Set();

  constructor(table, filesPerDay) {
    Object.assign(this, { table, filesPerDay, seed: `${table}.rows` });
  }

  static async create(table, filesPerDay) {
    const writer = new TableWriter(table, filesPerDay);
    mkdirSync(join(table, '_delta_log'), { recursive: true });
    await runSql(`COPY (${ROWS}) TO $1 (FORMAT parquet)`, [writer.seed]);
    writer.size = statSync(writer.seed).size;
    writer.#commit({ operation: 'CREATE TABLE', operationParameters: {} }, firstActions());
    return writer;
  }

  append(count) {
    const operationMetrics = {
      numFiles: String(count),
      numOutputRows: String(count * ROWS_PER_FILE),
      numOutputBytes: String(count * this.size),
    };
    const operationParameters = { mode: 'Append', partitionBy: '["day","region"]' };
    this.#commit(
      { operation: 'WRITE', operationParameters, isBlindAppend: true, operationMetrics },
      this.#newFiles(count),
    );
  }

  /** Rewrites the files numbered from `first`, each into a new one. */
  update(first, count) {
    const deletionTimestamp = timeOf(this.version + 1);
    const removes = Array.from({ length: count }, (_, index) => {
      const { path, partitionValues, size } = addOf(first + index, this.filesPerDay, this.size);
      return {
        remove: {
          path,
          deletionTimestamp,
          dataChange: true,
          extendedFileMetadata: true,
          partitionValues,
          size,
        },
      };
    });
    const operationMetrics = {
      numRemovedFiles: String(count),
      numAddedFiles: String(count),
      numUpdatedRows: String(count),
      numCopiedRows: String(count * (ROWS_PER_FILE - 1)),
    };
    const operationParameters = { predicate: '["(quantity#12 = 0)"]' };
    this.#commit(
      { operation: 'UPDATE', operationParameters, isBlindAppend: false, operationMetrics },
      [...removes, ...this.#newFiles(count)],
    );
  }

  checkpoint(table = this.table) {
    const code = 'import sys, deltalake; deltalake.DeltaTable(sys.argv[1]).create_checkpoint()';
    execFileSync(PYTHON, ['-c', code, table], { stdio: 'inherit' });
  }

  /** delta-rs takes minutes over a long log, so it is given the reconciled actions as one commit. */
  firstCheckpoint() {
    const byFile = new Map();
    for (let version = 1; version <= this.version; version++) {
      const [, ...lines] = readFileSync(this.#commitPath(version), 'utf8').trim().split('\n');
      for (const line of lines) byFile.set(/"path":"[^"]*"/.exec(line)[0], line);
    }
    const [twin, name] = [
      `${this.table}.twin`,
      (version, end) => `_delta_log/${padded(version, 20)}.${end}`,
    ];
    mkdirSync(join(twin, '_delta_log'), { recursive: true });
    copyFileSync(this.#commitPath(0), join(twin, name(0, 'json')));
    writeFileSync(join(twin, name(1, 'json')), [...byFile.values()].join('\n'));
    this.checkpoint(twin);
    renameSync(
      join(twin, name(1, 'checkpoint.parquet')),
      join(this.table, name(this.version, 'checkpoint.parquet')),
    );
    const hint = JSON.parse(readFileSync(join(twin, HINT), 'utf8'));
    writeFileSync(join(this.table, HINT), JSON.stringify({ ...hint, version: this.version }));
    rmSync(twin, { recursive: true });
  }

  /** A checkpoint of every file so far, in as many parts as Spark's `partSize` of a million gives. */
  async checkpointInParts() {
    const parts = Math.ceil(this.files / FILES_PER_PART);
    const definition = `SELECT unnest(from_json(line, '${JSON.stringify(DEFINITION)}'))
      FROM unnest($2::JSON::JSON[]) AS lines(line)`;
    const actions = JSON.stringify(firstActions());
    for (let part = 0; part < parts; part++) {
      const [first, end] = [part * FILES_PER_PART, (part + 1) * FILES_PER_PART];
      const adds = addsSql(first, Math.min(end, this.files), this.filesPerDay, this.size);
      const ofParts = parts > 1 ? `.${padded(part + 1, 10)}.${padded(parts, 10)}` : '';
      await runSql(`COPY (${adds} UNION ALL BY NAME ${definition}) TO $1 (FORMAT parquet)`, [
        this.#commitPath(this.version).replace(/json$/, `checkpoint${ofParts}.parquet`),
        part === 0 ? actions : '[]',
      ]);
    }
    const hint = { version: this.version, size: this.files + 2, ...(parts > 1 && { parts }) };
    writeFileSync(join(this.table, HINT), JSON.stringify(hint));
  }

  /** Deletes the commits before a version, as log retention does. */
  cleanUp(before) {
    for (let version = 0; version < before; version++) rmSync(this.#commitPath(version));
  }

  #commitPath(version) {
    return join(this.table, '_delta_log', `${padded(version, 20)}.json`);
  }

  #newFiles(count) {
    return Array.from({ length: count }, () => {
      const add = addOf(this.files++, this.filesPerDay, this.size);
      const location = join(this.table, add.path);
      if (!this.#folders.has(dirname(location))) mkdirSync(dirname(location), { recursive: true });
      this.#folders.add(dirname(location));
      if (this.#links++ % LINKS_PER_FILE > 0) linkSync(this.original, location);
      else copyFileSync(this.seed, (this.original = location));
      return { add };
    });
  }

  #commit(info, actions) {
    const time = timeOf(++this.version);
    const commitInfo = {
      timestamp: time,
      ...info,
      readVersion: this.version > 0 ? this.version - 1 : undefined,
      isolationLevel: 'Serializable',
      engineInfo: 'Apache-Spark/4.0.0 Delta-Lake/4.0.0',
      txnId: `00000000-0000-4000-8000-${padded(this.version, 12)}`,
    };
    const lines = [{ commitInfo }, ...actions].map((action) => `${JSON.stringify(action)}\n`);
    writeFileSync(this.#commitPath(this.version), lines.join(''));
    utimesSync(this.#commitPath(this.version), time / 1000, time / 1000);
  }
}

/**
 * A table with this many commits of a file each, in `folder/orders`. Every tenth rewrites a file.
 * `checkpointed` gives it the five newest checkpoints of a writer that makes one every hundred.
 */
export async function longLogTable(folder, commits, { checkpointed = true } = {}) {
  const writer = await TableWriter.create(join(folder, 'orders'), 1440);
  while (writer.version < commits - 1) {
    if (writer.version % 10 === 6) writer.update(writer.files - 3, 1);
    else writer.append(1);
    if (!checkpointed || writer.version % 100 !== 90 || writer.version < commits - 500) continue;
    if (writer.version < commits - 400) writer.firstCheckpoint();
    else writer.checkpoint();
  }
  return writer.table;
}

/**
 * A table of this many files in `folder/orders`, over 250 days. Its checkpoint is at version 200,
 * the log holds 60 commits up to that, and after it come four appends and an update of 200 files each.
 */
export async function manyFilesTable(folder, files) {
  const writer = await TableWriter.create(join(folder, 'orders'), files / 250);
  const recent = Math.min(200, Math.floor(files / 100));
  const old = files - 64 * recent;
  for (let commit = 1; commit <= 140; commit++)
    writer.append(Math.floor((old * commit) / 140) - writer.files);
  while (writer.version < 200) writer.append(recent);
  writer.checkpoint();
  writer.cleanUp(141);
  for (const step of ['append', 'append', 'update', 'append', 'append']) {
    if (step === 'append') writer.append(recent);
    else writer.update(Math.floor(files / 2), recent);
  }
  return writer.table;
}

/**
 * Like `manyFilesTable`, for more files than are worth making. DuckDB writes the checkpoint, at
 * version 1. Only the files that commits name exist, which are all that a restore's plan looks for.
 */
export async function hugeTable(folder, files) {
  const writer = await TableWriter.create(join(folder, 'orders'), files / 250);
  const recent = Math.min(200, Math.floor(files / 100));
  const old = files - 5 * recent;
  writer.files = old;
  writer.append(recent);
  await writer.checkpointInParts();
  writer.cleanUp(1);
  for (const step of ['append', 'append', 'update', 'append', 'append']) {
    if (step === 'append') writer.append(recent);
    else writer.update(old, recent);
  }
  return writer.table;
}

import { DuckDBInstance } from '@duckdb/node-api';
import { randomUUID } from 'node:crypto';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './cli';

/** Delta tables written without the engine, so that a front end is tested against known contents. */

export const BIG_ID = '9007199254740993';

export const commitFile = (table: string, version: number) =>
  join(table, '_delta_log', `${String(version).padStart(20, '0')}.json`);

function commit(
  table: string,
  version: number,
  operation: string,
  mode: string,
  actions: object[],
) {
  const commitInfo = { timestamp: Date.now(), operation, operationParameters: { mode } };
  const lines = [{ commitInfo }, ...actions].map((action) => `${JSON.stringify(action)}\n`);
  writeFileSync(commitFile(table, version), lines.join(''));
}

function create(table: string, types: Record<string, string>) {
  mkdirSync(join(table, '_delta_log'), { recursive: true });
  const fields = Object.entries(types).map(([name, type]) => ({
    name,
    type,
    nullable: true,
    metadata: {},
  }));
  const metaData = {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify({ type: 'struct', fields }),
    partitionColumns: [],
    configuration: {},
  };
  const protocol = { minReaderVersion: 1, minWriterVersion: 2 };
  commit(table, 0, 'CREATE TABLE', 'ErrorIfExists', [{ protocol }, { metaData }]);
}

async function dataFile(table: string, path: string, query: string) {
  const database = await DuckDBInstance.create();
  const connection = await database.connect();
  await connection.run(`copy (${query}) to '${join(table, path)}'`);
  const result = await connection.runAndReadAll(
    `select count(*), min(id), max(id) from (${query})`,
  );
  const [[rows, min, max]] = result.getRows();
  connection.closeSync();
  database.closeSync();
  const stats = `{"numRecords":${rows},"minValues":{"id":${min}},"maxValues":{"id":${max}}}`;
  const { size } = statSync(join(table, path));
  return { path, size, stats, partitionValues: {}, modificationTime: 0, dataChange: true };
}

/** Versions 1 and 2 append. Version 3 overwrites: one row changes, one stays, one goes, one comes. */
export async function ordersTable(table = join(scratchFolder(), 'orders')) {
  create(table, { id: 'long', amount: 'decimal(38,2)', note: 'string' });
  const file = (name: string, values: string) =>
    dataFile(
      table,
      `${name}.parquet`,
      `select a::bigint id, b::decimal(38,2) amount, c note from (values ${values}) v(a, b, c)`,
    );
  const first = await file('first', `(1, '10.50', 'first'), (2, '7', null)`);
  const second = await file('second', `(${BIG_ID}, '12345678901234567890123.45', '=1+1\x1b[2J\n')`);
  const third = await file('third', `(1, '0', 'first'), (2, '7', null), (4, '0', 'new')`);
  commit(table, 1, 'WRITE', 'Append', [{ add: first }]);
  commit(table, 2, 'WRITE', 'Append', [{ add: second }]);
  const removes = [first, second].map(({ path, size }) => ({
    remove: { path, size, dataChange: true },
  }));
  commit(table, 3, 'WRITE', 'Overwrite', [...removes, { add: third }]);
  return table;
}

/** Version 1 appends the ids from 0 up. */
export async function longTable(rows: number) {
  const table = join(scratchFolder(), 'long');
  create(table, { id: 'long' });
  const add = await dataFile(table, 'ids.parquet', `select range id from range(${rows})`);
  commit(table, 1, 'WRITE', 'Append', [{ add }]);
  return table;
}

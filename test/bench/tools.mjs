import { join } from 'node:path';
import { root } from '../setup/shell.mjs';

export const PYTHON = join(root, '.tools/interop/venv/bin/python');
export const GIGABYTE = 1e9;

/** Runs one statement on a database of its own, and gives its rows. */
export async function duckdb(sql, ...values) {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const database = await DuckDBInstance.create();
  try {
    return (await (await database.connect()).runAndReadAll(sql, values)).getRowsJson();
  } finally {
    database.closeSync();
  }
}

/** A peer's query, with every value as text. Like ours, its time includes opening a database. */
export async function bare(sql) {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const connection = await (await DuckDBInstance.create()).connect();
  return (await connection.runAndReadAll(sql)).getRows().map((row) => row.map(String));
}

export const parquet = (table, names) =>
  `read_parquet([${names.map((name) => `'${join(table, name).replaceAll("'", "''")}'`)}], hive_partitioning = true)`;

export async function cells({ arrow }) {
  const table = (await import('apache-arrow')).tableFromIPC(arrow);
  return table.toArray().map((row) => row.toArray());
}

/** Loads a test fixture, given its path in the project. */
export async function importTypeScript(path) {
  const { runnerImport } = await import('vite');
  return (await runnerImport(join(root, path))).module;
}

/** A query's whole result, with every value as text. */
export async function query(service, address, sql) {
  const rows = [];
  await service.queryAll({ address, sql }, (_, batch) => void rows.push(...batch));
  return rows;
}

/** What the command line does with `--yes`. */
export async function planAndApply(service, address, intent) {
  const { result } = await service.planAndApply({ address, intent }, () => undefined);
  if (result.outcome !== 'committed') throw new Error(`Not committed: ${result.message}`);
}

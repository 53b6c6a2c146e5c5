import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { root } from '../setup/shell.mjs';

const PYTHON = join(root, '.tools/interop/venv/bin/python');
const CLI = join(root, process.env.LAKEWRIGHT_OUT ?? 'out', 'main/cli.js');

/** Command lines, for `output` or `measure`. */
export const lakewright = (...args) => [process.execPath, CLI, ...args];
export const python = (code, ...args) => [PYTHON, '-c', code, ...args];

export function output([program, ...args]) {
  return execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

/** Runs it in a fresh process. The operating system keeps the figures, native memory included. */
export function measure(command) {
  return JSON.parse(output([PYTHON, join(import.meta.dirname, 'measure.py'), ...command]));
}

export async function duckdb(sql, ...values) {
  const database = await DuckDBInstance.create();
  try {
    await (await database.connect()).run(sql, values);
  } finally {
    database.closeSync();
  }
}

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'vite';
import { afterAll, beforeAll } from 'vitest';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { createTable } from '../engine/iceberg/tables';
import { deltaTable, tableAt, tempFolder } from './lake';

const root = resolve(import.meta.dirname, '../..');

/** Gives the ids that the process acknowledged, and the signal that ended it, if one did. */
export function runWriter(command, args) {
  return new Promise((done, fail) =>
    execFile(command, args, (error, stdout) => {
      const acknowledged = stdout.split('\n').filter(Boolean).map(Number);
      if (error && !error.signal) fail(error);
      else done({ acknowledged, signal: error?.signal ?? null });
    }),
  );
}

/** Builds `writer-main.ts` for a test file, under `out` so that it finds the packages. */
export function ourWriter() {
  let outDir;
  beforeAll(async () => {
    mkdirSync(join(root, 'out'), { recursive: true });
    outDir = mkdtempSync(join(root, 'out', 'writer-'));
    const rollupOptions = { output: { format: 'cjs', entryFileNames: 'writer.cjs' } };
    const ssr = join(import.meta.dirname, 'writer-main.ts');
    await build({
      root,
      configFile: false,
      logLevel: 'error',
      build: { ssr, outDir, rollupOptions },
    });
  });
  afterAll(() => rmSync(outDir, { recursive: true }));
  return (job) => runWriter(process.execPath, [join(outDir, 'writer.cjs'), JSON.stringify(job)]);
}

async function icebergTable(definition, address) {
  const { table, context } = await createTable(
    { partitioning: ['region'], ...definition },
    address,
  );
  return { ...tableAt(table.address), table, context };
}

/** Empty tables of (id, region), partitioned by region, for each way of committing. */
export const emptyTables = {
  Delta: (definition = {}) => deltaTable(definition),
  Iceberg: (definition = {}) => icebergTable(definition, join(tempFolder(), 'orders')),
  'Iceberg in SQLite': (definition = {}) =>
    icebergTable(definition, {
      table: 'shop.orders',
      catalog: `sqlite:///${tempFolder()}/catalog.db`,
    }),
};

export { UNATTENDED as task };

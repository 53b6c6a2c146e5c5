import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { tableAt, tempFolder, testContext } from '../../support/lake';

export const FORMATS = ['delta', 'iceberg'] as const;

export function saved(path: string, content: string | Uint8Array) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export const jsonLines = (rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** Writes the result of each query to the Parquet file that is its key. */
export async function parquetFiles(folder: string, queries: Record<string, string>, options = '') {
  await testContext().database.withSession(UNATTENDED, async (session) => {
    for (const [name, sql] of Object.entries(queries))
      await session.run(`COPY (${sql}) TO $1 (FORMAT parquet${options})`, [
        saved(join(folder, name), ''),
      ]);
  });
  return Object.keys(queries).map((name) => join(folder, name));
}

/** A place for a table, and a way to make files to import into it. */
export function site() {
  const folder = tempFolder();
  const path = join(folder, 'table');
  const table = tableAt({ table: path });
  return {
    ...table,
    folder,
    path,
    source: (name: string, content: string | Uint8Array, options = {}) => ({
      files: [saved(join(folder, name), content)],
      ...options,
    }),
    columns: async () =>
      (await table.call('table.info')).columns.map(({ name, type }) => `${name} ${type}`),
  };
}

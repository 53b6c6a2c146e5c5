import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

export function commitPath(table: string, version: number) {
  return join(table, '_delta_log', `${String(version).padStart(20, '0')}.json`);
}

async function writeParquet(path: string, select: string) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const { rowsChanged } = await connection.run(
    `COPY (${select}) TO '${path.replaceAll("'", "''")}' (FORMAT parquet)`,
  );
  connection.closeSync();
  instance.closeSync();
  return rowsChanged;
}

/** A Delta table written by hand, as another engine in another process would write it. */
export function foreignTable(path: string, columns: Record<string, unknown>, configuration = {}) {
  let version = 0;
  const commit = (operation: string, ...actions: object[]) => {
    const commitInfo = { timestamp: Date.now(), operation, engineInfo: 'another-engine' };
    const lines = [{ commitInfo }, ...actions].map((action) => `${JSON.stringify(action)}\n`);
    // A reader must never see half a commit.
    writeFileSync(join(path, 'draft'), lines.join(''));
    renameSync(join(path, 'draft'), commitPath(path, version++));
  };
  const fields = Object.entries(columns).map(([name, type]) => ({
    name,
    type,
    nullable: true,
    metadata: {},
  }));
  mkdirSync(join(path, '_delta_log'), { recursive: true });
  commit(
    'CREATE TABLE',
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    {
      metaData: {
        id: randomUUID(),
        format: { provider: 'parquet', options: {} },
        schemaString: JSON.stringify({ type: 'struct', fields }),
        partitionColumns: [],
        configuration,
      },
    },
  );
  return {
    path,
    commit,
    /** Commits the rows of a DuckDB query as one file. */
    async append(select: string, operation = 'WRITE') {
      const name = `part-${version}.parquet`;
      const numRecords = await writeParquet(join(path, name), select);
      const { size } = statSync(join(path, name));
      const stats = JSON.stringify({ numRecords });
      commit(operation, {
        add: {
          path: name,
          size,
          stats,
          partitionValues: {},
          modificationTime: 0,
          dataChange: true,
        },
      });
    },
  };
}

/** Version 1 holds id 1, version 2 adds id 2, and so on. */
export async function countingTable(path: string, versions: number) {
  const table = foreignTable(path, { id: 'long' });
  for (let id = 1; id <= versions; id++) await table.append(`SELECT ${id}::BIGINT AS id`);
  return table;
}

import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { Database } from '../../../src-main/engine/duckdb/database';
import { parseDdl } from '../../../src-main/engine/expression';
import { jsonTypeName } from '../../../src-main/engine/model/schema';
import { scanEncoder } from '../../../src-main/engine/scan/cells';
import { inferSchema, loadSource } from '../../../src-main/engine/sources';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { saved } from './files';

/** A folder and a database for all the tests of one file. */
export function sourceReader() {
  const folder = mkdtempSync(join(tmpdir(), 'lakewright-sources-'));
  const context = {
    storage: new LocalStorage(),
    database: new Database(),
    now: Date.now,
    newId: randomUUID,
  };
  afterAll(async () => {
    await context.database.close();
    rmSync(folder, { recursive: true });
  });

  /** Reads content as a table with the columns `ddl` would, or as a new table would. */
  async function read(
    content,
    { name = 'rows.csv', ddl = '', readsOnce = false, ...options } = {},
  ) {
    const source = { files: [saved(join(folder, randomUUID(), name), content)], ...options };
    const inferred = ddl
      ? { schema: parseDdl(ddl), doubts: [] }
      : await inferSchema(context, source, [], UNATTENDED);
    const { schema } = inferred;
    const loaded = await loadSource(context, source, schema, UNATTENDED, {
      known: ddl ? schema : [],
      readsOnce,
    });
    const rows = await context.database.withSession(UNATTENDED, async (session) =>
      session.rows(await loaded.sql(session)),
    );
    return {
      types: schema.map(({ name, type }) => `${name} ${jsonTypeName(type)}`),
      rows: rows.map(scanEncoder(schema)),
      said: [...inferred.doubts.map(({ risk }) => risk), ...loaded.notes]
        .map(({ message }) => message)
        .join(' '),
    };
  }

  return { folder, context, read };
}

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createDeltaFormat } from '../../src-main/engine/delta';
import { createIcebergFormat } from '../../src-main/engine/iceberg';
import { CatalogRegistry } from '../../src-main/engine/iceberg/catalogs';
import { createEmptyTable } from '../../src-main/engine/operations/empty-table';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { Stores } from '../../src-main/service/stores';
import { startFolderStore } from './folder-store';
import {
  deltaTable,
  ID_AND_REGION,
  idRows,
  tableAt,
  tempFolder,
  testContext,
  testService,
} from './lake';
import { writeRows } from './write';

/** Storage that reaches the buckets through `env`, and may write to them. */
export function bucketStorage(env, ...buckets) {
  const stores = new Stores({ env });
  onTestFinished(() => stores.close());
  for (const bucket of buckets) stores.connections.admit(bucket);
  stores.connections.allowAllWrites();
  return stores.storage;
}

/** The table at a URL, through a service that may write. */
export async function writableAt(env, url) {
  const table = tableAt({ table: url }, testService({ env }));
  await table.service.call('connection.confirmWriters', {});
  return table;
}

/** A new table of (id, region) at a URL. `append` gives the commit's outcome. */
export async function tableInBucket(env, url, formatName = 'delta', overrides = {}) {
  const context = testContext({ storage: bucketStorage(env, url), ...overrides });
  const format =
    formatName === 'delta'
      ? createDeltaFormat(context)
      : createIcebergFormat(context, new CatalogRegistry(context, { env: {}, confined: false }));
  const table = await createEmptyTable(
    format,
    { table: url },
    { schema: ID_AND_REGION },
    UNATTENDED,
  );
  return {
    ...(await writableAt(env, url)),
    table,
    storage: context.storage,
    append: (rows) => writeRows(context, table, { rows }, UNATTENDED),
  };
}

/** A folder store with the bucket `lake`, and the Delta table `orders` in it, which has the ids 1 and 2. */
export async function servedLake(root = tempFolder()) {
  mkdirSync(join(root, 'lake'));
  const local = await deltaTable({}, { path: join(root, 'lake/orders') });
  await local.append(idRows([1]));
  await local.append(idRows([2]));
  return { ...(await serveFolder(root)), root, local, address: { table: 's3://lake/orders' } };
}

export async function serveFolder(root) {
  const store = await startFolderStore(root);
  onTestFinished(store.stop);
  return store;
}

export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

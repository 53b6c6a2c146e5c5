import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envFor, useServers } from '../contracts/servers';
import { bucketStorage } from '../support/buckets';
import { tableAt, tempFolder, testService } from '../support/lake';
import { python } from './harness';

const servers = useServers();

test('PyIceberg commits before and after a restore, a delete and a repair in Cloud Storage', async () => {
  const gcs = await servers.gcs();
  const warehouse = await gcs.newBucket({ versioned: true });
  const settings = {
    uri: `sqlite:///${join(tempFolder(), 'catalog.db')}`,
    warehouse,
    'gcs.service.host': gcs.endpoint,
    // With a token, neither side looks for Google's default credentials.
    'gcs.oauth2.token': 'a-token-for-the-emulator',
    'gcs.oauth2.token-expires-at': String(Date.now() + 3_600_000),
  };
  const pyIceberg = (code) =>
    python(
      `
import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("lake", **settings)
table = lambda: catalog.load_table("shop.orders")
append = lambda *ids: table().append(pa.table({"id": list(ids)}))
ids = lambda: sorted(table().scan().to_arrow()["id"].to_pylist())
${code}`,
      { settings },
    );
  const good = await pyIceberg(`
catalog.create_namespace("shop")
catalog.create_table("shop.orders", pa.schema([("id", pa.int64())]))
append(1, 2, 3)
good = table().current_snapshot().snapshot_id
append(666)
str(good)`);

  const writable = async () => {
    const service = testService({ env: envFor(settings) });
    await service.call('connection.confirmWriters', {});
    return tableAt({ table: 'shop.orders', catalog: 'lake' }, service);
  };
  const table = await writable();
  expect(await table.ids()).toEqual([1, 2, 3, 666]);
  for (const intent of [
    { kind: 'restore', to: good },
    { kind: 'delete', where: 'id = 2' },
  ])
    expect(await table.apply(intent)).toMatchObject({ outcome: 'committed' });
  expect(await pyIceberg('append(4); ids()')).toEqual([1, 3, 4]);

  const storage = bucketStorage(gcs.env(), warehouse);
  const [dataFile, manifests] = await pyIceberg(
    '[next(iter(table().scan().plan_files())).file.file_path, table().current_snapshot().manifest_list]',
  );
  await storage.delete(dataFile);
  await storage.write(manifests, Buffer.from('torn'), 'replace');
  const repair = { kind: 'repair', accept: 'lossless' };
  expect(await (await writable()).apply(repair)).toMatchObject({ outcome: 'committed' });
  expect(await pyIceberg('append(5); ids()')).toEqual([1, 3, 4, 5]);
  expect(await table.ids()).toEqual([1, 3, 4, 5]);
});

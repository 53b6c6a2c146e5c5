import { expect, test } from 'vitest';
import { FORMATS, parquetFiles } from '../engine/import/files';
import { bucketStorage, writableAt } from '../support/buckets';
import { tableAt, tempFolder, testService } from '../support/lake';
import { useServers } from './servers';

const servers = useServers();

test.each(FORMATS)('%s tables are created and converted in a bucket', async (format) => {
  const server = await servers.minio();
  const [root, env] = [await server.newBucket(), server.env()];
  const storage = bucketStorage(env, root);
  // Large enough that only its end is fetched for the footer.
  const [localFile] = await parquetFiles(tempFolder(), {
    'a.parquet': 'SELECT range AS id, md5(range::VARCHAR) AS text FROM range(30000)',
  });
  const file = `${root}/hive/region=eu/a.parquet`;
  await storage.write(file, { localFile }, 'create-if-absent');

  const readOnly = tableAt({ table: `${root}/hive` }, testService({ env }));
  const plan = await readOnly.plan({ kind: 'convert', format });
  await expect(readOnly.call('plan.apply', { plan })).rejects.toThrow(/read-only|writers/);
  const converted = await writableAt(env, `${root}/hive`);
  await converted.call('plan.apply', { plan });
  expect(await converted.ids({ where: "region = 'eu' AND id > 29997" })).toEqual([29998, 29999]);

  const created = await writableAt(env, `${root}/copy`);
  await created.apply({ kind: 'create', format, source: { files: [file] } });
  expect(await created.ids({ where: 'id > 29998' })).toEqual([29999]);
});

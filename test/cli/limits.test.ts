import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { addresses, filled } from '../engine/iceberg/damaged-tables';
import { saved } from '../engine/import/files';
import { avroFile, avroLong, avroParts } from '../fuzz/avro';
import { deflateBomb, gzipBomb, vectorFile, zstandardBomb } from '../support/bombs';
import { refusal, scratchFolder } from '../support/cli';
import { filledDelta } from '../support/damage';
import { actionsOf, features, remove } from '../support/delta-log';

const GIB = 2 ** 30;
/** The kernel's limit counts buffers and DuckDB too, which a limit on the heap would not. */
const wrapper = ['sh', '-c', `ulimit -d ${GIB / 1024} && exec "$@"`, 'sh'];
const capped = (...args: string[]) => refusal(args, { wrapper });

test('the worst Delta logs are refused within 1 GiB', async () => {
  const table = await filledDelta();
  const commit = table.commitPath(5);
  writeFileSync(commit, `{"commitInfo":${'['.repeat(50_000_000)}`);
  expect(await capped('info', table.path)).toContain('5.json is nested more than 500 deep');

  writeFileSync(commit, '{"commitInfo":{"note":"');
  truncateSync(commit, 1.5 * GIB);
  expect(await capped('info', table.path)).toContain('5.json has a line longer than 64 MiB');
  expect(await capped('doctor', table.path)).toContain('5.json has a line longer than 64 MiB');

  const [add] = actionsOf(table, 4, 'add');
  const deletionVector = vectorFile(join(table.path, 'vector.bin'), 2 ** 32);
  const marked = { ...add, stats: `{"numRecords":${2 ** 33}}`, deletionVector };
  table.commit(5, features(['deletionVectors']), { add: marked }, remove(add));
  expect(await capped('export', table.path, '--format', 'csv')).toContain('100,000,000 rows');
});

test('the worst Iceberg files are refused within 1 GiB', async () => {
  const { folder, list, metadata } = await filled(addresses.hadoop());
  const { header } = avroParts(readFileSync(list));
  const refusedList = (changes, count, block) => {
    writeFileSync(list, avroFile({ ...header, ...changes }, count, block));
    return capped('files', folder);
  };
  const unpacked = 'holds more than 256 MiB once decompressed';
  expect(await refusedList({}, 1, deflateBomb(4 * GIB))).toContain(unpacked);
  const zstandard = { 'avro.codec': 'zstandard' };
  expect(await refusedList(zstandard, 1, zstandardBomb(4 * GIB))).toContain(unpacked);

  const fields = [{ name: 'a', type: { type: 'array', items: 'null' } }];
  const schema = JSON.stringify({ type: 'record', name: 'r', fields });
  const weightless = { 'avro.codec': 'null', 'avro.schema': schema };
  const endless = Buffer.concat([avroLong(2 ** 50), avroLong(0)]);
  expect(await refusedList(weightless, 1, endless)).toContain(list);

  writeFileSync(metadata, gzipBomb(4 * GIB));
  expect(await capped('info', folder)).toContain(`${metadata} ${unpacked}`);
  writeFileSync(metadata, Buffer.concat([gzipSync('['), gzipBomb(GIB / 8, '{}, ')]));
  expect(await capped('info', folder)).toContain('more than 10,000,000 values');
});

test('an endless line in a source is refused within 1 GiB', async () => {
  const folder = scratchFolder();
  const source = saved(join(folder, 'rows.csv.gz'), gzipBomb(4 * GIB, 'x'));
  const message = await capped('import', join(folder, 'table'), source, '--create', 'delta');
  expect(message).toContain('longer than 64 MiB');
});

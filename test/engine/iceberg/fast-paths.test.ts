import fc from 'fast-check';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonNumber, parseVerbatim, stringifyJson } from '../../../src-main/engine/codecs/json';
import { readContainer } from '../../../src-main/engine/iceberg/avro/container';
import { Skimmer } from '../../../src-main/engine/iceberg/history/skim';
import { codecFor } from '../../../src-main/engine/iceberg/manifests/layout';
import { FileIndex } from '../../../src-main/engine/model/file-index';
import { collectFiles, totalsOf } from '../../../src-main/engine/model/file-sets';
import { leavesOf } from '../../../src-main/engine/model/schema';
import { filePage } from '../../../src-main/engine/operations/files';
import { Selection } from '../../../src-main/engine/operations/selection';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { LIMITS } from '../../../src-main/engine/util/limits';
import { writeEvents } from '../../bench/tables/iceberg-events.mjs';
import { BLOCK_BYTES } from '../../bench/tables/iceberg-log.mjs';
import { tempFolder } from '../../support/lake';
import { container, encode, recordOf } from './avro-files';
import { columns, createTable, engine, orders, refusedWith, task } from './tables';

/** A generated table, opened with a record of the files that are read. */
async function events(options) {
  const { table: location } = writeEvents(tempFolder(), options);
  const read = [];
  const storage = new (class extends LocalStorage {
    read(path, range) {
      read.push(path);
      return super.read(path, range);
    }
  })();
  const table = await engine({ storage }).open(location);
  const manifestsRead = () => read.filter((path) => path.endsWith('-m0.avro')).length;
  return { table, snapshot: await table.snapshot(), manifestsRead };
}

test.each(Object.keys(BLOCK_BYTES))(
  'picked statistics are those of the whole entry, in blocks as %s writes them',
  async (writer) => {
    const { table } = await events({ commits: 1, filesEach: 150, blockBytes: BLOCK_BYTES[writer] });
    const files = await table.files();
    expect(files).toHaveLength(150);
    for (const [index, { entry }] of files.entries()) {
      const ids = [index % 12, (index * 7) % 11];
      const [picked, whole] = [entry.metrics(ids), entry.details()];
      expect(Object.keys(picked)).toHaveLength(5);
      for (const [name, pairs] of Object.entries(picked))
        expect(pairs).toEqual(whole[name].filter(({ key }) => ids.includes(key)));
    }
  },
);

test.each([0, 1, 2])(
  'statistics are right with an unknown field at %i in each pair',
  async (at) => {
    const fields = [
      { name: 'key', type: 'int', 'field-id': 119 },
      { name: 'value', type: 'long', 'field-id': 120 },
    ].toSpliced(at, 0, { name: 'extra', type: 'int', 'field-id': 9999 });
    const type = { type: 'array', items: { type: 'record', name: 'pair', fields } };
    const schema = recordOf({ name: 'value_counts', type, 'field-id': 109 });
    const pairs = [1, 2].map((key) => ({ key, value: key * 10, extra: 0 }));
    const record = encode(JSON.parse(schema), { value_counts: pairs });
    const { blocks } = await readContainer(container(schema, 'null', 1, record));
    const codec = codecFor(schema);
    const [picked] = codec.outlines(blocks, (_, position) => codec.statistics(position, [2]));
    expect(picked.value_counts.find(({ key }) => key === 2)).toEqual({ key: 2, value: 20 });
  },
);

test('every column of a wide table has its statistics, in whatever order they are asked for', async () => {
  const names = Array.from({ length: 20 }, (_, index) => `c${index}`);
  const table = await createTable({
    schema: columns(Object.fromEntries(names.map((name) => [name, 'long']))),
  });
  for (const base of [0, 100])
    await table.append([Object.fromEntries(names.map((name, index) => [name, base + index]))]);
  const [newer, older] = await table.files();
  for (const [index, { path }] of leavesOf((await table.snapshot()).schema).entries()) {
    const bounds = [older.range(path).min, newer.statistics(path).max, newer.range(path).min];
    expect(bounds).toEqual([index, 100 + index, 100 + index].map(BigInt));
  }
});

test('totals are those of the files, after each kind of commit', async () => {
  const table = await createTable({ partitioning: ['region'] });
  for (const change of [
    () => table.append([...orders('eu', 1, 2), ...orders('us', 3)]),
    () => table.append(orders('eu', 4)),
    () => table.replace('eu', orders('eu', 5)),
    () => table.replace('us'),
  ]) {
    await change();
    expect(await (await table.snapshot()).totals(task)).toEqual(totalsOf(await table.files()));
  }
});

test('totals report a manifest that is corrupt at its full length', async () => {
  const { snapshot } = await events({ commits: 3, filesEach: 5 });
  const path = snapshot.manifests[2].manifest_path;
  writeFileSync(path, readFileSync(path).fill(0, snapshot.manifests[2].manifest_length - 200));
  await expect(snapshot.totals(task)).rejects.toMatchObject(refusedWith('broken-table', path));
});

test('totals are remembered for a manifest whose list has the wrong length', async () => {
  const { snapshot, manifestsRead } = await events({ commits: 1, filesEach: 5 });
  snapshot.manifests[0].manifest_length += 7;
  const totals = [await snapshot.totals(task), await snapshot.totals(task)];
  expect([...totals.map(({ files }) => files), manifestsRead()]).toEqual([5, 5, 1]);
  snapshot.manifests[0].added_files_count += 1;
  await expect(snapshot.totals(task)).rejects.toMatchObject({ code: 'broken-table' });
});

test('a manifest past a limit is named, and is not damage', async () => {
  const { snapshot } = await events({ commits: 1, filesEach: 1 });
  const path = snapshot.manifests[0].manifest_path;
  writeFileSync(path, container(recordOf().padEnd(LIMITS.avroSchemaBytes + 1), 'null', 0));
  await expect(snapshot.totals(task)).rejects.toMatchObject(refusedWith('unsupported', path));
});

test('the first files cost a few manifests, and calls at once read each manifest once', async () => {
  const { snapshot, manifestsRead } = await events({ commits: 50, filesEach: 2 });
  await snapshot.files(task)[Symbol.asyncIterator]().next();
  expect(manifestsRead()).toBe(4);
  const [totals, files] = await Promise.all([
    snapshot.totals(task),
    collectFiles(snapshot.files(task)),
    collectFiles(snapshot.files(task)),
  ]);
  expect([totals, manifestsRead()]).toEqual([totalsOf(files), 50]);
});

test('a walk over one cached manifest can be cancelled from the event loop', async () => {
  const { snapshot } = await events({ commits: 1, filesEach: 2100 });
  await snapshot.totals(task);
  const stop = new AbortController();
  const walk = async () => {
    for (;;) await collectFiles(snapshot.files({ ...task, signal: stop.signal }));
  };
  setImmediate(() => stop.abort());
  await expect(walk()).rejects.toMatchObject({ name: 'AbortError' });
});

test('pages from remembered verdicts are those of a walk over every file', async () => {
  const { table, snapshot } = await events({ commits: 6, filesEach: 8 });
  const walked = {
    ...snapshot,
    index: new FileIndex(() => snapshot.files(task)),
    files: (...all) => snapshot.files(...all),
  };
  const filters = ['customer < 100', `id >= 200000000 AND id < 400000000`, 'id < 0', undefined];
  for (const where of filters) {
    for (const show of ['all', 'kept', 'skipped']) {
      for (const [offset, limit] of [
        [0, 100],
        [3, 6],
        [8, 8],
        [15, 1],
        [60, 5],
      ]) {
        const pageOf = (version) =>
          filePage(table.table, new Selection(version, where), { show, offset, limit }, task);
        expect(await pageOf(snapshot)).toEqual(await pageOf(walked));
      }
    }
  }
});

test('rows under a filter cost only the manifests that their summaries leave', async () => {
  const { snapshot, manifestsRead } = await events({ commits: 12, filesEach: 2 });
  const selection = new Selection(snapshot, `at < '2025-01-01 05:00:00Z'`);
  expect([(await collectFiles(selection.files(task))).length, manifestsRead()]).toEqual([2, 4]);
});

const ID = 2n ** 62n;
const snapshotOf = (number) => ({
  'snapshot-id': jsonNumber(ID + BigInt(number)),
  'timestamp-ms': 1000 + number,
  summary: { note: `],"snapshots":[{\\${'"'.repeat(number % 3)}é\\` },
});

test('a skimmed metadata file agrees with the whole, whichever file came before', () => {
  const file = fc.record({
    first: fc.constantFrom(0, 0, 0, 1, 9),
    length: fc.nat(14),
    indent: fc.constantFrom(undefined, undefined, 2),
    reversed: fc.boolean(),
  });
  const agrees = (files) => {
    const skimmer = new Skimmer();
    for (const { first, length, indent, reversed } of files) {
      const snapshots = Array.from({ length }, (_, index) => snapshotOf(first + index));
      const [tagged, current] = [snapshots.at(0), snapshots.at(-1)];
      const members = Object.entries({
        properties: { snapshots: '[' },
        'current-snapshot-id': current?.['snapshot-id'] ?? -1,
        refs: tagged ? { kept: { 'snapshot-id': tagged['snapshot-id'] } } : {},
        snapshots,
        'snapshot-log': snapshots,
      });
      const text = stringifyJson(
        Object.fromEntries(reversed ? members.reverse() : members),
        indent,
      );
      expect(skimmer.skim(Buffer.from(text))).toEqual({
        json: {
          ...parseVerbatim(text),
          snapshots: snapshots.filter((one) => one === tagged || one === current),
          'snapshot-log': [],
        },
        times: snapshots.map((one) => one['timestamp-ms']),
      });
    }
  };
  fc.assert(fc.property(fc.array(file, { maxLength: 6 }), agrees), { seed: 1, numRuns: 200 });
});

test('a metadata file cut anywhere cannot be skimmed, even after the whole one', () => {
  const snapshots = [1, 2].map(snapshotOf);
  const whole = Buffer.from(stringifyJson({ a: 1, snapshots, 'snapshot-log': snapshots }));
  const skimmer = new Skimmer();
  skimmer.skim(whole);
  for (let length = 0; length < whole.length; length++)
    expect(() => skimmer.skim(whole.subarray(0, length))).toThrow();
});

import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deleteIds } from '../../../src-main/engine/model/deletes';
import { digestOf, sealed } from '../../../src-main/engine/operations/plans/plan-document';
import { createService } from '../../../src-main/service';
import { writeEvents } from '../../bench/tables/iceberg-events.mjs';
import {
  rowsAfter,
  versionOf,
  writePositionDeletes,
  writeUpserts,
} from '../../bench/tables/iceberg-upserts.mjs';
import { tempFolder } from '../../support/lake';

const COMMITS = 10;

async function withTable(table: string, work) {
  const service = createService({ env: {}, dataDir: tempFolder() });
  const address = { table };
  const call = (method, input = {}) => service.call(method, { address, ...input });
  const rows = async () => {
    const found: string[] = [];
    await service.queryAll(
      { address, sql: 'FROM t' },
      (_, batch) => void found.push(...batch.map(String)),
    );
    return found.sort();
  };
  try {
    await work({ call, rows });
  } finally {
    await service.close();
  }
}

const sorted = (rows: Iterable<unknown>) => [...rows].map(String).sort();
const endingIn = (table: string, ending: string) =>
  readdirSync(join(table, 'data'))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(table, 'data', name));

test('upserts are read, listed and traced, also once a commit is reverted or a file is lost', async () => {
  const table = join(tempFolder(), 'orders');
  await writeUpserts(table, COMMITS);
  const sizes: number[] = [];
  const now = rowsAfter(COMMITS, COMMITS, (live) => sizes.push(live.size));
  await withTable(table, async ({ call, rows }) => {
    const counts = async () =>
      (await call('trace.bisect', { where: 'id >= 0' })).counts.map((one) => one.rows);
    expect(await rows()).toEqual(sorted(now.values()));
    const { files } = await call('files.page', { show: 'all', offset: 0, limit: 100 });
    expect(files.at(-1).deletes).toMatchObject([{ path: null, files: 45 }]);
    expect(files[5].deletes.map(({ path }) => typeof path)).toEqual(Array(5).fill('string'));

    const setBy = new Map<string, string>();
    let earlier = new Map();
    rowsAfter(COMMITS, COMMITS, (live, commit) => {
      for (const [id, row] of live)
        if (row[1] !== earlier.get(id)?.[1]) setBy.set(String(id), versionOf(commit));
      earlier = new Map(live);
    });
    const intent = { kind: 'revert', version: versionOf(5) };
    const { conflicts } = await call('plan.cellConflicts', {
      intent,
      column: 'status',
      offset: 0,
      limit: 200,
    });
    expect(conflicts.length).toBeGreaterThan(20);
    expect(conflicts.map((one) => one.setBy.version)).toEqual(
      conflicts.map(({ key }) => setBy.get(key[0])),
    );

    // After another commit, this takes equality delete files out of the table.
    const apply = async (intent) =>
      call('plan.apply', { plan: await call('plan.create', { intent }) });
    await apply({ kind: 'delete', where: 'id = 2250' });
    await apply({ kind: 'revert', version: versionOf(COMMITS - 1) });
    expect(await rows()).toEqual(sorted(rowsAfter(COMMITS, COMMITS - 1).values()));
    expect(await counts()).toEqual([...sizes, now.size - 1, sizes.at(-2)]);
  });

  rmSync(endingIn(table, `-000${3 * 7 + 2}.parquet`)[0]);
  await withTable(table, async ({ call, rows }) => {
    await expect(rows()).rejects.toThrow(/00023.parquet.* is missing/);
    const { counts } = await call('trace.bisect', { where: 'id >= 0', at: versionOf(8) });
    expect(counts.map((one) => one.rows)).toEqual([...sizes.slice(0, 7), null, null]);
  });
});

test('JSON names every equality delete file, and a saved plan that does so applies', async () => {
  const table = join(tempFolder(), 'orders');
  await writeUpserts(table, 8);
  await withTable(table, async ({ call, rows }) => {
    const listing = { offset: 0, limit: 100, everyDelete: true };
    const { files } = await call('files.page', { show: 'all', ...listing });
    const changes = await call('diff.files', { from: null, to: versionOf(7), ...listing });
    const named = files.map(({ deletes }) => deletes.map(({ path }) => join(table, path)).sort());
    expect(new Set(named.at(-1)).size).toBe(35);
    expect(changes.files.at(-1).deletes).toEqual(files.at(-1).deletes);

    const plan = await call('plan.create', { intent: { kind: 'optimize' } });
    const keys = files.map(({ path }, at) => [join(table, path), ...named[at]].join('\0')).sort();
    const head = JSON.stringify([plan.baseToken, plan.work.counts, null]);
    const saved = (some) => ({ plan: sealed({ ...plan, digest: digestOf([head, ...some]) }) });
    await expect(call('plan.apply', saved(keys.slice(1)))).rejects.toThrow(/no longer those/);
    expect(await call('plan.apply', saved(keys))).toMatchObject({ outcome: 'committed' });
    expect(await rows()).toEqual(sorted(rowsAfter(8, 8).values()));
  });
});

test('the key of a long list of equality deletes depends on its files, and not on their order', () => {
  const ids = Array.from({ length: 50 }, (_, index) => `file ${index}`);
  const keyOf = (all: string[], length: number) =>
    deleteIds([{ kind: 'equality', shared: all.map((id) => ({ id })), length }]);
  expect(keyOf(ids, 40)).toEqual(keyOf(ids.slice(0, 40).reverse(), 40));
  expect(keyOf(ids, 40)).not.toEqual(keyOf(ids, 41));
  expect(keyOf(ids, 40)).not.toEqual(keyOf(ids.slice(1), 40));
});

test('position delete files that are read together keep apart, and a corrupt one is named', async () => {
  const table = join(tempFolder(), 'orders');
  const live = await writePositionDeletes(table, 5);
  await withTable(table, async ({ rows }) => expect(await rows()).toEqual(sorted(live)));
  const [corrupt] = endingIn(table, '-00008.parquet');
  writeFileSync(corrupt, Buffer.alloc(readFileSync(corrupt).length));
  await withTable(table, ({ rows }) => expect(rows()).rejects.toThrow(/00008.parquet.*corrupt/));
});

test('a long history shows the changes in old metadata files, whatever has expired', async () => {
  const { table } = writeEvents(tempFolder(), { commits: 510, filesEach: 1 });
  const edit = (version: number, change: (text: string) => string) => {
    const path = join(table, `metadata/v${version}.metadata.json`);
    writeFileSync(path, change(readFileSync(path, 'utf8')));
  };
  const changes = async () => {
    let found;
    await withTable(table, async ({ call }) => {
      const { commits } = await call('history.page', { limit: 12 });
      found = commits
        .filter(({ version }) => version === null)
        .map(({ id, details }) => `${id} ${details[0].value}`);
    });
    return found;
  };
  // One file has another property, and one has it after its snapshots, as PyIceberg orders them.
  const properties = '"properties":{"owner":"events"},';
  edit(508, (text) => text.replace('"events"}', '"sales"}'));
  edit(507, (text) => text.replace(properties, '').replace('"metadata-log"', `${properties}$&`));
  const owners = ['v509.metadata.json sales → events', 'v508.metadata.json events → sales'];
  expect(await changes()).toEqual(owners);

  // The first three snapshots expire, and then three from the middle instead.
  const newest = join(table, 'metadata/v510.metadata.json');
  const whole = readFileSync(newest, 'utf8');
  for (const first of [1, 5]) {
    const cut = [first, first + 3].map((number) => whole.indexOf(`{"sequence-number":${number},`));
    writeFileSync(newest, whole.slice(0, cut[0]) + whole.slice(cut[1]));
    expect(await changes()).toEqual(['v510.metadata.json 509 → 507', ...owners]);
  }

  // Snapshots from format version 1 all have the number 0. The first of three stays.
  const withOld = (text: string, ...ids: number[]) => {
    const old = ids.map(
      (id) => `{"snapshot-id":${id},"timestamp-ms":${id},"manifest-list":"${table}/old.avro"},`,
    );
    return text.replace('"snapshots":[', `$&${old.join('')}`);
  };
  edit(509, (text) => withOld(text, 1, 2, 3));
  edit(510, () => withOld(whole, 1));
  expect(await changes()).toEqual(['v510.metadata.json 512 → 511', ...owners]);
});

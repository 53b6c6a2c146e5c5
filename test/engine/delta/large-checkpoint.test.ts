import { cpSync, existsSync, linkSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { restorableVersions } from '../../../src-main/engine/operations/plans/restore';
import { Selection } from '../../../src-main/engine/operations/selection';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { range } from '../../support/buckets';
import {
  checkpointFile,
  column,
  features,
  metadata,
  padded,
  remove,
  stateAt,
} from '../../support/delta-log';
import { deltaTable, ID_AND_REGION, plannerOf, tableAt, tempFolder } from '../../support/lake';

/**
 * A checkpoint of over 2,048 files is queried, not gone through. Each test asks the same of a twin
 * table that has only the commits.
 */

const FILES = 2200;
const STRUCT = { type: 'struct', fields: [column('x', 'integer')] };
const TYPES = {
  id: 'long',
  n: 'integer',
  f: 'double',
  d: 'decimal(9,2)',
  s: 'string',
  ts: 'timestamp',
  day: 'date',
  ok: 'boolean',
  'a/b~"': STRUCT,
  region: 'string',
};
const LONG = 'abcdefghijklmnopqrstuvwxyz012345';
const quoted = (...texts) => texts.map((text) => JSON.stringify(text));
/** As JSON: plain ones on each side of the predicates' constants, near ones, and misspelled ones. */
const BOUNDS = {
  id: [
    '-7',
    '4',
    '5',
    '6',
    '100',
    '5.5',
    '1e2',
    '"5"',
    '9007199254740992',
    '9007199254740993',
    '9223372036854775808',
    'true',
    'null',
  ],
  n: ['0', '2', '3', '9', '2147483647', '2147483648', '-2147483648'],
  f: [
    '-1.5',
    '0',
    '-0.0',
    '0.1',
    '0.10000000149011612',
    '0.2',
    '1e-50',
    '1e39',
    '"NaN"',
    '"Infinity"',
  ],
  d: ['0.5', '1.09', '1.10', '1.11', '1.105', '3', '99999999', '1e1'],
  s: [
    ...quoted(
      '',
      'a',
      'ab',
      'abc',
      'abd',
      'ab\x7f',
      'ab\ufffd',
      'b',
      LONG,
      'é',
      '\uffff',
      '😀',
      'a"b',
      'a\\',
    ),
    '7',
  ],
  ts: quoted(
    '2025-01-01T00:00:00.000Z',
    '2025-01-10T11:59:59.999Z',
    '2025-01-10T12:00:00Z',
    '2025-01-10T12:00:30Z',
    '2025-01-10T14:00:30+02:00',
    '2025-01-10T03:00:00-10:00',
    '2025-02-30T00:00:00Z',
    '2025-03-01 00:00:00',
    '2025-03-01T24:00:00Z',
    '2026-01-01T00:00:00.000+01:00',
  ),
  day: quoted('2025-01-01', '2025-01-10', '2025-02-01', 'soon'),
  ok: ['true', 'false'],
};
const REGIONS = ['eu', 'us', 'a b', '', null];

function randomFiles() {
  let seed = 7;
  const pick = (items) => items[(seed = (seed * 48_271) % 2_147_483_647) % items.length];
  const section = (valuesOf) => {
    const members = Object.keys(BOUNDS).flatMap((name) =>
      pick(range(9)) ? `"${name}":${pick(valuesOf(name))}` : [],
    );
    return `{${[...members, `"a/b~\\"":{"x":${pick(valuesOf('n'))}}`].join()}}`;
  };
  const bounds = () => section((name) => BOUNDS[name]);
  const statistics = () => {
    const members = [
      `"numRecords":${pick([10, 10, 20, 0])}`,
      `"minValues":${bounds()}`,
      `"maxValues":${bounds()}`,
      `"nullCount":${section(() => [0, 0, 0, 3, 10, '"0"'])}`,
    ];
    return `{${(pick([0, 1, 1]) ? members : members.reverse()).join()}}`;
  };
  const vector = (index) => ({
    storageType: 'i',
    pathOrInlineDv: `v${index}`,
    sizeInBytes: 4,
    cardinality: 2,
  });
  return range(FILES + 20).map((index) => ({
    path: `${pick(['', 'x/', 'a%20b/', 'x%ff/'].slice(0, index % 100 ? 3 : 4))}part%2D${index}.parquet`,
    size: pick([1, 4096, 5000, 2 ** 20]),
    partitionValues: { region: pick(REGIONS) },
    dataChange: true,
    stats: statistics(),
    ...(index % 50 === 0 && { deletionVector: vector(index) }),
  }));
}

/** Version 1 has the checkpoint, in two parts. Versions 2 and 3 remove, replace and add files. */
async function twins(spoil = (adds) => adds) {
  const table = await deltaTable();
  const files = spoil(randomFiles());
  const fields = () => Object.entries(TYPES).map(([name, type]) => column(name, type));
  const state = [
    features(['deletionVectors']),
    metadata(table, { fields }),
    ...files.slice(0, FILES).map((add) => ({ add })),
  ];
  table.commit(1, ...state);
  const respelled = { path: `file:${table.path}/${files[7].path.replace('%2D', '-')}` };
  table.commit(
    2,
    ...[files[3], files[50], respelled, { path: files[100].path }].map(remove),
    { add: { ...files[FILES - 1], size: 77 } },
    { add: { ...files[50], deletionVector: undefined } },
  );
  table.commit(
    3,
    { add: { ...files[11], path: `y/${files[11].path}` } },
    ...files.slice(FILES).map((add) => ({ add })),
  );

  const copy = join(tempFolder(), 'table');
  cpSync(table.path, copy, { recursive: true });
  const second = join(copy, '_delta_log', `${padded(2)}.json`);
  writeFileSync(
    second,
    table
      .actions(2)
      .map((action) => JSON.stringify(action).replace(table.path, copy))
      .join('\n'),
  );
  const plain = tableAt({ table: copy }, table.service);

  const parts = [];
  for (const [index, actions] of [state.slice(0, 1500), state.slice(1500)].entries())
    parts.push(
      await checkpointFile(
        table,
        `${padded(1)}.checkpoint.${padded(index + 1, 10)}.${padded(2, 10)}.parquet`,
        actions,
      ),
    );
  const outcome = (side, root, method, input) =>
    side
      .call(method, input)
      .catch(({ code, message }) => ({ code, message: message.replaceAll(root, '') }));
  async function agreed(method, input = {}) {
    const answer = await outcome(table, table.path, method, input);
    expect(answer, JSON.stringify(input)).toEqual(await outcome(plain, copy, method, input));
    return answer;
  }
  return { table, files, state, parts, agreed };
}

const GROUPED = [
  'id = 5',
  '5 < id',
  'id <> 5',
  'id > 9007199254740992',
  'id IN (4, 100, NULL)',
  'id NOT IN (5, 6)',
  'id IS NULL',
  'n IS NOT NULL',
  'n > 2.5',
  'n <= 3000000000',
  'f > 0.1',
  'f <= 0',
  "f = 'NaN'",
  'd BETWEEN 1.1 AND 3',
  'd < 1.095',
  "s = 'abc'",
  "s > 'abz'",
  `s = '${LONG}z'`,
  "s LIKE 'ab%'",
  "s NOT LIKE 'a%'",
  "s < '\uffff'",
  "ts >= '2025-01-10 12:00:00'",
  "ts < '2025-01-10 12:00:10'",
  "ts > '2025-06-01'",
  "day > '2025-01-09'",
  'ok',
  '`a/b~"`.x < 3',
  "region = 'eu' AND id < 5",
  'region IS NULL OR n <=> 3',
];

test('data skipping keeps the same files', async () => {
  const { table, agreed } = await twins();
  const snapshot = await table.table.snapshot(undefined, UNATTENDED);
  const verdicts = (where) =>
    snapshot.index.verdicts(new Selection(snapshot, where).filter, UNATTENDED);
  for (const where of GROUPED) {
    expect(await verdicts(where), where).toBeDefined();
    const page = await agreed('files.page', { where, show: 'kept', offset: 30, limit: 20 });
    expect(page.skipped.files, where).toBeGreaterThan(0);
  }
  for (const where of ['year(ts) = 2025', 'id < n']) {
    expect(await verdicts(where)).toBeUndefined();
    await agreed('files.page', { where, show: 'kept', offset: 0, limit: 5 });
  }
});

test('pages, totals, layout, history and differences are the same', async () => {
  const { table, state, agreed } = await twins();
  for (const [show, offset] of [
    ['all', 0],
    ['all', 1490],
    ['all', FILES - 10],
    ['skipped', 100],
    ['kept', 9999],
  ])
    await agreed('files.page', { where: 'id > 5', show, offset, limit: 40 });
  for (const where of [undefined, 'false', "region = 'eu' AND id < 5", "region = 'nowhere'"])
    for (const show of ['all', 'kept', 'skipped'])
      await agreed('files.page', { where, show, offset: where ? 0 : 45, limit: 60 });
  await agreed('files.page', { where: "region = 'eu'", show: 'skipped', offset: 1700, limit: 200 });
  const { files, total } = await agreed('files.page', { show: 'all', offset: 0, limit: 10_000 });
  expect(total).toBe(FILES + 19);
  expect(await table.call('table.info')).toMatchObject({ files: total });
  expect((await agreed('table.layout')).partitionCount).toBe(4);
  expect(await table.call('files.detail', { path: files[900].path })).toMatchObject({
    bytes: files[900].bytes,
  });
  const totalsOf = async ({ commits }) => commits.map(({ totals }) => totals.files);
  expect(await totalsOf(await table.call('history.page', { limit: 2 }))).toEqual([
    total,
    FILES - 2,
  ]);

  const snapshot = await table.table.snapshot(undefined, UNATTENDED);
  const kept = [];
  for await (const batch of new Selection(snapshot, 'n > 0').files(UNATTENDED)) kept.push(...batch);
  const listed = await agreed('files.page', {
    where: 'n > 0',
    show: 'kept',
    offset: 0,
    limit: 10_000,
  });
  expect(kept.map(({ location }) => location)).toEqual(
    listed.files.map(({ path }) => join(table.path, path)),
  );

  // With the commits between them gone, two checkpoints are compared.
  const comparison = { from: '1', to: '3', offset: 0, limit: 100 };
  const before = await agreed('diff.files', comparison);
  const atThree = [];
  for await (const batch of snapshot.state.adds(UNATTENDED))
    atThree.push(...batch.map((add) => ({ add })));
  await checkpointFile(table, `${padded(3)}.checkpoint.parquet`, [
    ...state.slice(0, 2),
    ...atThree,
  ]);
  rmSync(table.commitPath(2));
  expect([before.total, await table.call('diff.files', comparison)]).toEqual([24, before]);
});

test('a restore looks for every file that the version has', async () => {
  const { table } = await twins();
  const snapshot = await table.table.snapshot('2', UNATTENDED);
  const [needed, listed] = [[], []];
  for await (const batch of snapshot.index.needed(UNATTENDED))
    needed.push(...batch.map(({ location, size }) => `${location} ${size.exactly}`));
  for await (const batch of snapshot.files(UNATTENDED))
    listed.push(...batch.map(({ location, size }) => `${location} ${size}`));
  expect(needed.sort()).toEqual(listed.sort());
  await expect(table.plan({ kind: 'restore', to: '2' })).rejects.toThrow(
    '2,198 files that it needs are gone',
  );
});

test('a removed file with an invalid partition value does not fail a filter', async () => {
  const table = await deltaTable();
  const addOf = (path, day) => ({ add: { path, size: 1, partitionValues: { day } } });
  const { metaData } = metadata(table, {
    fields: () => [column('id', 'long'), column('day', 'date')],
  });
  await checkpointFile(table, `${padded(1)}.checkpoint.parquet`, [
    features([]),
    { metaData: { ...metaData, partitionColumns: ['day'] } },
    addOf('bad', 'soon'),
    ...range(FILES).map((index) => addOf(`f${index}`, index % 2 ? '2025-01-01' : null)),
  ]);
  table.commit(2, remove({ path: 'bad' }));
  const page = { where: 'day IS NULL', show: 'kept', offset: 0, limit: 1 };
  expect(await table.call('files.page', page)).toMatchObject({
    files: [{ path: 'f0' }],
    kept: { files: FILES / 2 },
    skipped: { files: FILES / 2 },
  });
  await expect(table.call('files.page', { ...page, at: '1' })).rejects.toThrow(
    'gives bad the partition value "soon"',
  );
});

test('doctor finds what is wrong with single files among many', async () => {
  const table = await deltaTable({ schema: ID_AND_REGION });
  const fields = {
    size: 2,
    partitionValues: { region: 'eu' },
    modificationTime: 1,
    dataChange: true,
  };
  const adds = range(FILES).map((index) => ({ add: { path: `${index}.parquet`, ...fields } }));
  adds[70].add.stats = '{"numRecords":1,}';
  adds[71].add.stats = '{\n"numRecords": 1\n}';
  adds[80].add.path = 'literal%20.parquet';
  const deletionVector = { storageType: 'i', pathOrInlineDv: 'v', sizeInBytes: 4, cardinality: 1 };
  const checkpoint = (version, listed) =>
    checkpointFile(table, `${padded(version)}.checkpoint.parquet`, [
      ...stateAt(table, 0),
      ...listed,
    ]);
  table.commit(1, ...adds);
  await checkpoint(1, adds);
  table.commit(2, remove({ path: '9.parquet' }));
  await checkpoint(2, adds.toSpliced(9, 1).toSpliced(1500, 1));
  table.commit(3, { add: { ...adds[90].add, deletionVector } });
  writeFileSync(join(table.path, 'stray.parquet'), 'ab');
  for (const { add } of adds.toSpliced(2100, 1))
    linkSync(join(table.path, 'stray.parquet'), join(table.path, add.path));

  const { findings } = await table.call('doctor.table');
  const found = Object.fromEntries(findings.map((finding) => [finding.code, finding]));
  expect(found).toMatchObject({
    'checkpoint-short': { evidence: [expect.stringMatching(/lacks 1 data file .* 1501\.parquet/)] },
    'statistics-invalid': { evidence: ['Those of 70.parquet do not parse.'] },
    'path-invalid': { evidence: [expect.stringMatching(/^literal%20\.parquet was logged/)] },
    'file-repeated': { evidence: [expect.stringMatching(/^90\.parquet got another/)] },
    'data-file-missing': { path: '2100.parquet' },
    'orphan-files': { evidence: ['No reader sees stray.parquet.'] },
  });
});

test('statistics that are absent or torn keep their files', async () => {
  const { agreed } = await twins((adds) =>
    adds.map((add, index) => ({
      ...add,
      stats: [add.stats, null, '{"numRecords":1', '[]'][index % 4],
    })),
  );
  const { kept, skipped } = await agreed('files.page', {
    where: 'id = 5',
    show: 'kept',
    offset: 0,
    limit: 20,
  });
  expect([kept.rows, skipped.rows > 0]).toEqual([null, true]);
});

test('damage is reported, and never summed over', async () => {
  const { table, state, parts, agreed } = await twins();
  const name = parts[1].split('/').at(-1);
  const page = { where: 'id = 5', show: 'kept', offset: 0, limit: 5 };
  await checkpointFile(table, name, state.slice(1500).with(9, { add: { path: 'sizeless' } }));
  for (const call of [
    () => table.call('files.page', page),
    () => table.call('files.page', { ...page, where: "region = 'eu'" }),
    () => table.call('files.page', { ...page, where: undefined }),
    () => table.call('table.layout'),
    () => table.plan({ kind: 'restore', to: '2' }),
  ])
    await expect(call()).rejects.toThrow(
      /checkpoint of version 1 is damaged.*sizeless has no valid size/,
    );
  truncateSync(parts[1], 900);
  await agreed('files.page', page);
  rmSync(table.commitPath(1));
  await expect(table.call('files.page', page)).rejects.toMatchObject({
    data: { code: 'broken-table', path: parts[1] },
  });
});

/** Version 1 has very many files. The later ones remove and add a few. */
async function veryManyFiles() {
  const table = await deltaTable({ schema: ID_AND_REGION });
  const addOf = (name) => ({ add: { path: String(name), size: 2 } });
  const named = ['staying', 'returning', 'late'];
  for (const name of named) writeFileSync(join(table.path, name), 'ab');
  await checkpointFile(table, `${padded(1)}.checkpoint.parquet`, [
    ...stateAt(table, 0),
    ...[...range(50_000), 'staying', 'returning'].map(addOf),
  ]);
  table.commit(2, remove({ path: 'returning' }));
  table.commit(3, addOf('late'));
  table.commit(4, remove({ path: 'late' }), remove({ path: '0' }));

  // The numbered files are only said to be there.
  const asked = [];
  const { storage } = table.context;
  vi.spyOn(storage, 'statAll').mockImplementation(async (locations) => {
    const entries = [];
    for (const location of locations) {
      if (!location.includes('_delta_log')) asked.push(location);
      entries.push(
        /\/\d+$/.test(location) ? { kind: 'file', size: 2 } : await storage.stat(location),
      );
    }
    return entries;
  });
  return { table, asked, planner: plannerOf(table) };
}

test('with very many files, a plan checks those that return and applying checks them all', async () => {
  const { table, asked, planner } = await veryManyFiles();
  const create = () =>
    planner.create(table.table.address, { kind: 'restore', to: '1' }, UNATTENDED);
  truncateSync(join(table.path, 'staying'), 1);
  const plan = await create();
  expect(new Set(asked)).toEqual(new Set([join(table.path, '0'), join(table.path, 'returning')]));
  expect(plan.risks.at(-1)).toMatchObject({ code: 'files-checked-on-apply', severity: 'note' });
  await expect(planner.apply(table.table.address, plan, UNATTENDED)).rejects.toMatchObject({
    code: 'files-missing',
    message: expect.stringMatching(/^Cannot restore version 1: .* staying has 1 bytes, not the/),
  });
  expect(existsSync(table.commitPath(5))).toBe(false);

  writeFileSync(join(table.path, 'staying'), 'ab');
  expect(await planner.apply(table.table.address, plan, UNATTENDED)).toMatchObject({
    version: '5',
  });
});

test('marks on very many files claim only what they checked, and see a clean-up at once', async () => {
  const { table, asked } = await veryManyFiles();
  const marks = async () =>
    (await restorableVersions(table.context, table.table, ['1', '2', '3'], UNATTENDED)).map(
      ({ state }) => state,
    );
  expect(await marks()).toEqual(['partly-checked', 'partly-checked', 'partly-checked']);
  for (const name of ['returning', 'late']) rmSync(join(table.path, name));
  expect(await marks()).toEqual(['blocked', 'partly-checked', 'blocked']);
  expect(asked.length).toBeLessThan(10);
});

test("a version with the current one's files is marked only by what is checked of them", async () => {
  const markOf = async (table, version) =>
    (await table.call('history.restorable', { versions: [version] }))[0].state;
  const unchanging = { commitInfo: { operation: 'WRITE' } };
  const { table: large } = await veryManyFiles();
  large.commit(5, { add: { path: 'late', size: 2 } });
  large.commit(6, unchanging);
  expect(await markOf(large, '5')).toBe('partly-checked');

  const small = await deltaTable({ schema: ID_AND_REGION });
  small.commit(1, { add: { path: 'only', size: 2 } });
  small.commit(2, unchanging);
  expect(await markOf(small, '1')).toBe('blocked');
  writeFileSync(join(small.path, 'only'), 'ab');
  expect(await markOf(small, '1')).toBe('restorable');
});

test('a difference is exact across a checkpoint, whatever the commits before it still say', async () => {
  const table = await deltaTable({ schema: ID_AND_REGION });
  const addOf = (path) => ({ add: { path, size: 1 } });
  const changed = async () =>
    (await table.call('diff.summary', { from: '1', to: '2' })).files.added;
  // DuckDB cannot decode this path, so a search of the checkpoint always finds it.
  table.commit(1, addOf('a%ff'));
  table.commit(2, addOf('b'), addOf('c'));
  await checkpointFile(table, `${padded(2)}.checkpoint.parquet`, stateAt(table, 2));
  expect(await changed()).toBe(2);
  table.commit(2, addOf('b'));
  expect(await changed()).toBe(2);
});

import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deltaHistory, doctorFor, lose } from '../../support/damage';
import {
  actionsOf,
  column,
  features,
  metadata,
  padded,
  parquetFile,
  withVector,
} from '../../support/delta-log';
import { idRows } from '../../support/lake';

const MAPPED = { 'delta.columnMapping.mode': 'name' };
const VECTORS = { 'delta.enableDeletionVectors': 'true' };
const TIMED = { 'delta.enableInCommitTimestamps': 'true' };
const ALL = [0, 1, 2];

/** Version 1 adds the file `add`. */
async function loaded(properties = {}) {
  const table = await deltaHistory(properties);
  await table.add(ALL);
  const [add] = await table.live();
  return { ...table, add, doctor: doctorFor(table.path) };
}

const readded = (changes) => (table) => [{ add: { ...table.add, ...changes } }];
const redefined = (changes) => (table) => [metadata(table, changes)];
const configured = (configuration) => redefined({ configuration });
const withField = (edit) => redefined({ fields: ([first, second]) => [first, edit(second)] });

/** Moves the file to `location`, and logs it as `path`. */
const moved = (location, path) => (table) => {
  mkdirSync(dirname(join(table.path, location)), { recursive: true });
  renameSync(table.fileOf(table.add), join(table.path, location));
  return [{ remove: table.add }, { add: { ...table.add, path } }];
};

const marked =
  (changes, vector = {}) =>
  async (table) => {
    const add = await withVector(table, table.add, 'vector.bin', [1]);
    const deletionVector = { ...add.deletionVector, ...vector };
    return [{ remove: table.add }, { add: { ...add, deletionVector, ...changes } }];
  };

const tracked = (rowIdHighWaterMark, ids) => (table) => [
  features([], ['rowTracking', 'domainMetadata']),
  ...configured({
    'delta.enableRowTracking': 'true',
    'delta.rowTracking.materializedRowIdColumnName': '_id',
    'delta.rowTracking.materializedRowCommitVersionColumnName': '_version',
  })(table),
  {
    domainMetadata: {
      domain: 'delta.rowTracking',
      configuration: JSON.stringify({ rowIdHighWaterMark }),
      removed: false,
    },
  },
  ...readded(ids)(table),
];
const LOW_MARK = tracked(0, { baseRowId: 0, defaultRowCommitVersion: 2 });
const ZONELESS = redefined({ fields: (all) => [...all, column('seen', 'timestamp_ntz')] });

test.each<[string, string, string, (table) => unknown, object?, number[]?]>([
  ['feature-missing', 'a zoneless timestamp', 'lossless', ZONELESS],
  ['feature-missing', 'a vector', 'lossless', marked({}), {}, [0, 2]],
  ['feature-missing', 'column mapping', 'lossless', () => [features([])], MAPPED],
  ['metadata-invalid', 'no format', 'lossless', redefined({ format: undefined })],
  [
    'metadata-invalid',
    'no nullable',
    'inferred',
    withField((one) => ({ ...one, nullable: undefined })),
  ],
  [
    'metadata-invalid',
    'a partition column in another case',
    'lossless',
    redefined({ partitionColumns: ['REGION'] }),
  ],
  ['metadata-invalid', 'no partition columns', 'inferred', redefined({ partitionColumns: [] })],
  ['column-mapping-invalid', 'mapping without names', 'lossless', configured(MAPPED)],
  [
    'column-mapping-invalid',
    'names without mapping',
    'inferred',
    configured({ 'delta.columnMapping.mode': undefined }),
    MAPPED,
  ],
  [
    'column-mapping-invalid',
    'one id twice',
    'lossless',
    withField((one) => ({ ...one, metadata: { ...one.metadata, 'delta.columnMapping.id': 1 } })),
    MAPPED,
  ],
  [
    'property-invalid',
    'an interval',
    'inferred',
    configured({ 'delta.logRetentionDuration': 'long' }),
  ],
  ['action-invalid', 'no modificationTime', 'lossless', readded({ modificationTime: undefined })],
  [
    'action-invalid',
    'a remove without dataChange',
    'lossless',
    () => [{ remove: { path: 'old' } }],
  ],
  ['action-invalid', 'tags that are no map', 'lossless', readded({ tags: 'x' })],
  [
    'action-invalid',
    'a marker in text',
    'lossless',
    () => [{ txn: { appId: 'a', version: '3', lastUpdated: 'x' } }],
  ],
  ['action-invalid', 'a time in text', 'lossless', () => [{ commitInfo: { timestamp: '1' } }]],
  ['action-invalid', 'tags in a number', 'lossless', () => [{ commitInfo: { tags: 7 } }]],
  ['action-invalid', 'a commitInfo in a number', 'lossless', () => [{ commitInfo: 7 }]],
  ['actions-contradict', 'added and removed', 'inferred', ({ add }) => [{ add }, { remove: add }]],
  [
    'path-invalid',
    'a literal percent sign',
    'lossless',
    moved('a%2Fb/x.parquet', 'a%2Fb/x.parquet'),
  ],
  ['path-invalid', 'a space', 'lossless', moved('a b.parquet', 'a b.parquet')],
  [
    'path-invalid',
    'two spellings',
    'inferred',
    (table) => readded({ path: table.add.path.replace('=', '%3D') })(table),
  ],
  [
    'partition-value-invalid',
    'a key in another case',
    'lossless',
    readded({ partitionValues: { REGION: 'eu' } }),
  ],
  ['partition-value-invalid', 'no value', 'inferred', readded({ partitionValues: {} })],
  [
    'statistics-invalid',
    'Infinity',
    'lossless',
    readded({ stats: '{"numRecords":3,"maxValues":{"id":Infinity}}' }),
  ],
  ['statistics-invalid', 'cut short', 'lossless', readded({ stats: '{"numRec' })],
  [
    'deletion-vector-invalid',
    'a wrong cardinality',
    'lossless',
    marked({}, { cardinality: 2 }),
    VECTORS,
    [0, 2],
  ],
  [
    'deletion-vector-invalid',
    'no row count',
    'lossless',
    marked({ stats: undefined }),
    VECTORS,
    [0, 2],
  ],
  [
    'file-repeated',
    'a vector without a remove',
    'inferred',
    async (table) => (await marked({})(table)).slice(1),
    VECTORS,
    [0, 2],
  ],
  ['row-tracking-invalid', 'a low mark', 'lossless', LOW_MARK],
  ['row-tracking-invalid', 'no row ids', 'inferred', tracked(-1, {})],
  ['commit-time-invalid', 'no timestamp', 'lossless', readded({}), TIMED],
])('%s: %s is found, repaired and undone', async (code, _, grade, harm, properties, ids = ALL) => {
  const table = await loaded(properties);
  table.commit(2, ...((await harm(table)) as object[]));
  const [finding, ...others] = await table.doctor.damage();
  expect([finding.code, others]).toEqual([code, []]);
  expect(finding.affects.length).toBeGreaterThan(0);
  await table.doctor.repair(grade);
  expect(await table.doctor.cells()).toMatchObject(ids.map((id) => ({ 0: String(id), 1: 'eu' })));
  const checkpoint = table.inLog(`${padded(3)}.checkpoint.parquet`);
  expect(existsSync(checkpoint)).toBe(true);
  const [{ id }] = (await table.doctor.diagnose()).repairs;
  expect(await table.doctor.apply({ kind: 'undo-repair', id })).toMatchObject({
    outcome: 'committed',
  });
  expect(existsSync(checkpoint)).toBe(false);
});

test('a value that nothing can put right is reported, and the other files are still checked', async () => {
  const table = await loaded(VECTORS);
  table.commit(2, ...(await marked({}, { storageType: 'x' })(table)));
  const { add } = await parquetFile(table, 'region=eu/gone.parquet', 'SELECT 9::BIGINT AS id');
  table.commit(3, { add: { ...add, partitionValues: { region: 'eu' } } });
  lose(table.fileOf(add));
  expect(await table.doctor.damage()).toMatchObject([
    { code: 'deletion-vector-invalid', repairs: [] },
    { code: 'data-file-missing' },
  ]);
});

test.each([
  [
    'one name twice',
    'columns-clash',
    redefined({
      fields: (all) => [...all, column('id', { type: 'struct', fields: [column('x', 'long')] })],
    }),
  ],
  [
    'an empty struct',
    'metadata-invalid',
    redefined({ fields: (all) => [...all, column('box', { type: 'struct', fields: [] })] }),
  ],
  [
    'nulls in a NOT NULL column',
    'metadata-invalid',
    (table) => [
      metadata(table, { fields: (all) => [...all, column('n', 'long', { nullable: false })] }),
      ...readded({ stats: '{"numRecords":3,"nullCount":{"n":3}}' })(table),
    ],
  ],
])('%s is damage without a repair', async (_, code, harm) => {
  const table = await loaded();
  table.commit(2, ...harm(table));
  expect((await table.doctor.damage({ deep: true }))[0]).toMatchObject({ code, repairs: [] });
});

test('a checkpoint without its own commit is followed by a commit', async () => {
  const table = await loaded();
  await table.checkpoint();
  lose(table.commitPath(1));
  expect(await table.doctor.damage()).toMatchObject([{ code: 'commit-missing' }]);
  await table.doctor.repair();
  expect(actionsOf(table, 2, 'commitInfo')).toMatchObject([{ operation: 'REPAIR' }]);
});

test('a checkpoint with a wider integer is written again', async () => {
  const table = await loaded();
  const checkpoint = await table.checkpoint();
  const sql = `SELECT * REPLACE (protocol::STRUCT(minReaderVersion BIGINT, minWriterVersion INTEGER) AS protocol) FROM '${checkpoint}'`;
  await parquetFile(table, 'wide.parquet', sql);
  renameSync(join(table.path, 'wide.parquet'), checkpoint);
  expect(await table.doctor.damage()).toMatchObject([{ code: 'checkpoint-types' }]);
  await table.doctor.repair();
  expect(await table.doctor.ids()).toEqual(ALL);
});

test('a checkpoint whose sizes are text is reported, and rebuilt from the commits', async () => {
  const table = await loaded();
  const checkpoint = await table.checkpoint();
  const sql = `SELECT * REPLACE (add::STRUCT(path VARCHAR, size VARCHAR) AS add) FROM '${checkpoint}'`;
  await parquetFile(table, 'text.parquet', sql);
  renameSync(join(table.path, 'text.parquet'), checkpoint);
  expect(await table.doctor.damage()).toMatchObject([{ code: 'checkpoint-corrupt' }]);
  await table.doctor.repair();
  expect(await table.doctor.ids()).toEqual(ALL);
});

/** Rewrites the newest checkpoint of a table that has a tombstone and a marker. */
async function withCheckpoint(replaced) {
  const table = await loaded();
  const remove = { ...table.add, path: 'gone.parquet', size: 1, deletionTimestamp: Date.now() };
  table.commit(2, { remove }, { txn: { appId: 'stream', version: 1 } });
  const checkpoint = await table.checkpoint();
  await parquetFile(table, 'new.parquet', `SELECT * REPLACE (${replaced}) FROM '${checkpoint}'`);
  renameSync(join(table.path, 'new.parquet'), checkpoint);
  return table;
}

const set = (kind, assignment) =>
  `CASE WHEN "${kind}" IS NOT NULL THEN struct_update("${kind}", ${assignment}) END AS "${kind}"`;

test.each([
  ['add', 'size := NULL::BIGINT', 'checkpoint-corrupt'],
  ['add', "path := ''", 'checkpoint-corrupt'],
  ['add', 'path := NULL::VARCHAR', 'checkpoint-corrupt'],
  ['add', "partitionValues_parsed := {'region': 1}", 'checkpoint-types'],
  ['add', 'tags := MAP {1: 1}', 'checkpoint-types'],
  ['add', "stats_parsed := {'tightBounds': 'true'}", 'checkpoint-types'],
  ['add', "stats_parsed := {'minValues': {'id': 'x'}}", 'checkpoint-types'],
  ['add', "stats_parsed := {'nullCount': {'id': 'x'}}", 'checkpoint-types'],
  ['remove', 'path := NULL::VARCHAR', 'checkpoint-types'],
  ['remove', 'dataChange := NULL::BOOLEAN', 'checkpoint-types'],
])("a checkpoint's %s with %s is %s", async (kind, assignment, code) => {
  const table = await withCheckpoint(set(kind, assignment));
  expect(await table.doctor.damage()).toMatchObject([{ code }]);
  await table.doctor.repair();
  expect(await table.doctor.ids()).toEqual(ALL);
});

test.each([
  ['in its schema', 'NULL::STRUCT(domain VARCHAR, configuration VARCHAR)'],
  ['in a row', "if(txn IS NULL, NULL, {domain: 'a', configuration: '', removed: NULL::BOOLEAN})"],
])("a checkpoint without a domain's removed %s is written again", async (_, domain) => {
  const table = await withCheckpoint(`${domain} AS domainMetadata`);
  expect(await table.doctor.damage()).toMatchObject([{ code: 'checkpoint-types' }]);
  await table.doctor.repair();
  expect(await table.doctor.damage()).toEqual([]);
});

test("a checkpoint's file format that Delta does not have is reported", async () => {
  const format = "format := {provider: 'x', options: MAP {}::MAP(VARCHAR, VARCHAR)}";
  const table = await withCheckpoint(set('metaData', format));
  expect(await table.doctor.damage()).toMatchObject([{ code: 'metadata-invalid' }]);
  await table.doctor.repair('inferred');
  expect(await table.doctor.ids()).toEqual(ALL);
});

test('a remove of an unknown file is damage only beside a live file like it', async () => {
  const table = await loaded();
  table.commit(2, { remove: { ...table.add, path: 'other.parquet', size: 1 } });
  expect(await table.doctor.damage()).toEqual([]);
  table.commit(3, { remove: { ...table.add, path: 'misspelled.parquet' } });
  expect(await table.doctor.damage()).toMatchObject([{ code: 'path-invalid', repairs: [] }]);
});

test('an empty string for a partition value that is text is advice', async () => {
  const table = await loaded();
  table.commit(2, ...readded({ partitionValues: { region: '' } })(table));
  expect((await table.doctor.diagnose()).findings).toMatchObject([
    { code: 'partition-value-invalid', severity: 'advice', repairs: [] },
  ]);
});

test('an empty string for a partition value that is a number is recorded as null', async () => {
  const table = await loaded();
  const fields = (all) => [...all, column('year', 'integer')];
  const add = { ...table.add, partitionValues: { region: 'eu', year: '' } };
  table.commit(2, metadata(table, { fields, partitionColumns: ['region', 'year'] }), { add });
  expect(await table.doctor.damage()).toMatchObject([{ code: 'partition-value-invalid' }]);
  await table.doctor.repair();
  expect(await table.live()).toMatchObject([{ partitionValues: { region: 'eu', year: null } }]);
});

test('a checkpoint with a tombstone for a live file keeps the file', async () => {
  const table = await withCheckpoint(set('remove', 'path := max(add.path) OVER ()'));
  expect(await table.doctor.damage()).toMatchObject([{ code: 'actions-contradict' }]);
  await table.doctor.repair('inferred');
  expect(await table.doctor.damage()).toEqual([]);
  expect(await table.doctor.ids()).toEqual(ALL);
});

test("a checkpoint's marker without a version is damage", async () => {
  const table = await withCheckpoint(set('txn', 'version := NULL::BIGINT'));
  expect(await table.doctor.damage()).toMatchObject([{ code: 'action-invalid' }]);
});

test.each([
  ['an unknown feature for readers only', { readerFeatures: ['novel'] }],
  ['a writer version that does not exist', { minWriterVersion: 8 }],
])('a protocol with %s is damage that has no repair', async (_, changes) => {
  const table = await loaded();
  table.commit(2, { protocol: { ...features([]).protocol, ...changes } });
  expect(await table.doctor.damage()).toMatchObject([{ code: 'protocol-invalid', repairs: [] }]);
});

test('a pointer whose schema of the checkpoint has no add is written again', async () => {
  const table = await loaded();
  await table.checkpoint();
  const struct = (...fields) => ({ type: 'struct', fields });
  const damageWith = (checkpointSchema) => {
    const pointer = { version: 1, size: 3, checkpointSchema };
    writeFileSync(table.inLog('_last_checkpoint'), JSON.stringify(pointer));
    return table.doctor.damage();
  };
  expect(await damageWith(struct(column('add', struct())))).toEqual([]);
  for (const add of ['string', struct(column('stats_parsed', 'string'))])
    expect(await damageWith(struct(column('add', add)))).toHaveLength(1);
  expect(await damageWith(struct())).toMatchObject([{ code: 'last-checkpoint-invalid' }]);
  await table.doctor.repair();
  expect(await table.doctor.damage()).toEqual([]);
});

test("a repair is not undone once its checkpoint is the log's only base", async () => {
  const table = await loaded();
  table.commit(2, ...configured({ 'delta.appendOnly': 'no' })(table));
  await table.doctor.repair('inferred');
  await table.doctor.plan({ kind: 'undo-repair' });
  [0, 1, 2].map(table.commitPath).forEach(lose);
  await expect(table.doctor.plan({ kind: 'undo-repair' })).rejects.toThrow('cleaned up');
  expect((await table.doctor.diagnose()).repairs).toMatchObject([
    { canUndo: false, undoRefusal: expect.stringContaining('cleaned up') },
  ]);
});

test.each([
  ['timestamp', "TIMESTAMPTZ '2024-01-01 00:00:00Z'"],
  ['string', "'text'"],
])('a bound of a %s that is a number is damage', async (type, value) => {
  const table = await loaded();
  const sql = `SELECT 5::BIGINT AS id, ${value} AS seen`;
  const { add } = await parquetFile(table, 'timed.parquet', sql);
  const stats = '{"numRecords":1,"maxValues":{"seen":7}}';
  table.commit(2, metadata(table, { fields: (all) => [...all, column('seen', type)] }), {
    add: { ...add, partitionValues: { region: 'eu' }, stats },
  });
  const [finding, ...others] = await table.doctor.damage();
  expect([finding.code, others]).toEqual(['data-file-statistics', []]);
  expect(finding.affects.flatMap(({ engines }) => engines)).toContain('Spark');
  await table.doctor.repair();
  expect(await table.doctor.damage()).toEqual([]);
});

test('the null count of a NOT NULL list may be that of its elements', async () => {
  const table = await loaded();
  const type = { type: 'array', elementType: 'long', containsNull: true };
  const tags = { ...column('tags', type), nullable: false };
  const { add } = await parquetFile(
    table,
    'tags.parquet',
    'SELECT 7::BIGINT AS id, [NULL, 1]::BIGINT[] AS tags',
  );
  const stats = '{"numRecords":1,"nullCount":{"tags":1}}';
  table.commit(
    2,
    ...redefined({ fields: (all) => [...all, tags] })(table),
    { remove: table.add },
    { add: { ...table.add, ...add, partitionValues: table.add.partitionValues, stats } },
  );
  expect((await table.doctor.damage()).map(({ code }) => code)).not.toContain('metadata-invalid');
});

test.each([
  ['short of the values', { highWaterMark: 1 }, 2],
  ['absent', {}, 2],
  ['short, counting down', { start: 5, step: -1, highWaterMark: 1 }, 0],
  ['right', { highWaterMark: 2 }, null],
  ['short of explicit values', { highWaterMark: 1, allowExplicitInsert: true }, null],
])("an identity column's mark is %s", async (_, given, due) => {
  const table = await loaded();
  const settings = Object.entries({ start: 0, step: 1, allowExplicitInsert: false, ...given });
  const own = Object.fromEntries(settings.map(([key, value]) => [`delta.identity.${key}`, value]));
  const fields = ([id, region]) => [{ ...id, metadata: own }, region];
  const protocol = { minReaderVersion: 1, minWriterVersion: 6 };
  table.commit(2, { protocol }, ...redefined({ fields })(table));
  expect(await table.doctor.damage()).toHaveLength(due === null ? 0 : 1);
  if (due === null) return;
  await table.doctor.repair();
  expect(actionsOf(table, 3, 'metaData')[0].schemaString).toContain(`highWaterMark":${due}`);
});

test.each([
  ['', 1],
  ['(id > 0', 1],
  ["region <> 'eu", 1],
  ["region <> ')' AND exists(array(id), x -> x >= 0)", 0],
  [String.raw`region <> 'it\'s'`, 0],
])('the constraint "%s" has %i faults', async (sql, faults) => {
  const table = await loaded();
  table.commit(2, ...configured({ 'delta.constraints.rule': sql })(table));
  expect(await table.doctor.damage()).toHaveLength(faults);
});

test('row ids may start again after row tracking was dropped', async () => {
  const table = await loaded();
  const ids = (baseRowId) => ({ baseRowId, defaultRowCommitVersion: 1 });
  const domainMetadata = { domain: 'delta.rowTracking', configuration: '{}', removed: true };
  table.commit(2, ...tracked(102, ids(100))(table));
  table.commit(3, { add: table.add }, { domainMetadata });
  table.commit(4, ...tracked(2, ids(0))(table));
  expect(await table.doctor.damage()).toEqual([]);
});

test.each([
  ['another schema', { fields: (all) => all.slice(1) }],
  ['no table id', { id: undefined }],
  ['another format', { format: { provider: 'orc' } }],
  ['another time of creation', { createdTime: 1 }],
])("a checksum with %s is damage, though the commit's own writer made it", async (_, changes) => {
  const table = await loaded();
  await table.checksum({ metadata: metadata(table, {}).metaData });
  expect(await table.doctor.damage()).toEqual([]);
  await table.checksum({ metadata: metadata(table, changes).metaData });
  expect(await table.doctor.damage()).toMatchObject([{ code: 'checksum-stale' }]);
});

describe('the writer', () => {
  test.each([
    ['a feature is missing', ZONELESS],
    ['the mark of row ids is too low', LOW_MARK],
  ])('refuses where %s, until the repair', async (_, harm) => {
    const table = await loaded();
    table.commit(2, ...harm(table));
    await expect(table.append(idRows([5], 'eu'))).rejects.toMatchObject({
      data: { code: 'broken-table', hint: expect.stringContaining('doctor') },
    });
    expect(existsSync(table.commitPath(3))).toBe(false);
    await table.doctor.repair();
    expect(await table.append(idRows([5], 'eu'))).toMatchObject({ outcome: 'committed' });
  });

  test('takes a change that cures the breach, and refuses one that brings it back', async () => {
    const table = await loaded();
    table.commit(2, ...configured({ 'delta.checkpointInterval': 'often' })(table));
    expect(await table.doctor.apply({ kind: 'restore', to: '1' })).toMatchObject({
      outcome: 'committed',
    });
    await expect(table.doctor.plan({ kind: 'restore', to: '2' })).rejects.toThrow(
      'property-invalid',
    );
  });
});

import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { scratchFolder } from '../../support/cli';
import { cut, keepLines, lose, doctorFor, range } from '../../support/damage';
import { padded } from '../../support/delta-log';
import { tempFolder } from '../../support/lake';
import { spark } from '../harness';
import { create, ID_AND_NAME, idsOf, insert, SharedTable } from './tables';

const without = (ids, ...gone) => ids.filter((id) => !gone.includes(id));
const ALL = without(range(0, 40), 3, 35);
const source = join(scratchFolder(), 'source');
const PROPERTIES = {
  enableDeletionVectors: true,
  enableRowTracking: true,
  enableInCommitTimestamps: true,
  checkpointPolicy: 'v2',
  checkpointInterval: 5,
  'columnMapping.mode': 'name',
};

/** Version 4 compacts a file that has a vector, 5 has a checkpoint, and 6 adds another vector. */
beforeAll(async () => {
  const statements = [
    create(ID_AND_NAME, PROPERTIES),
    insert(0, 10),
    insert(10, 30),
    'DELETE FROM $t WHERE id = 3',
    'OPTIMIZE $t',
    insert(30, 40),
    'DELETE FROM $t WHERE id = 35',
  ];
  await spark.sql(...statements.map((sql) => sql.replace('$t', `delta.\`${source}\``)));
}, 240_000);

function copy() {
  const table = new SharedTable(source).copy();
  const inLog = (name) => join(table.path, '_delta_log', name);
  const commit = (version) => inLog(`${padded(version)}.json`);
  return {
    table,
    inLog,
    commit,
    doctor: doctorFor(table.path),
    added(version) {
      const actions = readFileSync(commit(version), 'utf8').trim().split('\n');
      const { path } = actions.map((line) => JSON.parse(line)).find(({ add }) => add).add;
      return join(table.path, path);
    },
    /** So that neither Spark nor a repair can take a short cut. */
    dropChecksums() {
      for (const name of readdirSync(inLog('.'))) if (/\d\.crc/.test(name)) rmSync(inLog(name));
    },
  };
}

test("doctor finds no damage in Spark's table", async () => {
  expect((await copy().doctor.diagnose({ deep: true })).findings).toEqual([]);
});

test('a lost compaction comes back with its vector, and a rebuilt checkpoint carries it all', async () => {
  const { table, doctor, inLog, commit, added, dropChecksums } = copy();
  dropChecksums();
  lose(added(4));
  const sidecar = readdirSync(inLog('_sidecars')).find((name) => name.endsWith('.parquet'));
  cut(inLog(`_sidecars/${sidecar}`), 0.5);
  await doctor.repair();
  range(0, 5).map(commit).forEach(lose);
  expect(idsOf(await table.expectSameEverywhere())).toEqual(ALL);
  await table.sql(insert(40, 41));
  const rows = await table.sql('SELECT id, _metadata.row_id FROM $t');
  // The compaction used up 29 row ids.
  const expected = (id) => (id < 30 ? id : id + 29);
  expect(rows.filter(({ id, row_id }) => expected(Number(id)) !== Number(row_id))).toEqual([]);
  expect(rows).toHaveLength(ALL.length + 1);
});

test('a commit of vectors is rebuilt exactly from its checksum', async () => {
  const { table, doctor, commit } = copy();
  keepLines(commit(6), 1);
  await doctor.repair();
  expect(idsOf(await table.expectSameEverywhere())).toEqual(ALL);
});

test('an inferred commit gets fresh row ids and a commit time', async () => {
  const { table, doctor, inLog, commit, dropChecksums } = copy();
  dropChecksums();
  for (const name of readdirSync(inLog('.')))
    if (/checkpoint|06\.json/.test(name)) rmSync(inLog(name));
  cut(commit(5), 0);
  await doctor.repair('inferred');
  expect(idsOf(await table.expectSameAsSpark())).toEqual(without(range(0, 40), 3));
});

test('a lost file with a vector is given up, and the rest can be salvaged', async () => {
  const { table, doctor, added } = copy();
  lose(added(5));
  const salvaged = new SharedTable(join(tempFolder(), 'salvaged'));
  await doctor.apply({ kind: 'salvage', to: salvaged.path });
  await doctor.repair('lossy');
  const rows = await table.expectSameAsSpark();
  expect(idsOf(rows)).toEqual(without(range(0, 30), 3));
  expect(await salvaged.sparkRows()).toEqual(rows);
});

test('after invariants are repaired, the other engines read the table and Spark writes to it', async () => {
  const { table, doctor, commit, dropChecksums } = copy();
  dropChecksums();
  const actions = (version) =>
    Object.assign(
      {},
      ...readFileSync(commit(version), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
  const [{ protocol }, { add }] = [actions(0), actions(6)];
  const broken = [
    { protocol: { ...protocol, readerFeatures: [] } },
    { add: { ...add, modificationTime: undefined, stats: add.stats.replace('{', '{"x":NaN,') } },
  ];
  writeFileSync(commit(7), broken.map((action) => `${JSON.stringify(action)}\n`).join(''));
  expect((await doctor.damage()).map(({ code }) => code)).toEqual([
    'protocol-invalid',
    'action-invalid',
    'statistics-invalid',
    'commit-time-invalid',
  ]);
  await doctor.repair();
  expect(idsOf(await table.expectSameEverywhere())).toEqual(ALL);
  await table.sql(insert(40, 41));
  expect(await doctor.ids()).toEqual([...ALL, 40]);
});

import { copyFileSync, linkSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { servedLake } from '../../support/buckets';
import { deltaHistory, doctorFor, range } from '../../support/damage';
import { parquetFile } from '../../support/delta-log';
import { testService } from '../../support/lake';
import { FORMATS, recordingTable } from '../../support/recorded-files';

const SCHEMA = [
  namedField('id', { kind: 'long' }),
  namedField('score', { kind: 'double' }),
  namedField('note', { kind: 'string' }),
];
const ROWS = [
  { id: 1, score: -1, note: 'a' },
  { id: 2, score: 5, note: null },
  { id: 3, score: 9, note: null },
];
const [SCORE, NOTE] = [1, 2];
const recording = (column, wrong) => (written) => Object.assign(written.columns[column], wrong);

describe.each(FORMATS)('%s', (format) => {
  const start = () => recordingTable(format, SCHEMA);

  test.each([
    ['above its recorded maximum', SCORE, { max: 0 }, 'score = 5', [2]],
    ['below its recorded minimum', SCORE, { min: 6 }, 'score = 5', [2]],
    ['recorded as having none', NOTE, { nulls: 0 }, 'note IS NULL', [2, 3]],
    ['recorded as all null', NOTE, { nulls: 3, min: undefined, max: undefined }, "note = 'a'", [1]],
  ])('footers show rows that are hidden: %s', async (sentence, column, wrong, where, ids) => {
    const table = await start();
    await table.append(ROWS, recording(column, wrong));
    expect(await table.diagnose()).toMatchObject({
      depth: 'footers',
      findings: [
        {
          code: 'data-file-statistics',
          severity: 'damage',
          evidence: [expect.stringContaining(sentence)],
          affects: [
            {
              engines: expect.arrayContaining(['Lakewright']),
              effect: expect.stringContaining('Skip rows'),
            },
          ],
        },
      ],
    });
    await table.repair('lossless');
    expect(await table.ids({ where })).toEqual(ids);
    expect(await table.findings({ deep: true })).toEqual([]);
  });

  test.each([
    ['minimum above its maximum', SCORE, { min: 9, max: -1 }, 'score = 5', [2]],
    ['and yet has bounds', SCORE, { nulls: 3 }, 'score = 5', [2]],
    ['do not fit the row count', SCORE, { nulls: 4, max: 0 }, 'score = 5', [2]],
  ])('nothing is skipped by a contradiction: %s', async (sentence, column, wrong, where, ids) => {
    const table = await start();
    await table.append(ROWS, recording(column, wrong));
    expect(await table.ids({ where })).toEqual(ids);
    const damage = await table.damage();
    expect(damage).toMatchObject([{ evidence: [expect.stringContaining(sentence)] }]);
    expect(damage[0].affects.flatMap(({ engines }) => engines)).not.toContain('Lakewright');
    await table.apply({ kind: 'delete', where });
    expect(await table.ids()).toEqual([1, 3]);
  });

  test("a wide bound is damage only while it would be the table's maximum", async () => {
    const table = await start();
    await table.append(ROWS, recording(SCORE, { max: 20 }));
    expect(await table.findings()).toMatchObject([{ severity: 'damage' }]);
    await table.append([{ id: 4, score: 30 }]);
    expect(await table.findings()).toMatchObject([{ severity: 'advice' }]);
  });

  test('a footer shows nulls in a required column that has no statistics', async () => {
    const table = await recordingTable(format, [{ ...SCHEMA[0], nullable: false }]);
    await table.appendQuery('SELECT NULL::BIGINT AS id');
    expect(await table.damage()).toMatchObject([{ code: 'data-file-nulls' }]);
  });

  test('cut text, NaN and microseconds are no faults', async () => {
    const seen = namedField('seen', { kind: 'timestamp', zoned: true, unit: 'micros' });
    const table = await recordingTable(format, [...SCHEMA, seen]);
    await table.append([
      { id: 1, score: NaN, note: 'x'.repeat(5000), seen: '2024-01-01T00:00:00.000999Z' },
      { id: 2, score: 0.1, note: 'x'.repeat(4999), seen: '1500-01-01T00:00:00.000001Z' },
    ]);
    expect(await table.findings()).toEqual([]);
    expect(await table.diagnose({ deep: true })).toMatchObject({ depth: 'rows', findings: [] });
  });

  test('many files with one cause are one finding, and one repair', async () => {
    const table = await start();
    for (const id of range(0, 7))
      await table.append([{ id, score: 5 }], recording(SCORE, { min: 0, max: 1 }));
    expect(await table.findings()).toMatchObject([
      {
        title: '7 data files have wrong statistics',
        path: '.',
        rows: 7,
        evidence: [
          '7 files: The column score has values above its recorded maximum.',
          expect.any(String),
        ],
      },
    ]);
    await table.repair('lossless');
    expect(await table.ids({ where: 'score = 5' })).toEqual(range(0, 7));
  });

  test.each([
    ['data-file-size', 'inferred', { size: 16 }],
    ['data-file-rows', 'lossless', { records: 6 }],
    ['data-file-rows', 'inferred', { records: 6, size: 99_999 }],
  ])('%s is corrected, as %s', async (code, grade, wrong) => {
    const table = await start();
    let size;
    await table.append(ROWS, (written) => (({ size } = written), Object.assign(written, wrong)));
    expect(await table.damage()).toMatchObject([{ code, rows: 3 }]);
    const { repair, effect } = await table.repair(grade);
    expect([repair.losses, effect.after.rows]).toEqual([[], 3]);
    expect((await table.files()).map((file) => [file.size, file.records])).toEqual([[size, 3]]);
  });

  test('a file that another has replaced keeps its rows, and the repair is lossy', async () => {
    const table = await start();
    const [first, second] = [await table.append(ROWS), await table.append([{ id: 70 }])];
    copyFileSync(second, first);
    const { repair } = await table.repair('lossy');
    expect(repair.losses).toMatchObject([{ rows: null }]);
    expect(await table.ids()).toEqual([70, 70]);
  });

  test('a moved file is relinked, and another of its name is not', async () => {
    const table = await start();
    const [moved, lost] = [await table.append(ROWS), await table.append([{ id: 4 }])];
    const other = await table.append([{ id: 5 }]);
    const elsewhere = (path) => join(dirname(path), 'a b', basename(path));
    mkdirSync(dirname(elsewhere(moved)));
    renameSync(moved, elsewhere(moved));
    rmSync(lost);
    copyFileSync(other, elsewhere(lost));
    const { repair } = await table.repair('lossy');
    expect(repair.fixes.map(({ code, grade }) => `${code} ${grade}`).sort()).toEqual([
      'data-file-misplaced inferred',
      'data-file-missing lossy',
    ]);
    expect(await table.ids()).toEqual([1, 2, 3, 5]);
  });
});

test("Delta's statistics need cover only the rows that a vector leaves", async () => {
  const table = await deltaHistory({ 'delta.enableDeletionVectors': 'true' });
  await table.add([1, 2, 3]);
  const [add] = await table.live();
  const upTo = (id) => JSON.stringify({ numRecords: 3, minValues: { id: 1 }, maxValues: { id } });
  await table.deleteByVector({ ...add, stats: upTo(2) }, [2]);
  const doctor = doctorFor(table.path);
  expect(await doctor.damage({ deep: true })).toEqual([]);

  table.commit(3, { add: { ...(await table.live())[0], stats: upTo(1) } });
  await doctor.repair('lossless');
  expect(await doctor.ids({ where: 'id > 1' })).toEqual([2]);
});

test('a checkpoint that is queried in place skips by no contradiction', async () => {
  const table = await deltaHistory();
  for (const id of range(0, 4)) await table.add([id, 100]);
  const bounds = (min, max, nulls = 0) =>
    JSON.stringify({
      numRecords: 2,
      minValues: { id: min },
      maxValues: { id: max },
      nullCount: { id: nulls },
    });
  const stats = [bounds(1, 2), bounds(2, 1), bounds(1, 2, 3), bounds(1, 2, 2)];
  table.commit(
    5,
    ...(await table.live()).map((add, at) => ({ add: { ...add, stats: stats[at] } })),
  );
  await table.checkpoint();
  expect(await doctorFor(table.path).ids({ where: 'id = 100' })).toEqual([100, 100, 100]);
});

test('in object storage, only the footer of a sound file is fetched', async () => {
  const { env, address, local, requests } = await servedLake();
  const sql = 'SELECT CAST(hash(range) >> 1 AS BIGINT) AS id FROM range(50000)';
  const { add } = await parquetFile(local, 'region=eu/large.parquet', sql);
  const stats = '{"numRecords":50000}';
  local.commit(3, { add: { ...add, stats, partitionValues: { region: 'eu' } } });
  const doctor = doctorFor(address.table, testService({ env }));
  expect(await doctor.diagnose()).toMatchObject({ depth: 'footers', health: 'healthy' });
  const fetched = requests.filter(({ key }) => key.endsWith('large.parquet'));
  expect(fetched.reduce((total, { bytes }) => total + bytes, 0)).toBeLessThan(add.size / 100);
});

test('a table with too many footers is checked for contradictions, and says so', async () => {
  const table = await deltaHistory();
  const file = await table.add([1]);
  const [add] = await table.live();
  const adds = range(0, 2000).map((index) => {
    linkSync(file, join(table.path, `${index}.parquet`));
    const stats = index === 7 ? add.stats.replace('"minValues":{"id":1', '$&0') : add.stats;
    return { add: { ...add, path: `${index}.parquet`, stats } };
  });
  table.commit(2, ...adds);
  const { depth, findings, checks } = await doctorFor(table.path).diagnose();
  expect(depth).toBe('metadata');
  expect(findings[0]).toMatchObject({ path: '7.parquet', repairs: [{ grade: 'lossless' }] });
  expect(checks.find(({ id }) => id === 'statistics').detail).toContain('only against themselves');
});

test('a negative row count in an Iceberg manifest is corrected', async () => {
  const table = await recordingTable('iceberg', SCHEMA);
  await table.append(ROWS, (written) => Object.assign(written, { records: -2, columns: [] }));
  expect(await table.damage()).toContainEqual(expect.objectContaining({ code: 'data-file-rows' }));
  await table.repair('lossless');
  expect((await table.files()).map(({ records }) => records)).toEqual([3]);
});

test('an Iceberg bound of the wrong length is recomputed', async () => {
  const table = await recordingTable('iceberg', SCHEMA);
  const asText = ({ columns }) => {
    const [field] = columns[SCORE].path;
    const path = [{ ...field, type: { kind: 'string' } }];
    Object.assign(columns[SCORE], { path, min: 'low', max: 'top' });
  };
  await table.append(ROWS, asText);
  expect(await table.damage()).toMatchObject([
    { code: 'data-file-statistics', evidence: [expect.stringContaining('no value of its type')] },
  ]);
  await table.repair('lossless');
  expect(await table.findings({ deep: true })).toEqual([]);
});

test('a required field may be null only where its struct is', async () => {
  const height = namedField('height', { kind: 'double' }, false);
  const place = namedField('place', { kind: 'struct', fields: [height] });
  const table = await recordingTable('delta', [SCHEMA[0], place]);
  await table.appendQuery('SELECT 1::BIGINT AS id, NULL::STRUCT(height DOUBLE) AS place');
  expect(await table.damage({ deep: true })).toEqual([]);
  await table.appendQuery('SELECT 2::BIGINT AS id, {height: NULL::DOUBLE} AS place');
  expect(await table.damage({ deep: true })).toMatchObject([{ code: 'data-file-nulls' }]);
});

test("a footer shows a required field with more nulls than its struct's other fields", async () => {
  const fields = ['width', 'height'].map((name) => namedField(name, { kind: 'double' }, false));
  const table = await recordingTable('delta', [
    SCHEMA[0],
    namedField('box', { kind: 'struct', fields }),
  ]);
  await table.appendQuery(
    'SELECT 1::BIGINT AS id, {width: 1::DOUBLE, height: NULL::DOUBLE} AS box',
  );
  expect(await table.damage()).toMatchObject([{ code: 'data-file-nulls' }]);
});

test('a mapped column that is stored under its id and another name is damage', async () => {
  const table = await recordingTable('delta', [SCHEMA[0]], { 'delta.columnMapping.mode': 'name' });
  await table.append([{ id: 1 }]);
  expect(await table.damage()).toEqual([]);
  await table.appendQuery('SELECT 2::BIGINT AS id');
  expect(await table.damage()).toMatchObject([
    { evidence: expect.arrayContaining([expect.stringContaining('under another name')]) },
  ]);
});

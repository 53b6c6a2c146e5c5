import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { PositionReader } from '../../src-main/engine/iceberg/files/positions';
import { isCorrupt } from '../../src-main/engine/scan/corruption';
import { readParquetSql } from '../../src-main/engine/scan/parquet-schema';
import { LIMITS } from '../../src-main/engine/util/limits';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { withBoundedSession } from '../../src-main/engine/writer/writer';
import { commitDeletes } from '../engine/iceberg/delete-files';
import { openTable } from '../engine/iceberg/tables';
import { parquetFiles, saved, site } from '../engine/import/files';
import { serveFolder } from '../support/buckets';
import { doctorFor, filledDelta } from '../support/damage';
import { checkpointFile, padded, stateAt } from '../support/delta-log';
import { fingerprint, tableAt, tempFolder, testContext, testService } from '../support/lake';
import { parquetBomb, type Shape } from '../support/parquet-bombs';
import { seedTable } from './seeds';

const MIB = 2 ** 20;
const MEMORY = 'needs more than its share of memory';
const REPEATS = 'repeats more than 1 GiB of values';
const LARGE_PAGE = { valueBytes: 1500 * MIB };
const REPEATED_VALUE = { valueBytes: MIB, rows: 2048 };

/** A refusal that names the file, and gives a next step. */
const past = (path: string, words: string) =>
  expect.objectContaining({
    code: 'unsupported',
    message: expect.stringMatching(new RegExp(`${path}\\W+(It )?${words}`)),
    data: expect.objectContaining({ path, hint: expect.stringContaining('damage') }),
  });

/** Databases that start after this find themselves in a container of this size. */
function smallMachine(mebibytes = 128) {
  const spy = vi.spyOn(process, 'constrainedMemory').mockReturnValue(mebibytes * MIB);
  onTestFinished(() => spy.mockRestore());
}

function shrinkRowLimits() {
  for (const limit of ['rowBytes', 'resultBytes'] as const) {
    const usual = LIMITS[limit];
    Object.assign(LIMITS, { [limit]: usual / 16 });
    onTestFinished(() => void Object.assign(LIMITS, { [limit]: usual }));
  }
}

/** A Delta table of one sound file, and of a second in version 1. */
function tableWith(shape: Shape, path = join(tempFolder(), 'table')) {
  const { columns = ['a'], elements } = shape;
  const type = elements ? { type: 'array', elementType: 'string', containsNull: true } : 'string';
  const fields = columns.map((name) => ({ name, type, nullable: true, metadata: {} }));
  const commit = (version: number, name: string, content: Buffer, ...others: object[]) => {
    saved(join(path, name), content);
    const add = { path: name, size: content.length, partitionValues: {}, dataChange: true };
    const actions = [...others, { add: { ...add, modificationTime: 1 } }];
    const lines = actions.map((action) => `${JSON.stringify(action)}\n`);
    saved(join(path, '_delta_log', `${padded(version)}.json`), lines.join(''));
  };
  const schemaString = JSON.stringify({ type: 'struct', fields });
  const format = { provider: 'parquet', options: {} };
  commit(
    0,
    'sound.parquet',
    parquetBomb({ columns, elements: elements && 2 }),
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    { metaData: { id: 'a', format, schemaString, partitionColumns: [], configuration: {} } },
  );
  commit(1, 'large.parquet', parquetBomb(shape));
  return { ...doctorFor(path), path, file: join(path, 'large.parquet') };
}

async function expectNoRepair(path: string, words: string) {
  const [doctor, before] = [doctorFor(path), fingerprint(path)];
  const found = await doctor.diagnose({ deep: true }).catch((error) => ({
    health: 'unchecked',
    obstacles: [error.data],
  }));
  expect(found.health).toBe('unchecked');
  expect(found.obstacles.map(({ message }) => message).join()).toContain(words);
  await expect(doctor.apply({ kind: 'repair', accept: 'lossy', deep: true })).rejects.toMatchObject(
    {
      code: expect.stringMatching(/unsupported|nothing-to-change/),
    },
  );
  expect(fingerprint(path)).toEqual(before);
}

const withSession = (work) => testContext().database.withSession(UNATTENDED, work);

describe('a small file that stands for gigabytes is refused by name', () => {
  const columns = Array.from({ length: 20 }, (_, index) => `c${index}`);
  test.each<[string, Shape, string]>([
    ['one page', LARGE_PAGE, MEMORY],
    ['a page that the footer understates', { ...LARGE_PAGE, claims: { chunkBytes: 9 } }, MEMORY],
    ['a page whose header overstates it', { claims: { pageBytes: 2 ** 31 - 2 } }, MEMORY],
    ['many columns', { valueBytes: 6 * MIB, columns }, MEMORY],
    ['a repeated value', { ...REPEATED_VALUE, claims: { chunkBytes: 9 } }, REPEATS],
    ['values repeated in many columns', { valueBytes: 2 ** 15, rows: 2048, columns }, REPEATS],
    ['a list of two billion elements', { elements: 2 ** 31 - 2 }, REPEATS],
    ['a list of fifty million', { elements: 50e6 }, REPEATS],
    ['a list of ten million', { elements: 10e6 }, MEMORY],
  ])('%s', async (_, shape, words) => {
    smallMachine();
    const table = tableWith(shape);
    expect(statSync(table.file).size).toBeLessThan(50_000);
    await expect(table.cells()).rejects.toEqual(past(table.file, words));
    expect(await table.cells({ at: '0' })).toHaveLength(1);
  });

  test.each<[Shape, string]>([
    [LARGE_PAGE, MEMORY],
    [REPEATED_VALUE, REPEATS],
  ])('by every reader of data files and sources, and is not damage', async (shape, words) => {
    smallMachine();
    const table = tableWith(shape);
    const refusal = past(table.file, words);
    await expect(table.query('SELECT max(a) FROM t')).rejects.toEqual(refusal);
    await expect(table.exported()).rejects.toEqual(refusal);
    await expect(table.exported({ format: 'arrow' })).rejects.toEqual(refusal);
    const diff = { from: '0', to: '1', offset: 0, limit: 10 };
    await expect(table.call('diff.rows', diff)).rejects.toEqual(refusal);
    await expect(table.apply({ kind: 'delete', where: "a <> 'y'" })).rejects.toEqual(refusal);
    await expectNoRepair(table.path, words);
    const footer = await table.call('files.footer', { path: 'large.parquet', offset: 0, limit: 1 });
    expect(footer.rows).toBe(shape.rows ?? 1);

    const source = { files: [table.file] };
    await expect(site().apply({ kind: 'create', format: 'delta', source })).rejects.toEqual(
      refusal,
    );
  });

  test('in a folder to convert', async () => {
    const { path, file, plan } = tableWith(REPEATED_VALUE);
    rmSync(join(path, '_delta_log'), { recursive: true });
    await expect(plan({ kind: 'convert', format: 'delta' })).rejects.toEqual(past(file, REPEATS));
  });

  test('in a bucket, by its location and not by its copy', async () => {
    smallMachine();
    const root = tempFolder();
    const service = testService({ env: (await serveFolder(root)).env });
    for (const [name, shape, words] of [
      ['page', LARGE_PAGE, MEMORY],
      ['value', REPEATED_VALUE, REPEATS],
    ] as const) {
      tableWith(shape, join(root, 'lake', name));
      const table = tableAt({ table: `s3://lake/${name}` }, service);
      await expect(table.exported()).rejects.toEqual(
        past(`s3://lake/${name}/large.parquet`, words),
      );
    }
  });

  test('as a checkpoint or a sidecar', async () => {
    const table = await filledDelta();
    const state = stateAt(table, 4);
    const name = `${padded(4)}.checkpoint.parquet`;
    const add = { ...state.find((action) => action.add).add, path: 'x'.repeat(9 * MIB) };
    const checkpoint = await checkpointFile(table, name, [...state, { add }]);
    smallMachine(32);
    await expect(doctorFor(table.path).cells()).rejects.toEqual(past(checkpoint, MEMORY));
    await expectNoRepair(table.path, MEMORY);

    const sidecar = saved(join(table.path, '_delta_log/_sidecars/a'), parquetBomb(REPEATED_VALUE));
    rmSync(checkpoint);
    await checkpointFile(table, name, [
      ...state.filter(({ add }) => !add),
      { sidecar: { path: 'a' } },
    ]);
    await expect(doctorFor(table.path).cells()).rejects.toEqual(past(sidecar, REPEATS));
    await expectNoRepair(table.path, REPEATS);
  });

  test('as an Iceberg delete file', async () => {
    const table = await seedTable('iceberg', { partitioning: [] });
    const content = parquetBomb({ ...LARGE_PAGE, columns: ['file_path', 'pos'] });
    const path = saved(join(table.path, 'data/deletes.parquet'), content);
    const size = { file_size_in_bytes: content.length, record_count: 1 };
    const file = { content: 1, file_path: path, file_format: 'PARQUET', ...size };
    await commitDeletes(await openTable(table.path), [file]);
    smallMachine();
    await expect(doctorFor(table.path).cells()).rejects.toEqual(past(path, MEMORY));
    await expectNoRepair(table.path, MEMORY);
  });

  test('when parquet-wasm runs short of memory, which is no second opinion', async () => {
    const path = saved(join(tempFolder(), 'a'), parquetBomb({ claims: { pageBytes: 1100 * MIB } }));
    await expect(isCorrupt(path, 'Unknown.', UNATTENDED)).rejects.toEqual(past(path, MEMORY));
  });
});

describe('a footer', () => {
  test('that counts row groups which it lacks is corrupt', async () => {
    const table = tableWith({ claims: { rowGroups: 100e6 } });
    await expect(table.cells()).rejects.toThrow('large.parquet is corrupt');
    expect(await table.damage({ deep: true })).toMatchObject([{ code: 'data-file-torn' }]);
  });

  test('of millions of entries is past the limit', async () => {
    // The header of its schema: a list of 2 ** 21 structs.
    const footer = Buffer.concat([Buffer.from('29fc80808001', 'hex'), Buffer.alloc(2 ** 21)]);
    const length = Buffer.from(Uint32Array.of(footer.length).buffer);
    const table = tableWith({});
    writeFileSync(
      table.file,
      Buffer.concat([Buffer.from('PAR1'), footer, length, Buffer.from('PAR1')]),
    );
    await expect(table.cells()).rejects.toEqual(
      past(table.file, 'has more than 2,000,000 entries'),
    );
  });
});

describe('rows reach JavaScript', () => {
  test('in batches of a bounded size, each whole and in order', () =>
    withSession(async (session) => {
      const { batches } = await session.stream(`SELECT range::INTEGER,
        CASE WHEN range % 3 > 0 THEN {texts: [repeat('x', 1000000) || range]} END FROM range(60)`);
      const found = [];
      for await (const rows of batches)
        found.push(rows.map(([id, value]) => [id, value?.entries.texts.items[0].slice(1e6)]));
      expect(found).toHaveLength(2);
      expect(found.flat()).toEqual(
        Array.from({ length: 60 }, (_, id) => [id, id % 3 > 0 ? String(id) : undefined]),
      );
    }));

  test('only if one row, or a result that is held whole, fits', () =>
    withSession(async (session) => {
      shrinkRowLimits();
      const row = `SELECT map {'a': encode(repeat('x', 9000000))}`;
      const count = async (sql: string) => (await session.rows(sql)).length;
      expect(await count(row)).toBe(1);
      await expect(count(`${row} FROM range(4)`)).rejects.toThrow('64 MiB of rows at once');
      await expect(count(`SELECT range(1100000)`)).rejects.toThrow('row larger than 32 MiB');
    }));
});

test('files that are merely large or compressible are read', async () => {
  const [once, constant] = await parquetFiles(
    tempFolder(),
    {
      // Its dictionary makes it a suspect.
      once: `SELECT CASE range WHEN 7 THEN repeat('x', 9000000) ELSE 'y' END FROM range(5000)`,
      constant: `SELECT [0, 0, 0], repeat('x', 100) FROM range(300000)`,
    },
    ', COMPRESSION zstd, ROW_GROUP_SIZE 1000000',
  );
  const repeated = saved(`${once}-repeated`, parquetBomb({ valueBytes: MIB / 2, rows: 1e6 }));
  await withSession(async (session) => {
    const count = async (path) => session.count(`FROM ${await readParquetSql(session, [path])}`);
    expect([await count(once), await count(constant), await count(repeated)]).toEqual([
      5000, 3e5, 1e6,
    ]);
  });
});

test("a query's own appetite is not blamed on a file of large rows", async () => {
  smallMachine(640);
  const table = tableWith({ valueBytes: 65 * MIB });
  await expect(table.query('SELECT list(range) FROM t, range(1000000000)')).rejects.toMatchObject({
    code: 'query-failed',
    message: 'The query ran out of memory.',
  });
});

test.each<[string, Shape]>([
  ['one row group', { valueBytes: 100 * MIB }],
  ['many small row groups', { valueBytes: MIB, rowGroups: 100 }],
])('a write has room for large rows in %s', async (_, shape) => {
  const { file } = tableWith(shape);
  const limit = await withBoundedSession(testContext(), UNATTENDED, async (session) => {
    await readParquetSql(session, [file]);
    return session.rows(`SELECT current_setting('memory_limit')`);
  });
  expect(limit).toEqual([['1.1 GiB']]);
});

test('position deletes are read though they are more than a row or a result may hold', async () => {
  shrinkRowLimits();
  const [path] = await parquetFiles(tempFolder(), {
    deletes: `SELECT 'a' AS file_path, 4299999 - range AS pos FROM range(4300000)`,
  });
  const file = { file_format: 'PARQUET', file_size_in_bytes: statSync(path).size };
  const positions = await new PositionReader(testContext()).inParquet(path, file, 'a');
  expect([positions.length, positions.every((pos, at) => pos === at)]).toEqual([4.3e6, true]);
});

test('no reader of rows passes over the check of repeats', () => {
  const engine = join(import.meta.dirname, '../../src-main/engine');
  const unchecked = readdirSync(engine, { recursive: true, encoding: 'utf8' })
    // The writer reads back only what it has just written.
    .filter((name) => name.endsWith('.ts') && !name.startsWith('writer'))
    .filter((name) =>
      /read_parquet\(\$\{await \w+\.fileList/.test(readFileSync(join(engine, name), 'utf8')),
    );
  expect(unchecked).toEqual([]);
});

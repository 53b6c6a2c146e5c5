import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parseJson, parseVerbatim } from '../../src-main/engine/codecs/json';
import { decodePositions } from '../../src-main/engine/codecs/roaring';
import { parseSchema } from '../../src-main/engine/delta/schema';
import { parseDataType } from '../../src-main/engine/expression';
import { toSchema } from '../../src-main/engine/iceberg/metadata/schemas';
import { gunzipWithinLimit, LIMITS } from '../../src-main/engine/util/limits';
import { FORMATS } from '../engine/import/files';
import { gzipBomb, nestedJson, runsBitmap, vectorFile } from '../support/bombs';
import { filledDelta, doctorFor } from '../support/damage';
import { actionsOf, column, features, metadata, remove } from '../support/delta-log';
import { fingerprint } from '../support/lake';
import { icebergSeed, seedTable } from './seeds';

const past = (words: string) =>
  expect.objectContaining({ code: 'unsupported', message: expect.stringContaining(words) });
const many = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));
const nestedType = (depth) => `${'struct<a: '.repeat(depth)}int${'>'.repeat(depth)}`;

describe('up to a limit works, and one more is refused', () => {
  test.each([parseJson, parseVerbatim])('nesting of JSON', (parse) => {
    expect(JSON.stringify(parse(nestedJson(LIMITS.jsonDepth)))).toBe(nestedJson(LIMITS.jsonDepth));
    expect(() => parse(nestedJson(LIMITS.jsonDepth + 1))).toThrow(past('nested more than 500'));
    expect(parse(JSON.stringify([`\\"${'['.repeat(5000)}`]))).toHaveLength(1);
  });

  test('values in JSON', () => {
    const list = (values) => `[${'"",'.repeat(values - 1)}""]`;
    expect((parseJson(list(LIMITS.jsonValues)) as string[]).length).toBe(LIMITS.jsonValues);
    expect(() => parseJson(list(LIMITS.jsonValues + 1))).toThrow(past('10,000,000 values'));
  });

  test('columns', () => {
    const struct = (length) => ({
      type: 'struct' as const,
      fields: many(length, (id) => ({ id, name: `c${id}`, required: false, type: 'long' })),
    });
    const delta = (length) => parseSchema(JSON.stringify(struct(length)), 'none');
    for (const parse of [delta, (length) => toSchema(struct(length))]) {
      expect(parse(LIMITS.columns).length).toBe(LIMITS.columns);
      expect(() => parse(LIMITS.columns + 1)).toThrow(past('100,000 columns'));
    }
  });

  test.each(FORMATS)('nesting of types, in %s', async (format) => {
    const table = await seedTable(format);
    await table.alter(`ADD COLUMN deep ${nestedType(LIMITS.typeDepth)}`);
    const deep = many(LIMITS.typeDepth, () => 'a').reduce((inner) => `{"a":${inner}}`, '7');
    await table.commit({ kind: 'import', source: table.source('a.jsonl', `{"deep":${deep}}`) });
    expect(await table.exported({ where: 'id IS NULL' })).toContain(deep);
    expect(() => parseDataType(nestedType(LIMITS.typeDepth + 1))).toThrow('nested more than 50');
    // Neither part is past the limit, but the table would be.
    await expect(
      table.alter(`ADD COLUMN place.deep ${nestedType(LIMITS.typeDepth)}`),
    ).rejects.toThrow('nested more than 50');
    const source = table.source('b.jsonl', `{"deeper":{"a":${deep}}}`);
    await expect(table.plan({ kind: 'import', source, addColumns: true })).rejects.toThrow(
      'nested more than 50',
    );
  });

  test('decompressed size', async () => {
    const packed = gzipBomb(LIMITS.unpackedBytes);
    expect((await gunzipWithinLimit(packed)).length).toBe(LIMITS.unpackedBytes);
    const more = Buffer.concat([packed, gzipSync(' ')]);
    await expect(gunzipWithinLimit(more)).rejects.toEqual(past('256 MiB once decompressed'));
  });

  test('length of a line', async () => {
    const table = await filledDelta();
    const line = (length) => `${'{"commitInfo":{"note":"'.padEnd(length - 3, 'x')}"}}\n`;
    writeFileSync(table.commitPath(5), line(LIMITS.lineLength));
    expect((await doctorFor(table.path).call('table.info')).version).toBe('5');
    writeFileSync(table.commitPath(5), line(LIMITS.lineLength + 1));
    await expectNoRepair(table.path, '5.json has a line longer than 64 MiB');
  });

  test('size of a document', async () => {
    const table = await seedTable('delta');
    const plan = JSON.stringify(await table.plan({ kind: 'checkpoint' }));
    const path = join(table.folder, 'plan.json');
    writeFileSync(path, plan.padEnd(LIMITS.documentBytes));
    expect((await table.service.call('plan.load', { path })).plan).toEqual(JSON.parse(plan));
    writeFileSync(path, ' ', { flag: 'a' });
    await expect(table.service.call('plan.load', { path })).rejects.toEqual(past('than 64 MiB'));
  });

  test('rows in a deletion vector', () => {
    const rows = LIMITS.deletedRows;
    expect(decodePositions(runsBitmap(rows), rows).at(-1)).toBe(rows - 1);
    expect(() => decodePositions(runsBitmap(rows + 1), rows + 1)).toThrow(past('100,000,000 rows'));
  });
});

/** The doctor refuses or names an obstacle. It finds no damage, and repair changes nothing. */
async function expectNoRepair(path: string, words: string) {
  const [doctor, before] = [doctorFor(path), fingerprint(path)];
  await expect(doctor.cells()).rejects.toEqual(past(words));
  const found = await doctor.diagnose({ deep: true }).catch((error) => ({
    health: 'unchecked',
    obstacles: [error.data],
  }));
  expect(found).toMatchObject({ health: 'unchecked', obstacles: [past(words)] });
  const repair = { kind: 'repair', accept: 'lossy', advice: true, deep: true };
  await expect(doctor.apply(repair)).rejects.toMatchObject({
    code: expect.stringMatching(/unsupported|nothing-to-change/),
  });
  expect(fingerprint(path)).toEqual(before);
}

describe('a file past a limit is never taken for damage', () => {
  test('a Delta commit, schema or deletion vector', async () => {
    const table = await filledDelta();
    writeFileSync(table.commitPath(5), `{"commitInfo":{"a":${nestedJson(600)}}}\n`);
    await expectNoRepair(table.path, '5.json is nested more than 500 deep');

    const type = many(51, () => 0).reduce(
      (elementType) => ({ type: 'array', elementType }),
      'long',
    );
    table.commit(5, metadata(table, { fields: (fields) => [...fields, column('deep', type)] }));
    await expectNoRepair(table.path, 'has a type nested more than 50 deep');

    const [add] = actionsOf(table, 4, 'add');
    const deletionVector = vectorFile(join(table.path, 'vector.bin'), 2 * LIMITS.deletedRows);
    const marked = { ...add, stats: `{"numRecords":${3 * LIMITS.deletedRows}}`, deletionVector };
    table.commit(5, features(['deletionVectors']), { add: marked }, remove(add));
    const [doctor, refusal] = [doctorFor(table.path), past('deletes more than 100,000,000 rows')];
    await expect(doctor.cells()).rejects.toEqual(refusal);
    // The file's footer belies its row count. The vector is not blamed, and no row is given up.
    expect(await doctor.diagnose({ deep: true })).toMatchObject({
      findings: [{ code: 'data-file-rows' }],
      obstacles: [refusal],
    });
  });

  test('an Iceberg metadata file', async () => {
    const table = await icebergSeed();
    const text = readFileSync(table.metadata, 'utf8');
    writeFileSync(table.metadata, text.replace('{', `{"a":${nestedJson(600)},`));
    await expectNoRepair(table.path, 'metadata.json is nested more than 500 deep');
  });
});

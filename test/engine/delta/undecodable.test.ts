import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backUp, lose, doctorFor } from '../../support/damage';
import { parquetFile } from '../../support/delta-log';
import { deltaTable, ID_AND_REGION } from '../../support/lake';

/** A table of one uncompressed file, in whose bytes `from` has become `to`. */
async function patched(from: string, to: string) {
  const table = await deltaTable({ schema: ID_AND_REGION });
  const rows = "SELECT 1::BIGINT AS id, 'Cafe' AS region";
  table.commit(1, await parquetFile(table, 'a.parquet', rows, ', COMPRESSION uncompressed'));
  const file = join(table.path, 'a.parquet');
  writeFileSync(file, readFileSync(file, 'latin1').replaceAll(from, to), 'latin1');
  return { table, file, doctor: doctorFor(table.path) };
}

const LOSSY = { kind: 'repair', accept: 'lossy', deep: true };

test('text that is not UTF-8 is refused by name, and its file is never given up', async () => {
  const { table, file, doctor } = await patched('Cafe', 'Caf\xe9');
  await expect(table.cells()).rejects.toThrow(/a\.parquet\. It holds text that is not UTF-8/);
  expect(await doctor.damage({ deep: true })).toMatchObject([
    { code: 'data-file-types', evidence: ['It holds text that is not UTF-8.'], repairs: [] },
  ]);
  await expect(doctor.plan(LOSSY)).rejects.toThrow();

  const backup = backUp(table.path);
  lose(file);
  expect((await doctor.plan({ ...LOSSY, backup })).repair.grade).toBe('lossless');
});

test('such a file is adopted into a lost commit', async () => {
  const { table, doctor } = await patched('Cafe', 'Caf\xe9');
  table.commit(1);
  const { repair } = await doctor.plan({ kind: 'repair', accept: 'lossy' });
  expect(repair).toMatchObject({ grade: 'inferred', losses: [], adopted: [{ rows: 1 }] });
});

test('a file in a codec that we lack is unchecked, not damaged', async () => {
  // In the footer, the codec follows the column's name. 3 is LZO, which Thrift spells as 6.
  const { doctor } = await patched('region\x15\x00', 'region\x15\x06');
  const { findings, obstacles } = await doctor.diagnose({ deep: true });
  expect(findings).toEqual([]);
  expect(obstacles).toMatchObject([{ message: expect.stringContaining('LZO') }]);
  await expect(doctor.plan(LOSSY)).rejects.toThrow(/LZO/);
});

test('a file that DuckDB calls corrupt is given up only if parquet-wasm fails on it too', async () => {
  // A page header gives two sizes, each 8 here. parquet-wasm needs only the second.
  const sizes = '\x15\x10\x15\x10';
  const doubtful = await patched(sizes, '\x15\x14\x15\x10');
  expect(await doubtful.doctor.diagnose({ deep: true })).toMatchObject({
    findings: [{ code: 'data-file-malformed', repairs: [] }],
    obstacles: [],
  });
  await expect(doubtful.doctor.plan(LOSSY)).rejects.toThrow(/cannot be repaired/);

  const { table, doctor } = await patched(sizes, '\x15\x10\x15\x14');
  expect(await doctor.damage({ deep: true })).toMatchObject([{ code: 'data-file-torn' }]);
  await expect(table.cells()).rejects.toThrow(/a\.parquet is corrupt/);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UPSERT } from '../../../src-main/contract/row-changes';
import { deltaTable, idRows, tempFolder } from '../../support/lake';

test('a merge that sets the partition column moves just the rows whose value differs', async () => {
  const table = await deltaTable();
  const regions = ['stays', 'lower', 'higher', 'nulled', 'all', null];
  await table.append(regions.flatMap((region, at) => idRows([at * 10, at * 10 + 1], region)));
  const moves = { 10: 'a', 20: 'z', 30: null, 40: 'b', 41: 'b', 50: 'c' };
  const after = (await table.cells()).map(([id, region]) => ({
    id: Number(id),
    region: id in moves ? moves[id] : region,
  }));
  const file = join(tempFolder(), 'rows.jsonl');
  writeFileSync(file, after.map((row) => JSON.stringify(row)).join('\n'));
  await table.apply({
    kind: 'merge',
    source: { files: [file] },
    on: 't.id = s.id',
    clauses: UPSERT,
  });
  expect((await table.cells()).sort()).toEqual(
    after.map(({ id, region }) => [String(id), region]).sort(),
  );
});

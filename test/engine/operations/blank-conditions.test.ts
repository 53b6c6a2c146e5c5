import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deltaTable, idRows, tempFolder } from '../../support/lake';

test('a condition that says nothing never means every row', async () => {
  const table = await deltaTable();
  await table.append(idRows([1, 2]));
  const source = { files: [join(tempFolder(), 'rows.csv')] };
  writeFileSync(source.files[0], 'id,region\n3,eu\n');
  const merge = { kind: 'merge', source };
  for (const where of ['', ' ', '\t\n', '\u00a0', '\u200b', '-- id = 1', '/* id = 1 */', '()']) {
    for (const intent of [
      { kind: 'import', source, replace: where },
      { kind: 'delete', where },
      { kind: 'update', set: ['id = 0'], where },
      { kind: 'deduplicate', keys: ['region'], where },
      { kind: 'optimize', where },
      { ...merge, on: where, clauses: ['MATCHED THEN DELETE'] },
      { ...merge, on: 't.id = s.id', clauses: [`NOT MATCHED BY SOURCE AND ${where}\nTHEN DELETE`] },
    ]) {
      await expect(table.plan(intent), JSON.stringify(intent)).rejects.toMatchObject({
        code: expect.stringMatching(/^invalid-/),
      });
    }
  }
  expect(await table.ids({ where: ' ' })).toEqual([1, 2]);
});

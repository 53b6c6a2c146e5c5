import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { actionsOf, padded, remove } from '../../support/delta-log';
import { deltaTable, idRows } from '../../support/lake';

test('a compaction that only joins its commits never brings a removed file back', async () => {
  const table = await deltaTable();
  for (const id of [1, 2]) await table.append(idRows([id]));
  table.commit(3, remove(actionsOf(table, 1, 'add')[0]));
  const joined = [3, 2, 1].map((version) => readFileSync(table.commitPath(version), 'utf8'));
  const name = `${padded(1)}.${padded(3)}.compacted.json`;
  writeFileSync(join(table.path, '_delta_log', name), joined.join(''));
  expect(await table.ids()).toEqual([2]);
  rmSync(table.commitPath(2));
  await expect(table.ids()).rejects.toMatchObject({ code: 'broken-table' });
});

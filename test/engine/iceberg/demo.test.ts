import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeInventory } from '../../../src-main/engine/demo/inventory';
import { Story } from '../../../src-main/engine/demo/story';
import { tableAt, tempFolder, testContext, testService } from '../../support/lake';
import { task } from './tables';

test("the demo's bad recount can be found and reverted, keeping the commit after it", async () => {
  const lake = join(tempFolder(), 'my lake #1 100%');
  mkdirSync(lake);
  await writeInventory(new Story(testContext(), lake, task));
  const service = testService();
  const { tables, problems } = await service.call('lake.tables', { path: lake });
  expect({ tables, problems }).toMatchObject({ tables: [{ name: 'inventory' }], problems: [] });

  const table = tableAt(tables[0].address, service);
  const { refs } = await table.call('table.info');
  expect(refs.map((ref) => ref.kind)).toEqual(['branch', 'branch', 'tag']);
  const { commits } = await table.call('history.page', { limit: 100 });
  expect(commits.filter((commit) => !commit.inCurrentLineage)).toHaveLength(3);
  const [newest, bad] = commits;
  expect(bad).toMatchObject({ category: 'overwrite', writer: 'stock-recount' });

  const before = await table.ids({ at: bad.parent });
  const stale = await table.plan({ kind: 'restore', to: bad.parent });
  const result = await table.apply({ kind: 'revert', version: bad.version });
  const after = await table.ids();
  expect(after.slice(0, before.length)).toEqual(before);
  expect(after).toHaveLength(before.length + newest.rows.added);
  expect(await table.call('plan.apply', { plan: stale })).toMatchObject({
    outcome: 'conflicted',
    winners: [{ version: result.version }],
  });
});

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LakewrightError } from '../../../src-main/contract/errors';
import { Planner } from '../../../src-main/engine/operations/plans/planner';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { deltaTable, fingerprint, idRows, testService } from '../../support/lake';
import { enginesWith } from '../maintenance/tables';

const RESTORE = { kind: 'restore', to: '1' };

/** A table of the ids 1 and 2 for each intent, with the step that applies it. */
async function lake(...intents) {
  const [tables, steps] = [[], []];
  for (const intent of intents) {
    const table = await deltaTable();
    for (const id of [1, 2]) await table.append(idRows([id]));
    tables.push(table);
    steps.push({ address: { table: table.path }, plan: await table.plan(intent) });
  }
  const ids = () => Promise.all(tables.map((table) => table.ids()));
  return { tables, steps, ids, files: () => tables.map(({ path }) => fingerprint(path)) };
}

const applySteps = (steps) => testService().call('plan.applySteps', { steps });
const outcomesOf = (results) => results.map(({ outcome }) => outcome);

test('steps of different kinds each have their outcome and their way back', async () => {
  const { steps, ids } = await lake(
    RESTORE,
    { kind: 'delete', where: 'id = 1' },
    { kind: 'checkpoint' },
  );
  expect(await applySteps(steps)).toMatchObject({
    outcome: 'committed',
    steps: [
      { outcome: 'committed', version: '3', undo: { kind: expect.any(String) } },
      { outcome: 'committed', version: '3', undo: { kind: expect.any(String) } },
      { outcome: 'committed', version: '2', undo: null },
    ],
  });
  expect(await ids()).toEqual([[1], [2], [1, 2]]);
});

test('every step that cannot be applied is named, and no table changes', async () => {
  const { tables, steps, files } = await lake(RESTORE, RESTORE, RESTORE);
  await tables[1].write({ rows: idRows([3]), writer: 'ingest' });
  const { add } = tables[2].actions(1).find((action) => action.add);
  rmSync(join(tables[2].path, add.path));
  const before = files();
  expect(await applySteps([...steps, steps[0]])).toMatchObject({
    outcome: 'stopped',
    steps: [
      { outcome: 'skipped' },
      { outcome: 'conflicted', winners: [{ writer: 'ingest' }] },
      { outcome: 'refused', error: { code: 'files-missing' } },
      { outcome: 'refused', error: { message: expect.stringContaining('two steps') } },
    ],
  });
  expect(files()).toEqual(before);
});

test('a read-only table stops the steps before it too', async () => {
  const { tables, steps, files } = await lake(RESTORE, RESTORE);
  const storage = Object.assign(new LocalStorage(), {
    async requireWritable(location) {
      if (location === tables[1].path) throw new LakewrightError('read-only', 'It is read-only.');
    },
  });
  const before = files();
  const results = await new Planner(enginesWith({ storage })).applySteps(steps, UNATTENDED);
  expect(results).toMatchObject([{ outcome: 'skipped' }, { error: { code: 'read-only' } }]);
  expect(files()).toEqual(before);
});

test.each([
  ['a rival commit', 'conflicted', ({ rival }) => rival.append(idRows([3]))],
  ['a cancel', 'failed', ({ controller }) => controller.abort()],
])(
  'after %s on the way, earlier steps stand and later ones are left',
  async (_, second, meddle) => {
    const { tables, steps, ids } = await lake(RESTORE, RESTORE, RESTORE);
    const [storage, controller] = [new LocalStorage(), new AbortController()];
    const write = storage.write.bind(storage);
    storage.write = async (location, ...rest) => {
      if (location === tables[0].commitPath(3)) await meddle({ rival: tables[1], controller });
      return write(location, ...rest);
    };
    const task = { ...UNATTENDED, signal: controller.signal };
    const results = await new Planner(enginesWith({ storage })).applySteps(steps, task);
    expect(outcomesOf(results)).toEqual(['committed', second, 'skipped']);
    expect(await ids()).toEqual([[1], expect.arrayContaining([1, 2]), [1, 2]]);
  },
);

import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sealed } from '../../../src-main/engine/operations/plans/plan-document';
import { checkpointFile, padded, stateAt } from '../../support/delta-log';
import { deltaTable, fingerprint, idRows, tempFolder, testService } from '../../support/lake';

async function savedPlan() {
  const table = await deltaTable();
  for (const id of [1, 2]) await table.append(idRows([id]));
  const plan = await table.plan({ kind: 'restore', to: '1' });
  const path = join(tempFolder(), 'plan.json');
  await table.call('plan.save', { plan, path });
  const load = (address) => testService().call('plan.load', { path, address });
  return { table, plan, path, load };
}

test('a saved plan applies later, also after a checkpoint and a save as UTF-16', async () => {
  const { table, plan, path, load } = await savedPlan();
  await checkpointFile(table, `${padded(2)}.checkpoint.parquet`, stateAt(table, 2));
  writeFileSync(path, `\ufeff${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`, 'utf16le');
  expect(await load()).toEqual({ plan, conflict: null });
  expect(await table.call('plan.apply', { plan })).toMatchObject({ outcome: 'committed' });
  expect(await table.ids()).toEqual([1]);
});

test.each([
  ['its target', (plan) => ({ ...plan, intent: { kind: 'restore', to: '0' } })],
  [
    'its effect',
    (plan) => ({ ...plan, effect: { ...plan.effect, rows: { added: 0, removed: 0 } } }),
  ],
  ['its digest', (plan) => ({ ...plan, digest: '0' })],
  ['added actions', (plan) => ({ ...plan, actions: [{ remove: { path: 'x' } }] })],
  ['its format version', (plan) => ({ ...plan, formatVersion: 99 })],
])('a plan with %s edited is refused, even with a fresh checksum', async (_, edit) => {
  const { table, plan } = await savedPlan();
  const before = fingerprint(table.path);
  for (const edited of [edit(plan), sealed(edit(plan))]) {
    await expect(table.call('plan.apply', { plan: edited })).rejects.toMatchObject({
      code: 'invalid-plan',
    });
  }
  expect(fingerprint(table.path)).toEqual(before);
});

test('a plan file cannot choose a host to contact', async () => {
  const { plan, path, load } = await savedPlan();
  const address = { table: 'shop.orders', catalog: 'http://127.0.0.1:1' };
  writeFileSync(path, JSON.stringify(sealed({ ...plan, table: { ...plan.table, address } })));
  await expect(load()).rejects.toThrow('cannot choose a host');
});

test('a commit after the review is a conflict that names the winner', async () => {
  const { table, plan, load } = await savedPlan();
  await table.write({ rows: idRows([3]), writer: 'ingest' });
  const conflict = { outcome: 'conflicted', winners: [{ version: '3', writer: 'ingest' }] };
  expect(await table.call('plan.apply', { plan })).toMatchObject(conflict);
  expect((await load()).conflict).toMatchObject(conflict);
  expect(await table.ids()).toEqual([1, 2, 3]);
});

test('a plan for a table that was dropped and recreated is refused', async () => {
  const { table, plan } = await savedPlan();
  rmSync(table.path, { recursive: true });
  const recreated = await deltaTable({}, { path: table.path });
  for (const id of [7, 8]) await recreated.append(idRows([id]));
  await expect(table.call('plan.apply', { plan })).rejects.toMatchObject({
    code: 'table-replaced',
  });
  expect(await table.ids()).toEqual([7, 8]);
});

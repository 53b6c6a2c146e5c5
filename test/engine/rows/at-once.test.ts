import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { UPSERT } from '../../../src-main/contract/row-changes';
import { Session } from '../../../src-main/engine/duckdb/session';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { idRows, tempFolder } from '../../support/lake';
import { writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';

const UPDATE = { kind: 'update', set: ['id = id + 10'], where: "region = 'eu' AND id < 2" };
const realWrite = LocalStorage.prototype.write;

/** The sessions in which a change was evaluated, one for each time. */
function evaluations() {
  const spy = vi.spyOn(Session.prototype, 'createTable');
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.contexts.filter((_, at) => spy.mock.calls[at][1].includes('_hits_'));
}

describe.each(['Delta', 'Iceberg'])('a change that is agreed in advance, in %s,', (kind) => {
  async function twoRows() {
    const made = await emptyTables[kind]({});
    const append = (rows) => writeRows(made.context, made.table, { rows }, task);
    await append(idRows([1, 2]));
    const atOnce = (intent, onPlan = () => undefined) =>
      made.service.planAndApply({ address: made.address, intent }, onPlan);
    const files = () => readdirSync(made.table.location, { recursive: true }).sort();
    return { ...made, append, atOnce, files };
  }

  test('is evaluated once, and one that was reviewed is evaluated again', async () => {
    const table = await twoRows();
    const source = { files: [join(tempFolder(), 'rows.csv')] };
    writeFileSync(source.files[0], 'id,region\n2,us\n3,eu\n');
    const sessions = evaluations();
    const merge = { kind: 'merge', source, on: 't.id = s.id', clauses: [...UPSERT] };
    const { plan, result } = await table.atOnce(merge);
    expect(plan.work.counts).toEqual({ added: 1, changed: 1, removed: 0 });
    expect(result.outcome).toBe('committed');
    expect(sessions()).toHaveLength(1);
    await table.apply(UPDATE);
    expect(sessions()).toHaveLength(3);
    expect((await table.cells()).map(String).sort()).toEqual(['11,eu', '2,us', '3,eu']);
    for (const session of sessions()) await expect(session.rows('SELECT 1')).rejects.toThrow();
  });

  test('is judged against the commits that land while it is planned', async () => {
    const table = await twoRows();
    let files;
    const lost = await table.atOnce(UPDATE, async () => {
      await table.apply({ kind: 'delete', where: 'id = 2' });
      files = table.files();
    });
    expect(lost.result).toMatchObject({ outcome: 'conflicted', fork: { verdict: 'conflict' } });
    expect(table.files()).toEqual(files);
    const won = await table.atOnce(UPDATE, () => table.append(idRows([0], 'us')));
    expect(won.result.outcome).toBe('committed');
    expect(await table.ids()).toEqual([0, 11]);
  });

  test('writes nothing if the plan cannot be shown', async () => {
    const table = await twoRows();
    const [files, sessions] = [table.files(), evaluations()];
    const failing = table.atOnce(UPDATE, () => Promise.reject(new Error('No room.')));
    await expect(failing).rejects.toThrow('No room.');
    expect(table.files()).toEqual(files);
    await expect(sessions()[0].rows('SELECT 1')).rejects.toThrow();
  });

  test.each(['fails', 'is cancelled'])('leaves no file if storing one %s', async (how) => {
    const table = await twoRows();
    for (const region of ['a', 'b', 'c', 'd']) await table.append(idRows([1, 2], region));
    const parquet = () => table.files().filter((name) => String(name).endsWith('.parquet'));
    const [before, cancel] = [parquet(), new AbortController()];
    const spy = vi.spyOn(LocalStorage.prototype, 'write');
    onTestFinished(() => spy.mockRestore());
    spy.mockImplementationOnce(realWrite).mockImplementationOnce(function (...written) {
      if (how === 'fails') return Promise.reject(new Error('No room.'));
      cancel.abort();
      return realWrite.apply(this, written);
    });
    const request = { address: table.address, intent: { kind: 'delete', where: 'id = 1' } };
    const applying = table.service.planAndApply(request, () => undefined, {
      signal: cancel.signal,
    });
    await expect(applying).rejects.toThrow(how === 'fails' ? 'No room.' : 'Cancelled.');
    expect(parquet()).toEqual(before);
    expect(await table.ids()).toHaveLength(10);
  });
});

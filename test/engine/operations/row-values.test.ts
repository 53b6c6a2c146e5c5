import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { UPSERT } from '../../../src-main/contract/row-changes';
import { filesIn } from '../../support/aged';
import { FORMATS, site } from '../import/files';

/** Every value that the user did not type has "secret" or 7700 in it. */
const VALUE = /secret|\b0?7700\d\b/i;
const ROWS = 'id,email,code\n77001,secret-a,077001\n77002,secret-b,077002\n77003,secret-b,077003\n';

describe.each(FORMATS)('row values stay out of what is stored: %s', (format) => {
  async function people() {
    const table = site();
    const path = join(table.folder, 'plan.json');
    /** Reviews a plan, saves it, and applies it from the file. */
    async function throughFile(intent, { sources, consent } = {}) {
      const plan = await table.plan(intent);
      expect(JSON.stringify(plan)).toMatch(VALUE);
      await table.call('plan.save', { plan, path });
      expect(readFileSync(path, 'utf8')).not.toMatch(VALUE);
      const loaded = await table.service.call('plan.load', { path, sources, consent });
      expect(loaded.plan).toEqual(plan);
      expect(await table.call('plan.apply', { plan })).toMatchObject({ outcome: 'committed' });
    }
    const source = table.source('people.csv', ROWS);
    await throughFile({ kind: 'create', format, source }, { sources: source.files });
    const stored = (pattern) => filesIn(table.path).filter((name) => pattern.test(name));
    const text = (pattern) =>
      stored(pattern).map((name) => readFileSync(join(table.path, name), 'utf8'));
    return { ...table, planFile: path, throughFile, stored, text };
  }

  test('plan files and commits', async () => {
    const table = await people();
    const row = { id: '77002', email: 'secret-b', code: '077002' };
    await table.throughFile({ kind: 'edit-cells', edits: [{ row, set: { code: 'typed' } }] });
    expect(await table.cells({ where: "code = 'typed'" })).toEqual([
      ['77002', 'secret-b', 'typed'],
    ]);
    const again = await table.service.call('plan.load', { path: table.planFile });
    expect(again.conflict.outcome).toBe('conflicted');
    await expect(table.plan(again.plan.intent)).rejects.toThrow(
      'no longer where the plan found it',
    );

    await table.throughFile({
      kind: 'edit-cells',
      edits: [{ row: { id: '77001' }, set: { code: null } }],
    });

    const source = table.source('more.csv', 'id,email,code\n77003,secret-c,x\n77004,secret-c,y\n');
    const merge = { kind: 'merge', source, on: 't.id = s.id', clauses: UPSERT };
    await table.throughFile(merge, { sources: source.files });
    await table.throughFile({ kind: 'deduplicate', keys: ['email'] });
    await table.throughFile({ kind: 'update', set: ['email = upper(email)'], where: 'true' });
    await table.throughFile({ kind: 'rewrite-column', column: ['id'], type: 'string' });
    await table.throughFile({ kind: 'delete', where: "code = 'typed'" });

    // A file's statistics are the format's own, and go when the file does.
    const records = table.text(/\d\.json$|metadata\.json$/).flatMap((text) => text.split('\n'));
    const commits = records.filter((line) => !/^\{"(add|remove)"/.test(line)).join('\n');
    expect(commits).toContain('typed');
    expect(commits).not.toMatch(VALUE);
  });

  test("a repair's plan, journal and report", async () => {
    const table = await people();
    rmSync(join(table.path, table.stored(/\.parquet$/)[0]));
    await table.throughFile({ kind: 'repair', accept: 'lossy' }, { consent: { accept: 'lossy' } });
    const [journal, report] = table.text(/journal\.json$|report\.md$/);
    // The journal's steps are copies of the table's own metadata, which an undo puts back.
    expect(JSON.stringify({ ...JSON.parse(journal), steps: [] })).not.toMatch(VALUE);
    expect(report).toContain('Rows given up');
    expect(report).not.toMatch(VALUE);
  });
});

import { existsSync, renameSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { FORMATS, lived, pastTable } from '../engine/maintenance/tables';
import { filesIn } from '../support/aged';
import { contents, doctorFor } from '../support/damage';
import { beforeWrites } from '../support/disk.mjs';
import { idRows } from '../support/lake';
import { changesTo, failureOf, pendingChange } from './changes';
import { remember } from './lived-once';

const drop = (path) => rmSync(path, { recursive: true });

const successors = new Map();

/** With as many versions as the old one had, so that no number gives the change away. */
async function makeAnew(format, path) {
  successors.get(path)?.();
  if (successors.has(path)) return;
  const table = await pastTable(format, {}, path);
  for (const id of [11, 12, 13, 14]) await table.write(30, { rows: idRows([id]) });
  successors.set(path, remember(path));
}

describe.each(FORMATS)('a %s table that is deleted', (format) => {
  test('while open is said to be gone, and one made in its place shows nothing of it', async () => {
    const table = await lived(format);
    const page = { offset: 0, limit: 10 };
    const looks = (view) => [
      () => view.call('table.status'),
      () => view.call('table.info'),
      () => view.call('history.page', { limit: 10 }),
      () => view.call('files.page', { show: 'all', ...page }),
      () => view.cells(),
      () => view.call('rows.query', { sql: 'SELECT sum(id) FROM t', limit: 1 }),
      () => view.exported({ sort: [] }),
      async () => {
        const { commits } = await view.call('history.page', { limit: 2 });
        return view.call('diff.rows', {
          from: commits[1].version,
          to: commits[0].version,
          ...page,
        });
      },
      async () => (await view.call('doctor.table')).findings,
    ];
    for (const look of looks(table)) await look();

    drop(table.path);
    for (const look of looks(table))
      expect(await failureOf(look())).toBe(`not-found: ${table.path} does not exist.`);

    await makeAnew(format, table.path);
    const fresh = looks(doctorFor(table.path));
    for (const [index, look] of looks(table).entries())
      expect(await look()).toEqual(await fresh[index]());
    expect(await table.ids()).toEqual([11, 12, 13, 14]);
  });

  test.each(changesTo(format))('between plan and apply takes no %s', async (kind) => {
    const { path, intent } = await pendingChange(format, kind);
    const table = doctorFor(path);
    const plan = await table.plan(intent);

    drop(path);
    expect(await failureOf(table.call('plan.apply', { plan }))).toMatch(/^not-found/);
    expect(existsSync(path)).toBe(false);

    await makeAnew(format, path);
    const before = contents(path);
    const applying = table.call('plan.apply', { plan });
    // A broken table may have no id to compare, so a repair goes by the state that it was planned on.
    if (kind !== 'repair') expect(await failureOf(applying)).toMatch(/^table-replaced/);
    else
      expect(
        await applying.then(
          ({ outcome }) => outcome,
          ({ code }) => code,
        ),
      ).toMatch(/^(conflicted|nothing-to-change)$/);
    expect(contents(path)).toEqual(before);
  });

  const slowWrites = changesTo(format).filter((kind) =>
    ['data files', 'checkpoint'].includes(kind),
  );
  const fates = slowWrites.flatMap((kind) => [
    [kind, 'stays gone'],
    [kind, 'is made anew'],
  ]);

  test.each(fates)('during the writing of %s, and %s, gets no file of ours', async (kind, fate) => {
    const { path, intent } = await pendingChange(format, kind);
    const successor = `${path}-next`;
    renameSync(path, `${path}-old`);
    await makeAnew(format, path);
    renameSync(path, successor);
    renameSync(`${path}-old`, path);
    const expected = fate === 'stays gone' ? [] : filesIn(successor);

    const table = doctorFor(path);
    const plan = await table.plan(intent);
    const undo = beforeWrites(() => {
      undo();
      drop(path);
      if (fate === 'is made anew') renameSync(successor, path);
    });
    expect(await failureOf(table.call('plan.apply', { plan }))).toMatch(
      fate === 'stays gone' ? /^(not-found|not-a-table|broken-table)/ : /^table-replaced/,
    );
    expect(existsSync(path) ? filesIn(path) : []).toEqual(expected);
  });
});

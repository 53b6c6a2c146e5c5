import { expect } from '@playwright/test';
import Sqlite from 'libsql';
import { linkSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs } from '../support/app';
import { appPath } from '../support/build';
import { whileReadOnly } from '../support/read-only';
import { countingTable, foreignTable } from './tables';
import { cellsOf, startWindow, test as journey, type AppWindow } from './window';

const ENDLESS = 'SELECT count(*) FROM t, range(1000000000000000) WHERE hash(range, id) = 0';
const EMPTY_CATALOG = `
  CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, previous_metadata_location);
  CREATE TABLE iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)`;

const test = journey.extend({
  shared: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
    async ({}, use) => {
      const entry = join(import.meta.dirname, '../support/faulty-app.mjs');
      const window = await startWindow({ entry, env: { FAULTY_APP: appPath } });
      await use(window);
      await window.close();
    },
    { scope: 'worker' },
  ],
});

/** One of the faults in faulty-app.mjs. */
const cause = ({ app }: AppWindow, ...fault: string[]) =>
  app.evaluate((_, args) => globalThis.engine.cause(...args), fault);

/** What the engine itself has said of the latest such call, whatever the window shows. */
const latest = ({ app }: AppWindow, method: string) =>
  expect.poll(() =>
    app.evaluate(
      (_, wanted) =>
        [...globalThis.engine.calls.values()].findLast((call) => call.method === wanted),
      method,
    ),
  );

async function runSql({ page, show }: AppWindow, sql: string) {
  await show('SQL');
  await page.getByRole('textbox', { name: 'SQL query' }).fill(sql);
  await page.keyboard.press('ControlOrMeta+Enter');
}

async function startEndlessQuery(window: AppWindow) {
  await runSql(window, ENDLESS);
  await latest(window, 'rows.query').toEqual({ method: 'rows.query', label: 'Reading' });
}

async function expectUsable(window: AppWindow, sum: string) {
  await runSql(window, 'SELECT sum(id) FROM t');
  await expect(cellsOf(window.grid('Result'), 1)).toHaveText(sum);
}

/** Calls the engine as the page does. */
const ask = ({ page }: AppWindow, method: string, input = {}) =>
  page.evaluate(
    (call) =>
      new Promise((resolve) => {
        const id = crypto.randomUUID();
        window.lakewright.onReply((reply) => reply.id === id && !reply.progress && resolve(reply));
        window.lakewright.post({ type: 'call', id, ...call });
      }),
    { method, input },
  );

/** The disk is mended only once the cancel has been sent, or a small job could finish first. */
async function stop(window: AppWindow, method: string, button = window.button('Stop')) {
  const calls = () => window.app.evaluate(() => [...globalThis.engine.calls.values()]);
  const isStopped = (call) => call.method === method && call.isStopped;
  const earlier = await calls();
  const stopped = async () =>
    (await calls()).findLast((call, at) => isStopped(call) && !earlier[at]?.isStopped);
  await button.click();
  await expect.poll(stopped).toBeDefined();
  await cause(window, 'mend');
  await expect.poll(stopped).toMatchObject({ outcome: 'cancelled' });
}

test('an engine that throws or runs out of heap is replaced, even in mid-query', async ({
  window,
  folder,
}) => {
  let ended = 0;
  /** The window alone cannot say so: it keeps an earlier fault's message, and an earlier result. */
  const expectReplaced = async (message: string) => {
    ended++;
    await expect.poll(() => window.app.evaluate(() => globalThis.engine.ended)).toBe(ended);
    await expect(window.page.getByRole('alert').filter({ hasText: message }).first()).toBeVisible();
    await runSql(window, `SELECT sum(id) + ${ended} FROM t`);
    await expect(cellsOf(window.grid('Result'), 1)).toHaveText(String(6 + ended));
  };
  const { path } = await countingTable(join(folder, 'numbers'), 3);
  const catalog = new Sqlite(join(folder, 'catalog.db'));
  catalog.exec(EMPTY_CATALOG);
  catalog.close();
  const uri = `sqlite:///${join(folder, 'catalog.db')}`;
  expect(await ask(window, 'catalog.attach', { uri, name: 'kept' })).toHaveProperty('value.name');
  await window.open(path);
  for (const [fault, message] of [
    ['bug', 'undefined is not a function'],
    ['leak', 'ran out of memory'],
  ]) {
    await startEndlessQuery(window);
    await cause(window, fault);
    await expectReplaced(message);
  }

  await test.step('so is one that reaches the hard limit', async () => {
    await cause(window, 'stalled-disk', folder);
    await runSql(window, 'SELECT 1');
    await expect(window.button('Stop')).toBeVisible();
    await cause(window, 'burst');
    await expectReplaced('ran out of memory');
  });
  expect(await ask(window, 'catalog.list')).toMatchObject({ value: [{ name: 'kept' }] });
});

test('a commit is refused on a full disk and in a read-only folder, and then lands', async ({
  window,
  folder,
}) => {
  const { dialog } = window;
  const { path } = await countingTable(join(folder, 'numbers'), 2);
  const revert = async () => {
    await window.choose('Restore', 'Revert only this commit');
    await expect(window.button(/^Revert/)).toBeEnabled();
  };
  const expectRefusal = async (reason: string) => {
    await window.button(/^Revert/).click();
    await expect(dialog.getByRole('alert')).toContainText(reason);
    expect(readdirSync(join(path, '_delta_log'))).toHaveLength(3);
    await window.page.keyboard.press('Escape');
  };
  await window.open(path);
  await window.show('History');

  await revert();
  await cause(window, 'full-disk');
  await expectRefusal('the disk is full');
  await cause(window, 'mend');

  await revert();
  const runAs = (user: number) => window.app.evaluate((_, id) => process.seteuid(id), user);
  await whileReadOnly(path, () => expectRefusal('permission denied'), runAs);

  await revert();
  await window.button(/^Revert/).click();
  await expect(window.status).toContainText('Version 3');
  await expectUsable(window, '1');
});

test('a table that is deleted and made anew is shown as it now is', async ({ window, folder }) => {
  const { path } = await countingTable(join(folder, 'numbers'), 1);
  await window.open(path);
  await window.show('Data');
  await expect(window.grid('Rows').getByRole('gridcell')).toHaveText(['1']);
  rmSync(path, { recursive: true });
  await expect(window.page.getByText('The table cannot be reached')).toBeVisible();
  await foreignTable(path, { word: 'string' }).append("SELECT 'anew' AS word");
  await expect(window.grid('Rows').getByRole('gridcell')).toHaveText(['anew']);
});

test('Stop ends a query, an export and a diff that would run for hours', async ({
  window,
  folder,
}) => {
  const table = foreignTable(join(folder, 'vast'), { id: 'long' });
  const [files, numRecords] = [2000, 2_000_000];
  await table.append(`SELECT range AS id FROM range(${numRecords})`);
  const first = join(table.path, 'part-1.parquet');
  const file = { size: statSync(first).size, stats: JSON.stringify({ numRecords }) };
  const adds = Array.from({ length: files }, (_, index) => {
    linkSync(first, join(table.path, `${index}.parquet`));
    const path = `${index}.parquet`;
    return { add: { ...file, path, partitionValues: {}, modificationTime: 0, dataChange: true } };
  });
  table.commit('WRITE', ...adds);
  await window.open(table.path);

  await startEndlessQuery(window);
  await stop(window, 'rows.query');

  const out = join(folder, 'out');
  mkdirSync(out);
  await window.show('Data');
  await answerDialogs(window.app, join(out, 'rows.csv'));
  await window.button('Export…').click();
  await window.button('Export').click();
  await latest(window, 'rows.export').toMatchObject({ label: 'Reading' });
  await stop(
    window,
    'rows.export',
    window.dialog.getByRole('button', { name: /^(Stop|Cancel)$/ }).first(),
  );
  expect(readdirSync(out)).toEqual([]);
  await window.page.keyboard.press('Escape');

  await window.show('Compare');
  await window.button('Compare the rows').click();
  await latest(window, 'diff.rows').toMatchObject({ label: expect.any(String) });
  await stop(window, 'diff.rows');
});

test('Stop reaches the engine from Files, Doctor and an import', async ({ window, folder }) => {
  const { path } = await countingTable(join(folder, 'numbers'), 2);
  const source = join(folder, 'more.csv');
  writeFileSync(source, 'id\n7\n');
  await window.open(path);

  await window.show('Files');
  await expect(window.page.getByRole('listbox', { name: 'Data files' })).toBeVisible();
  await cause(window, 'stalled-disk', folder);
  await window.enter(/filter skips/, 'id = 1');
  await stop(window, 'files.page');

  await cause(window, 'stalled-disk', folder);
  await window.show('Doctor');
  await stop(window, 'doctor.table');

  await window.show('Data');
  await window.button('Import…').click();
  await window.enter('File', source);
  await window.button('Review…').click();
  const append = window.dialog.getByRole('button', { name: /1 row/ });
  await expect(append).toBeEnabled();
  await cause(window, 'stalled-disk', folder);
  await append.click();
  await stop(window, 'plan.apply');
  expect(readdirSync(join(path, '_delta_log'))).toHaveLength(3);
});

test('a schema draft outlasts a restart of the app', async ({ folder }) => {
  const { path } = await countingTable(join(folder, 'numbers'), 1);
  const start = async () => {
    const window = await startWindow({ userData: join(folder, 'settings'), args: [path] });
    await window.show('Schema');
    return { ...window, edits: window.page.getByRole('complementary', { name: 'Pending edits' }) };
  };
  const first = await start();
  await first.enter('Clause', 'ADD COLUMN shelf int');
  await expect(first.button('Review…')).toBeEnabled();
  await first.close();
  const second = await start();
  await expect(second.edits).toContainText('ADD COLUMN shelf int');
  await second.close();
});

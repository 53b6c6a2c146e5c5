import { expect, type Locator } from '@playwright/test';

import { join } from 'node:path';
import { busyLog } from '../support/busy-log';
import { audit } from './audit';
import { savePicture } from './pictures';
import { foreignTable } from './tables';
import { cli, demoLake, test, type AppWindow } from './window';

const inLake = demoLake();

const shipments = () => [inLake('shop', 'shipments')];
const inventory = () => ['warehouse.inventory', '--catalog', inLake('catalog.db')];
const info = (table: string[]) => JSON.parse(cli('info', ...table, '--json'));
const exported = (...args: string[]) =>
  cli('export', ...args, '--format', 'jsonl')
    .split('\n')
    .sort();

async function picture({ page, dialog }: AppWindow, name: string) {
  const part = (await dialog.isVisible())
    ? dialog
    : page.getByRole('tabpanel', { name: 'Conflicts' });
  await savePicture(page, `conflicts-${name}`, part);
}

for (const [name, table] of Object.entries({
  orders: () => [inLake('shop', 'orders')],
  inventory,
})) {
  test(`${name}: another process overtakes an open plan, which is drawn and planned again`, async ({
    window,
  }) => {
    const { dialog } = window;
    const { commits } = JSON.parse(cli('history', ...table(), '--json'));
    const [newest, , target] = commits.filter(
      (one) => one.version !== null && one.inCurrentLineage,
    );
    await window.open(inLake());
    await window.goTo(name);
    await window.show('History');
    await window.commits
      .filter({ has: window.page.getByTitle(target.version, { exact: true }) })
      .first()
      .click();
    await window.choose('Restore', /^Restore \w+ \d/);
    const apply = dialog.getByRole('button', { name: /^Restore (version|snapshot)/ });
    await expect(apply).toBeEnabled();

    cli('revert', ...table(), newest.version, '--yes');
    const rival = info(table()).version;
    await expect(dialog).toContainText('this change conflicts');
    await expect(dialog.getByRole('img', { name: /They conflict/ })).toBeVisible();
    await expect(dialog.getByRole('list', { name: 'Commits that arrived' })).toContainText(
      'Conflicts',
    );
    await expect(dialog.getByRole('list', { name: 'Overlapping files' }).first()).toContainText(
      '.parquet',
    );
    await expect(apply).toBeHidden();
    await expect(window.button('Discard')).toBeVisible();
    expect(info(table()).version).toBe(rival);
    await audit(window, `conflicts-live-${name}`);

    await window.button('Plan again').click();
    await apply.click();
    await expect(dialog).toBeHidden();
    expect(exported(...table())).toEqual(exported(...table(), '--at', target.version));
  });
}

test('a schema draft is merged onto the edits of another process', async ({ window, folder }) => {
  const { page, dialog } = window;
  const table = foreignTable(join(folder, 'events'), { id: 'long', kind: 'string' });
  await window.open(table.path);
  await window.show('Schema');
  await page.getByRole('textbox', { name: 'Comment on kind', exact: true }).fill('mine');
  await expect(window.button('Review…')).toBeEnabled();

  cli('alter', table.path, 'ADD COLUMN note string', "ALTER COLUMN kind COMMENT 'theirs'", '--yes');
  await expect(page.getByText('merged onto it and checked again, with 1 collision')).toBeVisible();
  await expect(window.button('Review…')).toBeDisabled();
  await window.button('What arrived').click();
  await expect(page.getByRole('img', { name: /They conflict/ })).toBeVisible();
  await window.button('Use mine').click();
  await window.button('Review…').click();
  await dialog.getByRole('button', { name: 'Commit 1 edit' }).click();
  await expect(dialog).toBeHidden();
  expect(info([table.path]).columns).toMatchObject([
    { name: 'id' },
    { name: 'kind', comment: 'mine' },
    { name: 'note' },
  ]);
});

test('the demo: a staged race, its history, a what-if and a pasted error', async ({ window }) => {
  const { page, dialog } = window;
  const { part } = window;
  await window.open(inLake());
  await window.goTo('shipments');
  await window.show('Conflicts');
  const race = page.getByRole('region', { name: 'Race', exact: true });
  await expect(page.getByRole('heading', { name: '9 races in 21 commits' })).toBeVisible();
  await page.locator('[data-version="15"] .target').click();
  await expect(race).toContainText('inferred from timing');
  await expect(race).toContainText('ConcurrentAppendException');
  await picture(window, 'races');
  await page.getByRole('slider', { name: 'Races over time' }).press('ArrowRight');
  await expect(race).toContainText('It read version 13, and 2 commits landed');
  await expect(race).toContainText('An append reads nothing');
  await picture(window, 'rebase');

  await window.button('Stage a race').click();
  await expect(dialog).toContainText('customs-rewrite lost the race');
  await expect(dialog.getByRole('row', { name: /Contested/ })).toContainText('depot=rotterdam');
  await picture(window, 'fork');
  await window.button('Done').click();
  await expect(page.getByRole('heading', { name: '10 races in 24 commits' })).toBeVisible();
  expect(info(shipments()).version).toBe('23');

  await part('What if');
  await window.enter('Filter of A', "status = 'returned' AND");
  await expect(page.getByRole('alert')).toContainText('Operation A');
  await window.enter('Filter of A', "status = 'returned'");
  await window.enter('Filter of B', "depot = 'rotterdam'");
  await expect(
    page.getByRole('heading', { name: 'They conflict if B commits first.' }),
  ).toBeVisible();
  await expect(window.button(/Try it: Narrow A to depot IN/)).toBeVisible();
  await picture(window, 'what-if');
  await window.button(/Try it: Narrow A/).click();
  await expect(page.getByRole('heading', { name: 'Both land, in either order.' })).toBeVisible();

  await part('Explain an error');
  await page
    .getByRole('textbox', { name: 'Exception' })
    .fill(
      'ConcurrentAppendException: a concurrent WRITE added data to table x committed at version 22.',
    );
  await expect(page.getByRole('region', { name: 'Winner' })).toContainText('carrier-sync');
  await picture(window, 'explain');
  await window.button('Show in races').click();
  await expect(race).toContainText('It read version 20');
});

async function expectNoOverlap(labels: Locator) {
  const boxes = await labels.evaluateAll((all) =>
    all.map((one) => one.getBoundingClientRect().toJSON()),
  );
  expect(boxes.length).toBeGreaterThan(20);
  const overlapping = boxes.filter((a, index) =>
    boxes
      .slice(0, index)
      .some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom),
  );
  expect(overlapping).toEqual([]);
}

test('20 writers and 10,000 commits stay legible, and read as tables', async ({
  window,
  folder,
}) => {
  const { page } = window;
  test.slow();
  busyLog(folder, 10_000, 20);
  await window.open(folder);
  await window.show('Conflicts');
  await window.button('Read up to 10,000').click();
  await expect(page.getByRole('heading', { name: /races in 10,000 commits/ })).toBeVisible({
    timeout: 60_000,
  });
  const chart = page.getByRole('slider', { name: 'Races over time' });
  const labels = chart.locator('.names .truncate, .ticks span');
  await expect(chart.locator('.names').first().locator('li')).toHaveCount(20);
  await expect(chart.locator('li', { hasText: 'job-03' })).toContainText('no read version');
  await expectNoOverlap(labels);
  await picture(window, 'busy-light');

  await window.choose('Theme', 'Dark');
  for (let step = 0; step < 5; step++) await window.button('Zoom out').click();
  await expect(chart.locator('.commit')).toHaveCount(0);
  await expectNoOverlap(labels);
  await picture(window, 'busy-dark');
  await chart.locator('rect[data-tone=danger]').first().click();
  await expect(chart.locator('.commit').first()).toBeAttached();
  await window.choose('Theme', 'System');

  await page.getByRole('radio', { name: 'Drawing' }).press('ArrowRight');
  await expect(page.getByRole('table', { name: 'Writers' }).getByRole('row')).toHaveCount(21);
  const second = page.getByRole('table', { name: 'Races' }).getByRole('button').nth(1);
  await second.press('Enter');
  await expect(page.getByRole('region', { name: 'Race', exact: true })).toContainText(
    `Version ${(await second.innerText()).trim()}`,
  );
  await picture(window, 'table');
});

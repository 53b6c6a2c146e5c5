import { expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { savePicture } from './pictures';
import { cli, test } from './window';

/** A table with three rows in eu. */
function orders(folder: string, format: string) {
  const [table, rows] = [join(folder, 'orders'), join(folder, 'rows.csv')];
  const latest = () => JSON.parse(cli('info', table, '--json')).version as string;
  const load = (lines: string, ...flags: string[]) => {
    writeFileSync(rows, `id,region\n${lines}\n`);
    cli('import', table, rows, ...flags, '--yes');
    return latest();
  };
  const first = load('1,eu\n2,eu\n3,eu', '--create', format, '--partition-by', 'region');
  return { table, load, first };
}

test('a restore names a commit that lands late, and its Undo keeps the next', async ({
  window,
  folder,
}) => {
  const { dialog, page } = window;
  const { table, load } = orders(folder, 'iceberg');
  cli('delete', table, '--where', 'id = 1', '--yes');
  await window.open(table);
  await window.show('History');
  await window.commits.first().click();
  await window.choose('Restore', 'just before this');
  await expect(dialog).toContainText('brings back 1 row.');

  const late = load('8,us\n9,us');
  await window.button('Plan again').click();
  const undone = dialog.getByRole('region', { name: 'Undoes' }).locator('tbody tr');
  await expect(undone).toHaveText([/Lakewright\s*added 2 rows/, /removed 1 row, rewrote 2/]);
  await expect(undone.getByTitle(late)).toBeVisible();
  await savePicture(page, 'undoes');
  await dialog.getByRole('button', { name: /^Restore snapshot/ }).click();
  await expect(dialog).toBeHidden();

  load('7,uk');
  await window.choose('Theme', 'Dark');
  await window.button('Undo…').click();
  await expect(dialog).toContainText('kept');
  await savePicture(page, 'undoes-keeping');
  await dialog.getByRole('button', { name: /^Restore snapshot/ }).click();
  await expect(dialog).toBeHidden();
  await window.choose('Theme', 'Light');
  const ids = cli('export', table, '--format', 'csv').match(/^\d+/gm);
  expect(ids?.sort()).toEqual(['2', '3', '7', '8', '9']);
});

test('an error that two commits fit shows both, until the job is described', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const { table, load, first } = orders(folder, 'iceberg');
  load('4,us');
  const found = load('5,eu');
  await window.open(table);
  await window.show('Conflicts');
  await window.part('Explain an error');
  await page.getByRole('textbox', { name: 'Exception' }).fill(
    `CommitFailedException: Requirement failed: branch main has changed: expected id ${first}, found ${found}
ValidationException: Added data files were found matching the filter for snapshots set()!`,
  );
  const several = page.getByRole('region', { name: 'Several commits fit' });
  await expect(several).toContainText(/region=eu.*region=us/s);
  await savePicture(page, 'explain-several');

  await page.getByRole('checkbox', { name: 'Say what the job did' }).check();
  await window.enter('Filter of the job', "region = 'eu'");
  const likely = page.getByRole('region', { name: 'Likely winner (inferred)' });
  await expect(likely).toContainText('region=eu');
  await expect(likely).not.toContainText('region=us');
  await savePicture(page, 'explain-job');
});

test('a comparison with the latest follows it, and owns up to a column that is gained', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const { table, load } = orders(folder, 'delta');
  cli('alter', table, 'ADD COLUMN note string', '--yes');
  await window.open(table);
  await window.show('Compare');
  await expect(page.getByText('gaining or losing a column: note')).toBeVisible();
  await expect(page.getByText('The rows are the same')).toBeHidden();
  await savePicture(page, 'compare-columns');

  const toolbar = page.locator('.toolbar', { has: window.button('Swap') });
  await toolbar.getByRole('button').nth(1).click();
  await window.button('Latest').click();
  load('77,us');
  await expect(window.grid('Row changes')).toContainText('77');
});

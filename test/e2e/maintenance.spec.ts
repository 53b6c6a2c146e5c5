import { expect } from '@playwright/test';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { ageFolder, DAY, leaveFile, setAge } from '../support/aged';
import { audit } from './audit';
import { commitPath, countingTable } from './tables';
import { answerNext, cli, test } from './window';

test('a table is vacuumed, compacted and checkpointed from the Maintenance view', async ({
  window,
  folder,
}) => {
  const { page, dialog, button } = window;
  const table = await countingTable(join(folder, 'events'), 4);
  const deletionTimestamp = Date.now() - 20 * DAY;
  table.commit('DELETE', {
    remove: { path: 'part-1.parquet', deletionTimestamp, dataChange: true },
  });
  const orphan = leaveFile(join(table.path, 'crashed.parquet'), 20);
  ageFolder(table.path, 20);
  await window.open(table.path);
  await window.show('Maintenance');
  const card = (name: string) => page.getByRole('form', { name });

  await test.step('vacuum keeps its floor, shows its cost and asks first', async () => {
    const days = card('Vacuum').getByLabel('Keep the last');
    await days.fill('2');
    await expect(card('Vacuum')).toContainText('Keep at least 7 days');
    await days.fill('10');
    await days.press('Enter');
    await expect(dialog.getByRole('row', { name: /Lost for good/ })).toContainText('1 to 4');
    await dialog.getByText('that will be deleted').click();
    await expect(dialog.getByRole('table', { name: 'Files to delete' })).toContainText(
      'crashed.parquet',
    );
    await expect(button('Delete 2 files')).toBeDisabled();
    await dialog.getByRole('checkbox', { name: /2 files and 4 versions will be gone/ }).check();
    await button('Delete 2 files').click();
    await expect(page.getByText('Deleted 2 files and freed')).toBeVisible();
    expect(existsSync(orphan)).toBe(false);
  });

  await test.step('a compaction can be copied as Spark SQL, and says when no cluster answers', async () => {
    await card('Compaction').getByLabel('Sort by').fill('id');
    await button('Review compaction…').click();
    await button('On Spark…').click();
    await button('Copy as Spark SQL').click();
    await expect
      .poll(window.clipboard)
      .toContain(`OPTIMIZE delta.\`${table.path}\`\nZORDER BY (id);`);
    const mute = createServer((socket) => socket.destroy()).unref();
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    const { port } = mute.address() as AddressInfo;
    await dialog.getByLabel('Spark Connect address').fill(`sc://127.0.0.1:${port}`);
    await button('Run on Spark').click();
    await expect(dialog.getByRole('alert')).toContainText('did not answer');
    mute.close();
    await button('Back').click();
  });

  await test.step('neither an unknown outcome nor a commit by Spark can be tried again', async () => {
    const unknown = { outcome: 'unknown', message: 'No reply came.', hint: 'Look for version 6.' };
    await answerNext(window, 'plan.apply', unknown);
    await button('Compact 3 files').click();
    await expect(dialog).toContainText('may or may not have landed');
    await expect(button('Compact 3 files')).toBeHidden();
    await expect(button('On Spark…')).toBeDisabled();
    await audit(window, 'plan-unknown');

    const { commits } = JSON.parse(cli('history', table.path, '--limit', '1', '--json'));
    const committed = { outcome: 'committed', version: '5', commits, isMarked: true, undo: null };
    await answerNext(window, 'spark.run', committed);
    await button('Plan again').click();
    await button('On Spark…').click();
    await button('Run on Spark').click();
    await expect(dialog).toContainText('Spark has committed');
    await expect(button('Run on Spark')).toBeHidden();
    await audit(window, 'spark-outcome');
    await button('Close').click();
  });

  await test.step('it runs here instead, and a checkpoint follows', async () => {
    await button('Review compaction…').click();
    await button('Compact 3 files').click();
    await expect(card('Compaction')).toContainText('Nothing to merge among 1 file');
    await button('Review checkpoint…').click();
    await button('Write a checkpoint').click();
    await expect(card('Checkpoint')).toContainText('The last is of version 6');
  });

  await test.step('the log is cleaned up, once its checkpoint has expired', async () => {
    for (let version = 0; version <= 6; version++)
      setAge(commitPath(table.path, version), 50 - version);
    await window.show('Doctor');
    await button('Check again').click();
    await window.show('Maintenance');
    await expect(card('Log clean-up')).toContainText('6 can go');
    await button('Review log clean-up…').click();
    await expect(dialog.getByRole('row', { name: /Lost for good/ })).toContainText('0 to 5');
    await audit(window, 'plan-clean-log');
    await dialog.getByRole('checkbox', { name: /6 files and 6 versions/ }).check();
    await button('Delete 6 log files').click();
    await expect(card('Log clean-up')).toContainText('none can go');
  });

  await test.step("doctor's advice opens the plan that follows it", async () => {
    for (let count = 0; count < 101; count++)
      leaveFile(commitPath(table.path, 7 + count), 0, '{"commitInfo":{}}\n');
    await window.show('Doctor');
    await button('Check again').click();
    await expect(button('Review checkpoint…')).toBeVisible();
    await audit(window, 'doctor-remedy');
    await button('Review checkpoint…').click();
    await button('Write a checkpoint').click();
    await expect(button('Review checkpoint…')).toBeHidden();
  });

  await test.step("an Iceberg table's manifests are merged", async () => {
    const [orders, rows] = [join(folder, 'orders'), leaveFile(join(folder, 'a.csv'), 0, 'id\n1\n')];
    cli('import', orders, rows, '--create', 'iceberg', '--yes');
    cli('import', orders, leaveFile(join(folder, 'b.csv'), 0, 'id\n2\n'), '--yes');
    cli('alter', orders, 'WRITE ORDERED BY id DESC', '--yes');
    await window.open(orders);
    await window.show('Maintenance');
    await expect(card('Compaction')).toContainText('id desc nulls last');
    await audit(window, 'maintenance-iceberg');
    await button('Review rewrite…').click();
    await expect(dialog).toContainText('turns 2 manifests into 1');
    await button('Rewrite manifests').click();
    await expect(card('Manifests')).toContainText('Nothing to merge or drop in 1 manifest');
  });
});

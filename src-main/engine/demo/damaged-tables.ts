import { createDeltaFormat } from '../delta';
import { parseDdl } from '../expression';
import type { CatalogRegistry } from '../iceberg/catalogs';
import { asIceberg } from '../iceberg/snapshot';
import { collectFiles } from '../model/file-sets';
import { formatDecimal } from '../model/scalars';
import { formatInstant } from '../model/temporal';
import { join } from '../storage/locations';
import { customer } from './customers';
import { CUSTOMERS } from './orders';
import { stageRows } from './rows';
import { HOUR, type Story } from './story';

const BATCHES = 6;

/** Rows for one batch, numbered from a thousand times the batch. */
function batchOf<Row>(story: Story, batch: number, row: (id: number, time: string) => Row): Row[] {
  story.hoursAgo(66 - batch * 12);
  return Array.from({ length: story.between(60, 140) }, (_, index) =>
    row((batch + 1) * 1000 + index, formatInstant(story.time - story.between(60_000, 11 * HOUR))),
  );
}

/** An export died after writing two of its files and before its commit. No reader sees them. */
async function halfFinishedLoad(story: Story): Promise<void> {
  const { context, task } = story;
  const table = await createDeltaFormat(context).open(
    { table: join(story.lake, 'shop', 'customers') },
    task,
  );
  if (!table) return;
  for (const first of [CUSTOMERS + 1, CUSTOMERS + 41]) {
    const rows = Array.from({ length: 40 }, (_, index) => customer(story, first + index));
    await stageRows(context, table, { rows }, task);
  }
}

/** A full disk broke the last commit, and a copy job lost the checkpoint in `_last_checkpoint`. */
async function brokenPayments(story: Story): Promise<void> {
  const { context } = story;
  story.hoursAgo(70);
  const table = await story.createDelta('payments', {
    schema: parseDdl(
      'payment_id bigint NOT NULL, method string, amount decimal(9,2), paid_at timestamp',
    ),
    description: 'Settled payments. Its disk filled up last night: see Doctor.',
    properties: { 'delta.enableInCommitTimestamps': 'true' },
  });
  for (let batch = 0; batch < BATCHES; batch++) {
    const rows = batchOf(story, batch, (id, time) => ({
      payment_id: id,
      method: story.pick(['card', 'card', 'transfer', 'voucher']),
      amount: formatDecimal(BigInt(story.between(450, 38_000)), 2),
      paid_at: time,
    }));
    await story.write(table, { writer: 'settlement-feed', rows });
  }
  const log = join(table.location, '_delta_log');
  const last = join(log, `${String(BATCHES).padStart(20, '0')}.json`);
  const text = Buffer.from(await context.storage.read(last));
  await context.storage.write(last, text.subarray(0, text.indexOf('{"add"') + 24), 'replace');
  await context.storage.write(
    join(log, '_last_checkpoint'),
    Buffer.from('{"version":4,"size":6}'),
    'replace',
  );
}

/** A lifecycle rule took a manifest, and someone tidied a data file away. */
async function brokenRestocks(story: Story, catalogs: CatalogRegistry): Promise<void> {
  const { context, task } = story;
  story.hoursAgo(70);
  const table = await story.createIceberg(catalogs, 'restocks', {
    schema: parseDdl('restock_id bigint NOT NULL, depot string, cases int, ordered_at timestamp'),
    partitioning: ['depot'],
    description: 'Orders to suppliers. A lifecycle rule reached its folder: see Doctor.',
  });
  for (let batch = 0; batch < BATCHES; batch++) {
    const rows = batchOf(story, batch, (id, time) => ({
      restock_id: id,
      depot: story.pick(['rotterdam', 'newark']),
      cases: story.between(2, 60),
      ordered_at: time,
    }));
    await story.write(table, { writer: 'reorder-job', rows });
  }
  const head = asIceberg(await table.snapshot(undefined, task));
  const files = await collectFiles(head.files(task));
  const lost = [head.manifests[2]?.manifest_path, files[2]?.location];
  for (const path of lost)
    if (path) await context.storage.delete(head.state.locations.resolve(path));
}

/** The damaged tables that demonstrate the doctor. It runs after the tables that it touches. */
export async function writeDamagedTables(story: Story): Promise<void> {
  story.task.report({ label: 'Breaking two tables', fraction: null });
  await halfFinishedLoad(story);
  await brokenPayments(story);
  await story.withCatalogs((catalogs) => brokenRestocks(story, catalogs));
}

import { utimes } from 'node:fs/promises';
import { parseDdl } from '../expression';
import { collectFiles } from '../model/file-sets';
import { formatDecimal } from '../model/scalars';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import { join } from '../storage/locations';
import type { DemoRow } from './rows';
import { HOUR, type Story } from './story';

/** The tables that demonstrate wrong statistics, and a choice of histories. */

const RANGES = ['espresso', 'filter', 'decaf'] as const;

const commitPath = ({ location }: Table, version: number) =>
  join(location, '_delta_log', `${String(version).padStart(20, '0')}.json`);

const money = (cents: number) => formatDecimal(BigInt(cents), 2);

/** A faulty writer capped one file's largest amount, so a filter on large refunds skips that file. */
async function wrongStatistics(story: Story): Promise<void> {
  const { storage } = story.context;
  story.hoursAgo(60);
  const table = await story.createDelta('refunds', {
    schema: parseDdl('refund_id bigint NOT NULL, reason string, cents int, issued_at timestamp'),
    description: 'Refunds to customers. Filters on cents miss rows: see Doctor.',
    properties: { 'delta.enableInCommitTimestamps': 'true' },
  });
  for (let batch = 1; batch <= 4; batch++) {
    story.hoursAgo(60 - batch * 12);
    const rows = Array.from({ length: 80 }, (_, index) => ({
      refund_id: batch * 1000 + index,
      reason: story.pick(['damaged', 'late', 'wrong item']),
      cents: index % 10 === 0 ? story.between(50_000, 90_000) : story.between(300, 9000),
      issued_at: formatInstant(story.time - story.between(60_000, 11 * HOUR)),
    }));
    await story.write(table, { writer: batch === 3 ? 'helpdesk-export' : 'refund-feed', rows });
  }
  const path = commitPath(table, 3);
  const text = new TextDecoder().decode(await storage.read(path));
  const capped = text.replace(/(maxValues[^}]*cents\\":)\d+/, (_, key: string) => `${key}32767`);
  await storage.write(path, Buffer.from(capped), 'replace');
}

/**
 * A price rise rewrote one range's file, and a crash emptied its commit. What is left could as
 * well be an append of the new prices.
 */
async function twoHistories(story: Story): Promise<void> {
  const { context, task } = story;
  // Doctor reads file times as evidence, so they must follow the story's clock.
  const backdate = (path: string, seconds = 0) =>
    utimes(path, new Date(story.time), new Date(story.time - seconds * 1000));
  const newFiles = async (table: Table, known: Set<string>) =>
    collectFiles(
      (await table.snapshot(undefined, task)).files(task),
      ({ location }) => !known.has(location),
    );

  story.hoursAgo(52);
  const table = await story.createDelta('prices', {
    schema: parseDdl('sku string NOT NULL, price decimal(6,2), valid_from date'),
    description: 'The price of each product. A crash emptied its last commit: see Doctor.',
  });
  await backdate(commitPath(table, 0));
  const known = new Set<string>();
  const publish = async (version: number, rows: DemoRow[]) => {
    await story.write(table, { writer: 'price-list', rows });
    for (const { location } of await newFiles(table, known)) {
      known.add(location);
      await backdate(location, 4);
    }
    await backdate(commitPath(table, version));
  };
  const priced = (range: string, percent: number) =>
    Array.from({ length: 40 }, (_, index) => ({
      sku: `${range}-${100 + index}`,
      price: money(Math.round(((900 + index * 50) * percent) / 100)),
      valid_from: formatInstant(story.time).slice(0, 10),
    }));
  for (const [index, range] of RANGES.entries()) {
    story.hoursAgo(50 - index * 9);
    await publish(index + 1, priced(range, 100));
  }
  story.hoursAgo(5);
  const lost = RANGES.length + 1;
  // Only the new file outlives the commit, so it need not remove the old one.
  await publish(lost, priced('decaf', 108));
  await context.storage.write(commitPath(table, lost), new Uint8Array(), 'replace');
  await backdate(commitPath(table, lost));
}

export async function writeDoubtfulTables(story: Story): Promise<void> {
  story.task.report({ label: 'Spoiling two tables', fraction: null });
  await wrongStatistics(story);
  await twoHistories(story);
}

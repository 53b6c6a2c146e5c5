import { utimes } from 'node:fs/promises';
import { parseDdl } from '../expression';
import { formatDecimal } from '../model/scalars';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import type { DemoRow, RowWrite } from './rows';
import { HOUR, type Story } from './story';

const REGIONS = ['europe', 'americas', 'asia'] as const;
const CURRENCIES: Record<string, string> = {
  europe: 'EUR',
  americas: 'USD',
  asia: 'SGD',
  sandbox: 'USD',
};
const PRODUCTS = [
  { sku: 'KETTLE-01', cents: 4900 },
  { sku: 'GRINDER-02', cents: 12_950 },
  { sku: 'FILTER-100', cents: 650 },
  { sku: 'MUG-STONE', cents: 1400 },
  { sku: 'BEANS-1KG', cents: 2875 },
  { sku: 'SCALE-MINI', cents: 3590 },
] as const;
export const CUSTOMERS = 240;

const SCHEMA = `
  order_id bigint NOT NULL COMMENT 'Unique across regions and channels', ordered_at timestamp,
  region string, customer_id int, channel string, total decimal(12,2) COMMENT 'Including tax',
  currency string, coupon string, items array<struct<sku: string, quantity: int>>`;

type Order = DemoRow & { region: string; channel: string; total: string };

class Shop {
  readonly orders: Order[] = [];

  constructor(private readonly story: Story) {}

  order(region: string, channel: string): Order {
    const { story } = this;
    const lines = Array.from({ length: story.between(1, 3) }, () => ({
      ...story.pick(PRODUCTS),
      quantity: story.between(1, 4),
    }));
    const cents = lines.reduce((total, line) => total + line.cents * line.quantity, 0);
    return {
      order_id: 100_001 + this.orders.length,
      ordered_at: formatInstant(story.time - story.between(60_000, 4 * HOUR)),
      region,
      customer_id: story.between(1, CUSTOMERS),
      channel,
      total: formatDecimal(BigInt(cents), 2),
      currency: CURRENCIES[region],
      coupon: story.pick([null, null, null, null, 'WELCOME10', 'FREESHIP']),
      items: lines.map(({ sku, quantity }) => ({ sku, quantity })),
    };
  }

  sell(count: number, channel: string, regions: readonly [string, ...string[]]): Order[] {
    for (let sold = 0; sold < count; sold++)
      this.orders.push(this.order(this.story.pick(regions), channel));
    return this.orders.slice(-count);
  }

  /** Meant for Europe alone. It replaces the whole table, and writes till totals in cents. */
  botchedBackfill(): RowWrite {
    const rows = this.orders
      .filter(({ region }) => region === 'europe')
      .map((order) =>
        order.channel === 'store' ? { ...order, total: order.total.replace('.', '') } : order,
      );
    return { writer: 'vat-backfill', deleteWhere: 'true', rows };
  }
}

/** What happens, by hours before now. */
function events(story: Story, shop: Shop): [number, () => RowWrite][] {
  const online = () => ({
    writer: 'web-ingest',
    rows: shop.sell(story.between(110, 190), story.pick(['web', 'web', 'app']), REGIONS),
  });
  const tills = () => ({
    writer: 'till-sync',
    rows: shop.sell(story.between(40, 80), 'store', ['europe', 'europe', 'americas']),
  });
  const compaction = () => ({
    writer: 'nightly-rewrite',
    deleteWhere: "region = 'asia'",
    rows: shop.orders.filter(({ region }) => region === 'asia'),
  });
  const schedule: [number, () => RowWrite][] = [
    ...Array.from({ length: 26 }, (_, index): [number, () => RowWrite] => [
      1 + index * 4.5,
      online,
    ]),
    ...[15.5, 39.5, 63.5, 87.5, 111.5].map((hours): [number, () => RowWrite] => [hours, tills]),
    [75, () => ({ writer: 'checkout-tests', rows: shop.sell(90, 'web', ['sandbox']) })],
    [70, () => ({ writer: 'sandbox-cleanup', deleteWhere: "region = 'sandbox'" })],
    [48, compaction],
    [7, () => shop.botchedBackfill()],
  ];
  return schedule.sort(([left], [right]) => right - left);
}

/** A plain Delta table dates a commit by its file, so the file must be as old as the story says. */
async function backdate(story: Story, table: Table, version: string): Promise<void> {
  const { path } = await table.rawActions(version, { offset: 0, limit: 1 }, story.task);
  await utimes(path, story.time / 1000, story.time / 1000);
}

/** Five days of a shop's orders, and this morning's bad overwrite. */
export async function writeOrders(story: Story): Promise<void> {
  story.hoursAgo(116);
  const table = await story.createDelta('orders', {
    schema: parseDdl(SCHEMA),
    partitioning: ['region'],
    description:
      'Every order from the web shop, the app and the tills. Feeds the revenue dashboard.',
    properties: {
      'delta.deletedFileRetentionDuration': 'interval 30 days',
      team: 'commerce-data',
    },
  });
  await backdate(story, table, '0');
  const schedule = events(story, new Shop(story));
  for (const [index, [hours, event]] of schedule.entries()) {
    story.task.report({ label: 'Writing the orders', fraction: index / schedule.length });
    story.hoursAgo(hours);
    await backdate(story, table, (await story.write(table, event())) ?? '');
  }
}

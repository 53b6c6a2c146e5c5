import { parseDdl } from '../expression';
import { formatDecimal } from '../model/scalars';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import type { DemoRow } from './rows';
import { HOUR, type Story } from './story';

const DEPOTS = ['rotterdam', 'newark', 'singapore'] as const;
const SKUS = [
  'KETTLE-01',
  'GRINDER-02',
  'FILTER-100',
  'MUG-STONE',
  'BEANS-1KG',
  'SCALE-MINI',
] as const;
const BRANCH = 'leeds-pilot';

const SCHEMA = `
  pallet_id bigint NOT NULL, depot string, sku string, units int COMMENT 'Single items, not cases',
  unit_cost decimal(9,2), received_at timestamp, slot struct<aisle: string, level: int>`;

type Pallet = DemoRow & { depot: string; units: number };

class Warehouse {
  readonly #pallets: Pallet[] = [];

  constructor(
    private readonly story: Story,
    private readonly table: Table,
  ) {}

  receive(writer: string, count: number, depots: readonly [string, ...string[]]) {
    return this.story.write(this.table, { writer, rows: this.#unload(count, depots) });
  }

  /** Meant to refresh Rotterdam. Its scanner stopped a third of the way in, and counted cases. */
  botchedRecount() {
    const pallets = this.#pallets.filter(({ depot }) => depot === 'rotterdam');
    const rows = pallets
      .slice(0, pallets.length / 3)
      .map((pallet) => ({ ...pallet, units: pallet.units / 12 }));
    const deleteWhere = "depot = 'rotterdam'";
    return this.story.write(this.table, { writer: 'stock-recount', deleteWhere, rows });
  }

  async mark(refKind: 'tag' | 'branch', name: string): Promise<void> {
    const { story, table } = this;
    const target = await table.snapshot(undefined, story.task);
    const change = { kind: 'create-ref', refKind, name, target } as const;
    const staged = await table.stage(target, change, story.task);
    story.landed(await staged.commit(story.task));
  }

  receiveOnBranch(count: number) {
    const rows = this.#unload(count, ['leeds']);
    return this.story.write(this.table, { writer: 'depot-onboarding', branch: BRANCH, rows });
  }

  #unload(count: number, depots: readonly [string, ...string[]]): Pallet[] {
    const { story } = this;
    for (let unloaded = 0; unloaded < count; unloaded++) {
      this.#pallets.push({
        pallet_id: 70_001 + this.#pallets.length,
        depot: story.pick(depots),
        sku: story.pick(SKUS),
        units: 12 * story.between(4, 40),
        unit_cost: formatDecimal(BigInt(story.between(180, 6400)), 2),
        received_at: formatInstant(story.time - story.between(60_000, 6 * HOUR)),
        slot: { aisle: story.pick(['A', 'B', 'C', 'D']), level: story.between(0, 5) },
      });
    }
    return this.#pallets.slice(-count);
  }
}

/** What happens, by hours before now. */
function events(story: Story, warehouse: Warehouse): [number, () => Promise<unknown>][] {
  const at = (hours: number[], event: () => Promise<unknown>) =>
    hours.map((hour): [number, typeof event] => [hour, event]);
  return [
    ...at([112], () => warehouse.receive('opening-stock', 420, DEPOTS)),
    ...at([100, 88, 76, 64, 52, 40, 28, 16], () =>
      warehouse.receive('dock-scanner', story.between(40, 90), DEPOTS),
    ),
    ...at([82, 34, 3], () => warehouse.receive('returns-desk', story.between(8, 20), ['newark'])),
    ...at([60], () => warehouse.mark('tag', 'month-end-audit')),
    ...at([46], () => warehouse.mark('branch', BRANCH)),
    ...at([44, 30, 20], () => warehouse.receiveOnBranch(story.between(25, 45))),
    ...at([9], () => warehouse.botchedRecount()),
  ].sort(([left], [right]) => right - left);
}

/** An Iceberg table in a SQLite catalog, with a tag, a branch and last night's bad recount. */
export async function writeInventory(story: Story): Promise<void> {
  await story.withCatalogs(async (catalogs) => {
    story.hoursAgo(114);
    const table = await story.createIceberg(catalogs, 'inventory', {
      schema: parseDdl(SCHEMA),
      partitioning: ['depot'],
      description: 'Every pallet in stock. Feeds the reorder report.',
      properties: { team: 'supply-chain' },
    });
    const schedule = events(story, new Warehouse(story, table));
    for (const [index, [hours, event]] of schedule.entries()) {
      story.task.report({ label: 'Writing the inventory', fraction: index / schedule.length });
      story.hoursAgo(hours);
      await event();
    }
  });
}

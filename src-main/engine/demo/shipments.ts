import { RACE_PROPERTY } from '../../contract/conflicts';
import { parseDdl } from '../expression';
import type { StagedChange } from '../model/commit';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import { stageRows, type RowWrite } from './rows';
import type { Story } from './story';

export const CONTESTED = 'rotterdam';
export const DEPOTS = ['lyon', 'gdansk', 'porto'] as const;
const ROUNDS = 6;
const MINUTE = 1 / 60;

/** The jobs that write to the table. Two of them contend for one depot. */
export function jobs(now: number) {
  const parcels = (depot: string, status: string, count: number) =>
    Array.from({ length: count }, (_, index) => ({
      parcel_id: now * 100 + index,
      depot,
      status,
      scanned_at: formatInstant(now - index * 1000),
    }));
  const replacing = (depot: string, status: string) => ({
    deleteWhere: `depot = '${depot}'`,
    rows: parcels(depot, status, 40),
  });
  return {
    scan: (depot: string): RowWrite => ({
      writer: 'scanner-stream',
      rows: parcels(depot, 'scanned', 25),
    }),
    returns: (depot: string): RowWrite => ({
      writer: 'returns-desk',
      rows: parcels(depot, 'returned', 5),
    }),
    carrier: { writer: 'carrier-sync', ...replacing(CONTESTED, 'in transit') },
    customs: { writer: 'customs-rewrite', ...replacing(CONTESTED, 'cleared') },
  };
}

/** Jobs that all read one version, and then commit in turn. A loser reads again and retries. */
async function race(story: Story, table: Table, hours: number, writes: RowWrite[]): Promise<void> {
  const { context, task } = story;
  const staged: StagedChange[] = [];
  for (const write of writes) staged.push(await stageRows(context, table, write, task));
  for (const [index, write] of writes.entries()) {
    story.setClock(hours - index * 1.5 * MINUTE);
    const result = await staged[index]?.commit(task, write);
    if (result?.outcome !== 'committed') await story.write(table, write);
  }
}

/** An hour of parcel tracking, in which every race and every lost commit is real. */
export async function writeShipments(story: Story): Promise<void> {
  story.setClock(1.05);
  const table = await story.createDelta('shipments', {
    schema: parseDdl(
      'parcel_id bigint NOT NULL, depot string, status string, scanned_at timestamp',
    ),
    partitioning: ['depot'],
    description: `Parcels by depot. Two jobs keep rewriting ${CONTESTED}: see Conflicts.`,
    properties: { 'delta.enableInCommitTimestamps': 'true', [RACE_PROPERTY]: 'true' },
  });
  for (let round = 0; round < ROUNDS; round++) {
    story.task.report({ label: 'Racing the shipments', fraction: round / ROUNDS });
    const hours = 1 - round * 10 * MINUTE;
    story.setClock(hours);
    const { scan, returns, carrier, customs } = jobs(story.time);
    const elsewhere = DEPOTS[round % DEPOTS.length] ?? CONTESTED;
    const rounds = [
      [scan(elsewhere), returns(elsewhere), carrier],
      [carrier, customs, scan(elsewhere)],
      [returns(elsewhere), customs, scan(CONTESTED), carrier],
    ];
    await race(story, table, hours, rounds[round === 3 ? 1 : round % rounds.length] ?? []);
  }
}

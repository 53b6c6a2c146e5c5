import { equalKeys } from '../../contract/row-changes';
import { parseDdl } from '../expression';
import { formatDecimal } from '../model/scalars';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import { proposeOptimize } from '../operations/maintenance/optimize';
import type { PlanningContext, Proposal } from '../operations/plans/derivation';
import { FileCheck } from '../operations/plans/file-check';
import { proposeMerge } from '../operations/row-changes/merge';
import { proposeDelete, proposeUpdate } from '../operations/row-changes/where';
import { join } from '../storage/locations';
import type { DemoRow } from './rows';
import { HOUR, type Story } from './story';

const JOB = 'price-sync';
const BAD_RUN_HOURS = 52;
const YEN_PER_EURO = 163;
const FIRST_ID = 5001;
const FIRST_LOAD = 900;
/** A subscription's plan follows from its id, so that the story can name its rows. */
const PLANS = [
  { plan: 'starter', cents: 1400 },
  { plan: 'office', cents: 4900 },
  { plan: 'family', cents: 2650 },
  { plan: 'starter', cents: 1400 },
  { plan: 'barista', cents: 7200 },
] as const;

const SUBSCRIPTIONS = `
  subscription_id bigint NOT NULL, plan string, price decimal(9,2) COMMENT 'A month, in euros',
  coupon string, status string, city string, started_on date`;
const INVOICES = 'invoice_id bigint NOT NULL, subscription_id bigint, amount decimal(9,2)';

const ids = (first: number, count: number) => Array.from({ length: count }, (_, at) => first + at);
const planOf = (id: number) => PLANS[(id - FIRST_ID) % PLANS.length] ?? PLANS[0];
const euros = (cents: number) => formatDecimal(BigInt(cents), 2);
const invoiceOf = (id: number) => 80_000 + id;

/** The bad run's feed has the office plan in yen, and no coupons. */
const SPOILED = ids(FIRST_ID, FIRST_LOAD).filter((id) => planOf(id).plan === 'office');
const inYen = (id: number) => euros(planOf(id).cents * YEN_PER_EURO);

/** Changes one table as its jobs would, through the planner's own proposals. */
class Jobs {
  constructor(
    private readonly story: Story,
    private readonly table: Table,
  ) {}

  /** Sets the columns that the rows have. Their first is the key. */
  async merge(writer: string, rows: DemoRow[]): Promise<void> {
    const { storage } = this.story.context;
    const feed = join(this.story.lake, 'feed.jsonl');
    const text = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
    const on = equalKeys(Object.keys(rows[0] ?? {}).slice(0, 1));
    const clauses = ['MATCHED THEN UPDATE SET *'];
    await storage.write(feed, Buffer.from(text), 'replace');
    await this.#commit(writer, (planning) =>
      proposeMerge(planning, { kind: 'merge', source: { files: [feed] }, on, clauses }),
    );
    await storage.delete(feed);
  }

  update(writer: string, set: string, where: string): Promise<void> {
    return this.#commit(writer, (planning) =>
      proposeUpdate(planning, { kind: 'update', set: [set], where }),
    );
  }

  delete(writer: string, where: string): Promise<void> {
    return this.#commit(writer, (planning) => proposeDelete(planning, { kind: 'delete', where }));
  }

  compact(): Promise<void> {
    return this.#commit('nightly-optimize', (planning) =>
      proposeOptimize(planning, { kind: 'optimize' }),
    );
  }

  async #commit(writer: string, propose: (planning: PlanningContext) => Promise<Proposal>) {
    const { story, table } = this;
    const { context, task } = story;
    const base = await table.snapshot(undefined, task);
    const files = new FileCheck(context.storage, task);
    const { prepare, staged } = await propose({ context, table, base, files, task });
    story.landed(await ((await prepare?.(task)) ?? staged).commit(task, { writer }));
  }
}

type Event = [hoursAgo: number, happen: () => Promise<unknown>];

async function play(story: Story, label: string, events: Event[]): Promise<void> {
  events.sort(([left], [right]) => right - left);
  for (const [index, [hours, happen]] of events.entries()) {
    story.task.report({ label, fraction: index / events.length });
    story.hoursAgo(hours);
    await happen();
  }
}

function subscriptionEvents(story: Story, table: Table): Event[] {
  const jobs = new Jobs(story, table);
  let next = FIRST_ID;
  const signUp = (writer: string, count: number) => {
    const rows = ids(next, count).map((id) => ({
      subscription_id: id,
      plan: planOf(id).plan,
      price: euros(planOf(id).cents - (id < FIRST_ID + 15 ? 200 : 0)),
      coupon: ['WELCOME10', 'LOYAL5', null][id % 3],
      status: 'active',
      city: story.pick(['Lisboa', 'München', 'Rotterdam', 'Lyon', 'Gdańsk', 'Milano']),
      started_on: formatInstant(story.time - story.between(0, count * 9) * HOUR).slice(0, 10),
    }));
    next += count;
    return story.write(table, { writer, rows });
  };
  const listPrices = ids(FIRST_ID, 15).map((id) => {
    return { subscription_id: id, price: euros(planOf(id).cents) };
  });
  const badFeed = SPOILED.map((id) => ({ subscription_id: id, price: inYen(id), coupon: null }));
  return [
    [116, () => signUp('crm-import', FIRST_LOAD)],
    ...[106, 96, 86, 68, 58, 43, 27, 10, 2].map((hours): Event => [
      hours,
      () => signUp('signup-api', story.between(30, 60)),
    ]),
    [76, () => jobs.merge(JOB, listPrices)],
    [BAD_RUN_HOURS, () => jobs.merge(JOB, badFeed)],
    [46, () => jobs.compact()],
    [38, () => jobs.update('account-api', "status = 'paused'", 'subscription_id % 41 = 5')],
    [31, () => jobs.update('support-desk', 'price = 39', 'subscription_id IN (5012, 5027)')],
    [22, () => jobs.compact()],
    [16, () => jobs.update('sales-crm', "coupon = 'SORRY20'", 'subscription_id = 5017')],
    [6, () => jobs.delete('account-api', 'subscription_id % 199 = 0')],
  ];
}

function invoiceEvents(story: Story, table: Table): Event[] {
  const jobs = new Jobs(story, table);
  const bill = (first: number, count: number) => {
    const rows = ids(first, count).map((id) => {
      return { invoice_id: invoiceOf(id), subscription_id: id, amount: euros(planOf(id).cents) };
    });
    return story.write(table, { writer: 'billing-run', rows });
  };
  const badFeed = SPOILED.map((id) => ({ invoice_id: invoiceOf(id), amount: inYen(id) }));
  return [
    [110, () => bill(FIRST_ID, FIRST_LOAD)],
    [62, () => bill(FIRST_ID + FIRST_LOAD, 120)],
    [BAD_RUN_HOURS - 0.1, () => jobs.merge(JOB, badFeed)],
    [26, () => bill(FIRST_ID + FIRST_LOAD + 120, 60)],
    [21, () => jobs.compact()],
  ];
}

/**
 * A job merged wrong prices into two tables and kept their row counts. Compactions and edits have
 * followed, and some of those set the same cells.
 */
export async function writeSubscriptions(story: Story): Promise<void> {
  story.hoursAgo(118);
  const subscriptions = await story.createDelta('subscriptions', {
    schema: parseDdl(SUBSCRIPTIONS),
    description: 'Coffee subscriptions. Some prices look wrong: right-click one in Data.',
    properties: { 'delta.enableInCommitTimestamps': 'true' },
  });
  await play(story, 'Writing the subscriptions', subscriptionEvents(story, subscriptions));
  await story.withCatalogs(async (catalogs) => {
    story.hoursAgo(118);
    const invoices = await story.createIceberg(catalogs, 'invoices', {
      schema: parseDdl(INVOICES),
      description: 'The next invoice of each subscription.',
    });
    await play(story, 'Writing the invoices', invoiceEvents(story, invoices));
  });
}

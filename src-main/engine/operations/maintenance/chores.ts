import { hasCode, LakewrightError, refuse } from '../../../contract/errors';
import { isChoreIntent, type ChoreIntent, type DoomedFile } from '../../../contract/maintenance';
import type { ApplyResult, Plan } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { Cache } from '../../model/cache';
import type { Task } from '../../model/context';
import { conflictWith, tableReplaced, type Conflict } from '../../model/outcomes';
import type { Page, Table } from '../../model/table';
import { formatInstant } from '../../model/temporal';
import { invalidPlan } from '../plans/plan-document';
import type { Tables } from '../tables';
import { chorePlan, type Chore } from './chore';
import { planCleanup } from './cleanup';

export type ChorePlan = Plan & { intent: ChoreIntent };

export const isChorePlan = (plan: Plan): plan is ChorePlan => isChoreIntent(plan.intent);

async function planCheckpoint(table: Table, task: Task): Promise<Chore> {
  const { upkeep, traits, name } = table;
  const base = await table.snapshot(undefined, task);
  const { checkpoints } = upkeep.terms(base);
  if (!checkpoints) {
    throw new LakewrightError('unsupported', `${traits.title} has no checkpoints.`, {
      hint: `Each ${traits.versionNoun} already lists all of its files.`,
    });
  }
  refuse(checkpoints.refusal);
  const version = `${traits.versionNoun} ${base.version ?? ''}`;
  if (checkpoints.commitsSince === 0)
    throw new LakewrightError('nothing-to-change', `There is a checkpoint of ${version} already.`);
  return {
    doomed: [],
    plan: await chorePlan(table, base, task, {
      intent: { kind: 'checkpoint' },
      title: 'Write a checkpoint',
      summary: `A checkpoint of ${name} at ${version} saves readers from replaying ${plural(checkpoints.commitsSince, 'commit')}. It makes no new version and deletes nothing.`,
      items: [],
      risks: [],
      // Any later state serves as well, so a busy table does not outrun the plan.
      actions: ['checkpoint'],
    }),
    async apply(applying) {
      await upkeep.checkpoint?.(base, applying);
      return { outcome: 'committed', version: base.version, undo: null };
    },
  };
}

/** Plans and runs clean-ups and checkpoints. Unlike a commit, each is derived again on the latest state. */
export class Chores {
  /** For paging through a plan under review. Applying never uses it. */
  readonly #reviewed = new Cache<Chore | Conflict>(2);

  constructor(private readonly tables: Tables) {}

  async create(table: Table, intent: ChoreIntent, task: Task): Promise<Plan> {
    const chore = await this.#derive(table, intent, task);
    await this.#reviewed.get(chore.plan.checksum, () => Promise.resolve(chore));
    return chore.plan;
  }

  async files(
    table: Table,
    plan: ChorePlan,
    { offset, limit }: Page,
    task: Task,
  ): Promise<{ files: DoomedFile[]; total: number }> {
    const chore = await this.#reviewed.get(plan.checksum, () => this.check(table, plan, task));
    if (!('doomed' in chore)) throw invalidPlan('the table has changed since it was made');
    const files = chore.doomed.slice(offset, offset + limit).map(({ path, entry }) => ({
      path,
      size: entry.size,
      modified: formatInstant(entry.modified),
    }));
    return { files, total: chore.doomed.length };
  }

  /** Commits may have landed since the review, if exactly the same files and versions still go. */
  async check(table: Table, reviewed: ChorePlan, task: Task): Promise<Chore | Conflict> {
    const latest = await table.snapshot(undefined, task);
    if (latest.tableId !== reviewed.table.id) throw tableReplaced(table.location);
    const hasMoved = latest.token !== reviewed.baseToken;
    const fresh = await this.#derive(table, reviewed.intent, task).catch((error: unknown) => {
      if (hasMoved && hasCode(error, 'nothing-to-change')) return null;
      throw error;
    });

    if (fresh?.plan.digest === reviewed.digest) return fresh;
    if (hasMoved) return conflictWith(await table.commitsSince(reviewed.baseToken, task));
    throw invalidPlan('the files that it would delete are no longer those that were reviewed');
  }

  async apply(table: Table, reviewed: ChorePlan, task: Task): Promise<ApplyResult> {
    const checked = await this.check(table, reviewed, task);
    return 'doomed' in checked ? checked.apply(task) : checked;
  }

  #derive(table: Table, intent: ChoreIntent, task: Task): Promise<Chore> {
    return intent.kind === 'checkpoint'
      ? planCheckpoint(table, task)
      : planCleanup(this.tables, table, intent, task);
  }
}

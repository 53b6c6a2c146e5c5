import type { FileChangePage } from '../../../contract/diff';
import { LakewrightError } from '../../../contract/errors';
import type { Restorability } from '../../../contract/history';
import type { ApplyResult, Intent, Plan } from '../../../contract/plans';
import { Cache } from '../../model/cache';
import type { StagedChange } from '../../model/change';
import { UNATTENDED, type EngineContext, type Task } from '../../model/context';
import type { FileChanges } from '../../model/data-file';
import { conflictWith, tableReplaced, type Conflict } from '../../model/outcomes';
import type { Page, Table } from '../../model/table';
import { fileChangePage } from '../compare/versions';
import { describePlan } from './describe';
import { FileCheck } from './file-check';
import { hasSameEffect, invalidPlan } from './plan-document';
import type { Ground, Proposal } from './proposal';
import { proposeNewRef, proposeRefRemoval } from './refs';
import { proposeRestore, restorability } from './restore';
import { proposeRevert } from './revert';

interface Derived {
  plan: Plan;
  staged: StagedChange;
}

function propose(ground: Ground, intent: Intent): Promise<Proposal> {
  switch (intent.kind) {
    case 'restore':
      return proposeRestore(ground, intent);
    case 'revert':
      return proposeRevert(ground, intent);
    case 'create-ref':
      return proposeNewRef(ground, intent);
    case 'remove-ref':
      return proposeRefRemoval(ground, intent);
  }
}

async function derive(ground: Ground, intent: Intent): Promise<Derived> {
  const proposal = await propose(ground, intent);
  return { plan: await describePlan(ground, proposal), staged: proposal.staged };
}

/** Makes plans and applies them. A plan never supplies actions: they are derived from its intent. */
export class Planner {
  /** For paging through a plan under review. Applying never uses it. */
  readonly #files = new Cache<FileChanges>(2);

  constructor(private readonly context: EngineContext) {}

  async create(table: Table, intent: Intent, task: Task): Promise<Plan> {
    const { plan, staged } = await derive(await this.#ground(table, task), intent);
    await this.#files.get(plan.checksum, () => Promise.resolve(staged.files));
    return plan;
  }

  async files(table: Table, plan: Plan, page: Page, task: Task): Promise<FileChangePage> {
    const files = await this.#files.get(plan.checksum, async () => {
      const checked = await this.check(table, plan, task);
      if ('staged' in checked) return checked.staged.files;
      throw new LakewrightError('invalid-plan', checked.message, {
        hint: 'Make a new plan to see its files.',
      });
    });
    return fileChangePage(table, files, page);
  }

  /** Derives a reviewed plan again, on the table as it is now. */
  async check(table: Table, reviewed: Plan, task: Task): Promise<Derived | Conflict> {
    const ground = await this.#ground(table, task);
    if (ground.base.tableId !== reviewed.table.id) throw tableReplaced(table.location);
    if (ground.base.token !== reviewed.baseToken)
      return conflictWith(await table.commitsSince(reviewed.baseToken, task));
    const derived = await derive(ground, reviewed.intent);
    if (!hasSameEffect(reviewed, derived.plan))
      throw invalidPlan('its effect or its risks are no longer those that were reviewed');
    return derived;
  }

  async apply(table: Table, reviewed: Plan, task: Task): Promise<ApplyResult> {
    const checked = await this.check(table, reviewed, task);
    if (!('staged' in checked)) return checked;
    task.signal.throwIfAborted();
    task.report({ label: 'Committing', fraction: null });
    const result = await checked.staged.commit(UNATTENDED);
    return result.outcome === 'committed'
      ? { ...result, undo: checked.staged.undo(result.version) }
      : result;
  }

  async restorable(table: Table, versions: string[], task: Task): Promise<Restorability[]> {
    const { damage } = await table.status(task);
    if (damage) return versions.map((version) => ({ version, state: 'blocked', reason: damage }));
    const ground = await this.#ground(table, task);
    const verdicts: Restorability[] = [];
    for (const version of versions) verdicts.push(await restorability(ground, version));
    return verdicts;
  }

  async #ground(table: Table, task: Task): Promise<Ground> {
    return {
      table,
      base: await table.snapshot(undefined, task),
      files: new FileCheck(this.context.storage, task),
      task,
    };
  }
}

import type { Fork } from '../../../contract/conflicts';
import type { FileChangePage } from '../../../contract/diff';
import { hasCode, LakewrightError } from '../../../contract/errors';
import { isRepairIntent } from '../../../contract/doctor';
import type { Restorability } from '../../../contract/history';
import { isCreationIntent } from '../../../contract/imports';
import { isChoreIntent } from '../../../contract/maintenance';
import type { ApplyResult, Intent, Plan } from '../../../contract/plans';
import { isRowIntent } from '../../../contract/row-changes';
import { forkWithoutBase, lostAt } from '../../conflicts/fork';
import { Cache } from '../../model/cache';
import type { StagedChange } from '../../model/change';
import { UNATTENDED, type EngineContext, type Task } from '../../model/context';
import { tableReplaced, type Conflict } from '../../model/outcomes';
import type { Page, Snapshot, Table } from '../../model/table';
import { fileChangePage } from '../compare/versions';
import { proposeOptimize } from '../maintenance/optimize';
import { proposeRowChange } from '../row-changes';
import { proposeAlter } from '../schema/propose';
import { proposeImport } from '../import/propose';
import { describePlan } from './describe';
import { FileCheck, type WholeVersions } from './file-check';
import { hasSameEffect, identityOf, invalidPlan } from './plan-document';
import type { Ground, Proposal } from './proposal';
import { proposeNewRef, proposeRefRemoval } from './refs';
import { proposeRestore, restorability } from './restore';
import { proposeRevert } from './revert';

interface Derived {
  plan: Plan;
  staged: StagedChange;
  prepare?: Proposal['prepare'];
}

function propose(ground: Ground, intent: Intent): Promise<Proposal> {
  if (isRepairIntent(intent)) throw invalidPlan('a repair is not an ordinary commit');
  if (isChoreIntent(intent) || isCreationIntent(intent))
    throw invalidPlan(`${intent.kind} is not an ordinary commit`);
  if (isRowIntent(intent)) return proposeRowChange(ground, intent);
  switch (intent.kind) {
    case 'optimize':
      return proposeOptimize(ground, intent);
    case 'restore':
      return proposeRestore(ground, intent);
    case 'alter':
      return proposeAlter(ground, intent);
    case 'import':
      return proposeImport(ground, intent);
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
  return {
    plan: await describePlan(ground, proposal),
    staged: proposal.staged,
    prepare: proposal.prepare,
  };
}

/** An intent, and the state that it was worked out on. */
type Basis = Pick<Plan, 'intent' | 'baseToken'>;

const keyOf = ({ location }: Table, { intent, baseToken }: Basis): string =>
  JSON.stringify([location, baseToken, intent]);

/** Makes plans and applies them. A plan never supplies actions: they are derived from its intent. */
export class Planner {
  /** For paging through a plan under review, and for judging it. Applying never uses it. */
  readonly #reviewed = new Cache<Derived | null>(4);
  /** For marking versions as restorable while the history scrolls. Plans never use it. */
  readonly #wholeVersions: WholeVersions = new WeakMap();

  constructor(private readonly context: EngineContext) {}

  async create(table: Table, intent: Intent, task: Task): Promise<Plan> {
    const derived = await derive(await this.#ground(table, task), intent);
    await this.#reviewed.get(keyOf(table, derived.plan), () => Promise.resolve(derived));
    return derived.plan;
  }

  async files(table: Table, plan: Plan, page: Page, task: Task): Promise<FileChangePage> {
    const derived = await this.#remembered(table, plan, task);
    if (derived) return fileChangePage(table, derived.staged.files, page);
    throw new LakewrightError('invalid-plan', 'The table has changed since the plan was made.', {
      hint: 'Make a new plan to see its files.',
    });
  }

  /** What a commit of the intent would meet now. */
  async judge(table: Table, basis: Basis, task: Task): Promise<Fork> {
    const derived = await this.#remembered(table, basis, task);
    if (derived) return derived.staged.judge(task, { planId: identityOf(derived.plan) });
    return (await this.#lostBase(table, { ...basis, baseVersion: null }, task)).fork;
  }

  /** Derives a reviewed plan again on its base, and judges it against what has arrived since. */
  async check(table: Table, reviewed: Plan, task: Task): Promise<Derived | Conflict> {
    const latest = await table.snapshot(undefined, task);
    if (latest.tableId !== reviewed.table.id) throw tableReplaced(table.location);
    const derived = await this.#deriveOnBase(table, reviewed, latest, task);
    if (!derived) return this.#lostBase(table, reviewed, task);
    if (latest.token !== reviewed.baseToken) {
      const fork = await derived.staged.judge(task, { planId: identityOf(reviewed) });
      if (fork.verdict === 'conflict')
        return lostAt(fork, await table.commitsSince(reviewed.baseToken, task));
    }
    if (!hasSameEffect(reviewed, derived.plan))
      throw invalidPlan('its effect or its risks are no longer those that were reviewed');
    return derived;
  }

  async apply(table: Table, reviewed: Plan, task: Task): Promise<ApplyResult> {
    const checked = await this.check(table, reviewed, task);
    if (!('staged' in checked)) return checked;
    task.signal.throwIfAborted();
    const staged = (await checked.prepare?.(task)) ?? checked.staged;
    task.report({ label: 'Committing', fraction: null });
    const result = await staged.commit(UNATTENDED, { planId: identityOf(reviewed) });
    return result.outcome === 'committed'
      ? { ...result, undo: staged.undo(result.version) }
      : result;
  }

  async restorable(table: Table, versions: string[], task: Task): Promise<Restorability[]> {
    const { damage } = await table.status(task);
    if (damage) return versions.map((version) => ({ version, state: 'blocked', reason: damage }));
    const files = new FileCheck(this.context.storage, task, this.#wholeVersions);
    const ground = { ...(await this.#ground(table, task)), files };
    const verdicts: Restorability[] = [];
    for (const version of versions) verdicts.push(await restorability(ground, version));
    return verdicts;
  }

  #remembered(table: Table, basis: Basis, task: Task): Promise<Derived | null> {
    return this.#reviewed.get(keyOf(table, basis), async () =>
      this.#deriveOnBase(table, basis, await table.snapshot(undefined, task), task),
    );
  }

  /** Null where the table has moved on, and taken with it the base or something that the intent needs. */
  async #deriveOnBase(
    table: Table,
    { intent, baseToken }: Basis,
    latest: Snapshot,
    task: Task,
  ): Promise<Derived | null> {
    if (latest.token === baseToken) return derive(await this.#ground(table, task, latest), intent);
    const base = await table.referee.baseAt(baseToken, task);
    try {
      return base && (await derive(await this.#ground(table, task, base), intent));
    } catch (error) {
      if (hasCode(error, 'files-missing', 'version-unavailable', 'not-found', 'broken-table'))
        return null;
      throw error;
    }
  }

  async #lostBase(
    table: Table,
    { baseToken, baseVersion }: Pick<Plan, 'baseToken' | 'baseVersion'>,
    task: Task,
  ): Promise<Conflict & { fork: Fork }> {
    const winners = await table.commitsSince(baseToken, task);
    const fork = forkWithoutBase({ versionNoun: table.traits.versionNoun, baseVersion }, winners);
    return { ...lostAt(fork, winners), fork };
  }

  async #ground(table: Table, task: Task, base?: Snapshot): Promise<Ground> {
    return {
      context: this.context,
      table,
      base: base ?? (await table.snapshot(undefined, task)),
      files: new FileCheck(this.context.storage, task),
      task,
    };
  }
}

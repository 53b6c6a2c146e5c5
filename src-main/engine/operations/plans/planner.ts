import type { Fork } from '../../../contract/conflicts';
import { LakewrightError } from '../../../contract/errors';
import { consentOf, type Intent } from '../../../contract/intents';
import type { MergeIntent } from '../../../contract/intents/undo';
import type { ApplyResult, Plan } from '../../../contract/plans';
import type { CellConflictPage } from '../../../contract/row-undo';
import type { SparkJob, SparkRequest, SparkResult } from '../../../contract/spark';
import type { TableAddress } from '../../../contract/tables';
import { tableReplaced, type Conflict } from '../../model/outcomes';
import { Cache } from '../../util/cache';
import type { Task } from '../../util/task';
import { publishConflicts } from '../publish/publish';
import type { Clusters } from '../spark/cluster';
import { openForSpark } from '../spark/job';
import { runOnSpark } from '../spark/run';
import type { Tables } from '../tables';
import type { ConflictFilter } from '../undo/conflict-page';
import { revertConflicts } from '../undo/revert';
import { planningInZone } from '../zones/check';
import type { Derivation, PlanBase, PlanTarget } from './derivation';
import { hasSameEffect, identityOf, invalidPlan, keyOf, planOf } from './plan-document';
import { registrationOf } from './registry';
import { openReadable } from './targets';
import { timed } from './timed';

/** A derivation, and the plan that states it. */
type Derived = Derivation & { plan: Plan; location: string };

interface PlanStep {
  address: TableAddress;
  plan: Plan;
}

interface CheckedStep {
  apply(): Promise<ApplyResult>;
}

export type StepResult = ApplyResult | typeof SKIPPED | ReturnType<typeof failed>;

const SKIPPED = { outcome: 'skipped' } as const;
const failed = (error: unknown) => ({ outcome: 'failed' as const, error });

type Basis = Pick<Plan, 'intent' | 'baseToken'>;
type Stamp = Pick<Plan, 'baseToken' | 'digest'> & Partial<Pick<Derivation, 'tableId' | 'judge'>>;

/**
 * The one rule for staleness. A plan is derived again, and holds if the table is the same one, no
 * commit since its base conflicts with it, and it does what was reviewed.
 */
async function revalidate<D extends Stamp>(
  target: PlanTarget<D>,
  reviewed: Stamp & PlanBase & { planId?: string },
  isAsReviewed: (fresh: D) => boolean,
  task: Task,
): Promise<D | Conflict> {
  const requireSameTable = ({ tableId = reviewed.tableId }: { tableId?: string }) => {
    if (tableId !== (reviewed.tableId ?? tableId)) throw tableReplaced(target.location);
  };
  const state = await target.state();
  requireSameTable(state);
  const isStale = state.token !== reviewed.baseToken;
  const fresh = await (isStale ? target.deriveStale?.(reviewed.baseToken) : target.derive());
  if (!fresh) return target.conflict(reviewed);
  requireSameTable(fresh);
  if (fresh.baseToken !== reviewed.baseToken) {
    // On a later state the totals differ, so it is the actions that must be the same.
    const holds = target.deriveStale !== undefined && fresh.digest === reviewed.digest;
    return holds ? fresh : target.conflict(reviewed);
  }
  const fork = isStale ? await fresh.judge?.(task, reviewed.planId) : undefined;
  if (fork?.verdict === 'conflict') return target.conflict(reviewed, fork);
  if (isAsReviewed(fresh)) return fresh;
  throw invalidPlan('its effect or its risks are no longer those that were reviewed');
}

function described({ table, location }: PlanTarget, derivation: Derivation): Derived {
  return { ...derivation, plan: planOf(table, derivation), location };
}

/** Stands a derivation of a moment ago in for a new one, wherever that would be on the same base. */
function reusing(target: PlanTarget, derived: Derivation): PlanTarget {
  const same = () => Promise.resolve(derived);
  // Only a commit is derived on its old base once it is stale.
  return { ...target, derive: same, ...(derived.judge && { deriveStale: same }) };
}

/** For work that derives a plan and applies it, so that applying can use what deriving has found. */
async function closingAfter<T>(task: Task, work: (task: Task) => Promise<T>): Promise<T> {
  const closers: (() => Promise<void>)[] = [];
  try {
    return await work({ ...task, closeLater: (close) => void closers.push(close) });
  } finally {
    // A failure to tidy up must not hide the outcome of a commit.
    await Promise.allSettled(closers.map((close) => close()));
  }
}

/** Makes and applies plans. A plan never supplies actions: they are derived from its intent. */
export class Planner {
  /** For paging through a plan under review, and for judging it. Applying never uses it. */
  readonly #reviewed = new Cache<Derived | null>(4);

  constructor(
    private readonly tables: Tables,
    private readonly clusters: Clusters,
  ) {}

  async create(address: TableAddress, intent: Intent, task: Task): Promise<Plan> {
    return this.#remember(await this.#derive(address, intent, task));
  }

  /** A saved plan as it is derived today. After a conflict, it is as the file has it. */
  async reopen(address: TableAddress, saved: Plan, task: Task) {
    const target = await this.#open(address, saved.intent, task);
    const checked = (await this.#renew(target, saved)) ?? (await this.#check(target, saved, task));
    if ('plan' in checked) return { plan: this.#remember(checked), conflict: null };
    return { plan: planOf(target.table, { ...saved, tableId: saved.table.id }), conflict: checked };
  }

  /** What lies behind a plan under review, such as its lists of files. */
  async derivationOf(address: TableAddress, plan: Plan, task: Task): Promise<Derived> {
    const derived = await this.#recall(await this.#open(address, plan.intent, task), plan);
    if (derived?.digest === plan.digest) return derived;
    throw new LakewrightError('invalid-plan', 'The table has changed since the plan was made.', {
      hint: 'Make a new plan to see its files.',
    });
  }

  /** A page of the cells in which a revert or a publish conflicts with other commits. */
  async cellConflicts(
    address: TableAddress,
    intent: MergeIntent,
    filter: ConflictFilter,
    task: Task,
  ): Promise<CellConflictPage> {
    const { latest, planningOn } = await openReadable(this.tables, address, task, intent);
    const planning = planningInZone(planningOn(await latest()), intent);
    return intent.kind === 'publish'
      ? publishConflicts(planning, intent, filter)
      : revertConflicts(planning, intent, filter);
  }

  /** The conflict checker's verdict if the intent were committed now. */
  async judge(address: TableAddress, basis: Basis, task: Task): Promise<Fork> {
    const target = await this.#open(address, basis.intent, task);
    const derived = await this.#recall(target, basis);
    const fork = derived
      ? await derived.judge?.(task, identityOf(derived.plan))
      : (await target.conflict({ ...basis, baseVersion: null })).fork;
    if (fork) return fork;
    throw invalidPlan(`${basis.intent.kind} is not an ordinary commit`);
  }

  /** A plan of one step. A refusal is thrown. */
  apply(address: TableAddress, plan: Plan, task: Task): Promise<ApplyResult> {
    return closingAfter(task, async (own) => {
      const step = await this.#checkStep(await this.#open(address, plan.intent, own), plan, own);
      return 'apply' in step ? step.apply() : step;
    });
  }

  /**
   * Derives an intent once, for a user who has agreed in advance. `approve` waits for the plan, and
   * throws to keep it from being applied. It is then revalidated like any other.
   */
  createAndApply(
    address: TableAddress,
    intent: Intent,
    approve: (planning: Promise<Plan>) => Promise<void>,
    task: Task,
  ): Promise<{ plan: Plan; result: ApplyResult }> {
    return closingAfter(task, async (own) => {
      const deriving = this.#derive(address, intent, own);
      await approve(deriving.then(({ plan }) => plan));
      const derived = await deriving;
      const { plan } = derived;
      const target = await this.#open(plan.table.address, plan.intent, own);
      const step = await this.#checkStep(reusing(target, derived), plan, own);
      return { plan, result: 'apply' in step ? await step.apply() : step };
    });
  }

  /**
   * Checks every step, and only if all pass applies them in order, until one does not commit. No
   * format has a commit across tables, so the steps before that one stand.
   */
  async applySteps(steps: PlanStep[], task: Task): Promise<StepResult[]> {
    const locations = new Set<string>();
    const checked: (CheckedStep | StepResult)[] = [];
    for (const step of steps)
      checked.push(await this.#checkAmong(step, locations, task).catch(failed));
    if (!checked.every((step) => 'apply' in step))
      return checked.map((step) => ('apply' in step ? SKIPPED : step));
    const results: StepResult[] = [];
    for (const step of checked) {
      const mayGoOn = results.every(({ outcome }) => outcome === 'committed');
      results.push(mayGoOn ? await step.apply().catch(failed) : SKIPPED);
    }
    return results;
  }

  /** The intent as Spark SQL. `name` is what the cluster calls the table. */
  async sparkJob(
    address: TableAddress,
    intent: Intent,
    name: string | undefined,
    task: Task,
  ): Promise<SparkJob> {
    const { spark } = registrationOf(intent);
    const target = await openForSpark(this.tables, address, { intent, spark, name }, task);
    return target.derive();
  }

  /** Has a cluster carry the change out, if the table is still as it was reviewed. */
  async applyOnSpark(
    address: TableAddress,
    { intent, cluster, ...reviewed }: SparkRequest,
    task: Task,
  ): Promise<SparkResult> {
    const change = { intent, spark: registrationOf(intent).spark, name: cluster.table };
    const target = await openForSpark(this.tables, address, change, task);
    await this.tables.context.storage.requireWritable?.(target.location);
    const isAsReviewed = ({ digest }: SparkJob) => digest === reviewed.digest;
    const job = await revalidate(target, { ...reviewed, baseVersion: null }, isAsReviewed, task);
    if ('outcome' in job) return job;
    return runOnSpark(await target.planning(), this.clusters, { intent, cluster, job });
  }

  async #open(address: TableAddress, intent: Intent, task: Task): Promise<PlanTarget> {
    const target = await registrationOf(intent).open(this.tables, address, intent, task);
    return timed(target, intent, this.tables.context.now);
  }

  async #derive(address: TableAddress, intent: Intent, task: Task): Promise<Derived> {
    const target = await this.#open(address, intent, task);
    return described(target, await target.derive());
  }

  async #check(target: PlanTarget, reviewed: Plan, task: Task): Promise<Derived | Conflict> {
    const fresh = await revalidate(
      target,
      { ...reviewed, tableId: reviewed.table.id, planId: identityOf(reviewed) },
      (derivation) => {
        const isSame = derivation.digest === reviewed.digest;
        const digest = isSame ? reviewed.digest : (derivation.fullDigest?.() ?? derivation.digest);
        return hasSameEffect(reviewed, planOf(target.table, { ...derivation, digest }));
      },
      task,
    );
    return 'outcome' in fresh ? fresh : described(target, fresh);
  }

  /** `earlier` gathers the tables of the steps so far. */
  async #checkAmong(
    { address, plan }: PlanStep,
    earlier: Set<string>,
    task: Task,
  ): Promise<CheckedStep | Conflict> {
    const target = await this.#open(address, plan.intent, task);
    // A second step on one table would be checked against a state that the first step replaces.
    if (earlier.has(target.location)) throw invalidPlan(`it has two steps for ${target.location}`);
    const written = consentOf(plan.intent).to ?? target.location;
    // The first step needs no such check: it fails on a read-only store before anything changes.
    if (earlier.size > 0) await this.tables.context.storage.requireWritable?.(written);
    earlier.add(target.location);
    return this.#checkStep(target, plan, task);
  }

  async #checkStep(target: PlanTarget, plan: Plan, task: Task): Promise<CheckedStep | Conflict> {
    const checked = await this.#check(target, plan, task);
    if ('outcome' in checked) return checked;
    await checked.verify?.(task);
    return {
      async apply() {
        task.signal.throwIfAborted();
        return checked.apply(task, { plan: checked.plan, planId: identityOf(plan) });
      },
    };
  }

  /** A new plan on today's table, where the intent allows one in place of a stale saved plan. */
  async #renew(target: PlanTarget, saved: Plan): Promise<Derived | null> {
    const { isRenewal } = registrationOf(saved.intent);
    if (!isRenewal) return null;
    const { tableId, token } = await target.state();
    if (tableId !== saved.table.id || token === saved.baseToken) return null;
    const fresh = described(target, await target.derive());
    return isRenewal(saved, fresh.plan) ? fresh : null;
  }

  #remember(derived: Derived): Plan {
    this.#reviewed.set(keyOf(derived.plan.table.address, derived), derived);
    return derived.plan;
  }

  #recall(target: PlanTarget, basis: Basis): Promise<Derived | null> {
    return this.#reviewed.get(keyOf(target.table.address, basis), async () => {
      const isStale = (await target.state()).token !== basis.baseToken;
      const fresh = await (isStale ? target.deriveStale?.(basis.baseToken) : target.derive());
      return fresh ? described(target, fresh) : null;
    });
  }
}

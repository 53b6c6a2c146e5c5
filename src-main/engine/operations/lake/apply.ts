import { hasCode, toErrorData } from '../../../contract/errors';
import type { Plan, StepOutcome } from '../../../contract/plans';
import type { TableAddress } from '../../../contract/tables';
import type { Transaction } from '../../model/format';
import type { Task } from '../../util/task';
import { invalidPlan } from '../plans/plan-document';
import type { Tables } from '../tables';
import { Runs, type Parts as Planning, type Revert } from './runs';

interface Step {
  address: TableAddress;
  plan: Plan;
}

export interface LakeStep extends Step {
  followUps: Revert[];
}

interface Parts extends Planning {
  /** As `plan.applySteps`: checks every step, and then commits them in turn. */
  applySteps: (steps: Step[]) => Promise<StepOutcome[]>;
}

const SKIPPED = { outcome: 'skipped' } as const;

export const isCommitted = ({ outcome }: StepOutcome) => outcome === 'committed';

/** One commit for all these tables, where their catalog has such a thing. */
export async function transactionFor(
  { formats }: Tables,
  addresses: TableAddress[],
  task: Task,
): Promise<Transaction | null> {
  for (const format of addresses.length > 1 ? formats : []) {
    const transaction = await format.transaction?.(addresses, task);
    if (transaction) return transaction;
  }
  return null;
}

async function applyTogether(
  { applySteps }: Parts,
  transaction: Transaction,
  steps: Step[],
): Promise<StepOutcome[]> {
  if (new Set(steps.map(({ plan }) => plan.table.id)).size < steps.length)
    throw invalidPlan('it has two steps for one table');
  const outcomes = await transaction.run(
    steps.map((step) => async () => (await applySteps([step]))[0] ?? SKIPPED),
    isCommitted,
  );
  return outcomes.map((outcome) => outcome ?? SKIPPED);
}

const overridesNewcomer = () =>
  invalidPlan('it would override a commit that has landed since the review');

/** Commits that landed since the review may pass the check of the plan, and not of its follow-ups. */
async function recheckFollowUps(parts: Parts, step: LakeStep, task: Task): Promise<void> {
  const { address, plan, followUps } = step;
  const oldest = followUps.at(-1);
  if (!oldest) return;
  if (plan.intent.kind !== 'revert') throw invalidPlan('only a revert has follow-ups');
  const table = await parts.tables.open(address, task);
  if ((await table.snapshot(undefined, task)).version === plan.baseVersion) return;
  if (followUps.some(({ onConflict }) => onConflict === 'override')) throw overridesNewcomer();
  const runs = await Runs.since(parts, table, oldest, task);
  for (const [index, run] of followUps.entries())
    await runs.check(run, [plan.intent, ...followUps.slice(0, index)]);
}

/** Null where the newer runs' reverts have left nothing to do. */
async function applyFollowUp(
  { planner, applySteps }: Parts,
  { address, plan: first }: Step,
  intent: Revert,
  expected: string | null,
  task: Task,
): Promise<StepOutcome | null> {
  try {
    const plan = await planner.create(address, intent, task);
    if (plan.table.id !== first.table.id) throw invalidPlan('the table has been replaced');
    // Any other policy leaves a newcomer's changes alone.
    if (intent.onConflict === 'override' && plan.baseVersion !== expected)
      throw overridesNewcomer();
    return (await applySteps([{ address, plan }]))[0] ?? SKIPPED;
  } catch (error) {
    if (hasCode(error, 'nothing-to-change')) return null;
    return { outcome: 'refused', error: toErrorData(error) };
  }
}

/**
 * Commits each table's plan, and then its follow-ups, until one does not commit. The tables' own
 * histories record how far that got, so planning again gives only what is left.
 */
export async function applyLake(
  parts: Parts,
  steps: LakeStep[],
  task: Task,
): Promise<StepOutcome[][]> {
  for (const step of steps) {
    try {
      await recheckFollowUps(parts, step, task);
    } catch (error) {
      const refused = { outcome: 'refused', error: toErrorData(error) } as const;
      return steps.map((one) => [
        one === step ? refused : SKIPPED,
        ...one.followUps.map(() => SKIPPED),
      ]);
    }
  }
  const plans = steps.map(({ address, plan }) => ({ address, plan }));
  const addresses = steps.map(({ address }) => address);
  const transaction = await transactionFor(parts.tables, addresses, task);
  const firsts = await (transaction
    ? applyTogether(parts, transaction, plans)
    : parts.applySteps(plans));
  let mayGoOn = firsts.every(isCommitted);
  const results: StepOutcome[][] = [];
  for (const [index, step] of steps.entries()) {
    const outcomes = [firsts[index] ?? SKIPPED];
    for (const intent of step.followUps) {
      const last = outcomes.at(-1);
      const outcome: StepOutcome | null =
        mayGoOn && last?.outcome === 'committed'
          ? await applyFollowUp(parts, step, intent, last.version, task)
          : SKIPPED;
      if (outcome) outcomes.push(outcome);
      mayGoOn &&= outcomes.every(isCommitted);
    }
    results.push(outcomes);
  }
  return results;
}

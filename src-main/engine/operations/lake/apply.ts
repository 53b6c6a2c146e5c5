import { hasCode, toErrorData } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import type { Plan, StepOutcome } from '../../../contract/plans';
import type { TableAddress } from '../../../contract/tables';
import type { Transaction } from '../../model/format';
import type { Task } from '../../util/task';
import { invalidPlan } from '../plans/plan-document';
import type { Planner } from '../plans/planner';
import type { Tables } from '../tables';

interface Step {
  address: TableAddress;
  plan: Plan;
}

export interface LakeStep extends Step {
  followUps: IntentOf<'revert'>[];
}

interface Parts {
  tables: Tables;
  planner: Planner;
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

/** Null where the newer runs' reverts have left nothing to do. */
async function applyFollowUp(
  { planner, applySteps }: Parts,
  { address, plan: first }: Step,
  intent: IntentOf<'revert'>,
  expected: string | null,
  task: Task,
): Promise<StepOutcome | null> {
  try {
    const plan = await planner.create(address, intent, task);
    if (plan.table.id !== first.table.id) throw invalidPlan('the table has been replaced');
    // Any other policy leaves a newcomer's changes alone.
    if (intent.onConflict === 'override' && plan.baseVersion !== expected)
      throw invalidPlan('it would override a commit that has landed since the review');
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

import { onBranch, rulesOf, type Intent } from '../contract/intents';
import { upgradesOf, type Plan } from '../contract/plans';
import { addressOf, type TableOptions } from './options';
import { exitByDamage, reportResult } from './outcomes';
import type { CommandSession } from './session';
import { handToSpark, type SparkOptions } from './spark';
import { planLines } from './text/plan';

export interface ChangeOptions extends TableOptions, SparkOptions {
  branch?: string;
  yes?: boolean;
  savePlan?: string;
  details?: boolean;
  upgradeProtocol?: boolean;
}

/** Prints a plan, and saves it if asked. */
async function showPlan(session: CommandSession, plan: Plan, { savePlan, details }: ChangeOptions) {
  const { output } = session;
  const { address } = plan.table;
  output.result({ plan }, planLines(plan, { details }));
  const saved = savePlan
    ? await session.call('plan.save', { address, plan, path: savePlan })
    : null;
  output.members({ savedTo: saved?.path });
  if (saved) output.text([[], [`Saved the plan as ${saved.path}.`]]);
}

/** Prints a plan, then saves it and applies it as asked. */
export async function reviewPlan(
  session: CommandSession,
  plan: Plan,
  options: ChangeOptions,
): Promise<void> {
  const { output } = session;
  const { yes, upgradeProtocol } = options;
  await showPlan(session, plan, options);
  if (yes) {
    const { address } = plan.table;
    const result = await session.call('plan.apply', { address, plan, upgradeProtocol });
    reportResult(session, plan, result);
    return;
  }
  exitByDamage(session, plan.intent.kind === 'repair' ? plan.repair?.remaining : []);
  output.members({ result: null });
  const flags =
    upgradesOf(plan).length > 0 && !upgradeProtocol ? '--yes and --upgrade-protocol' : '--yes';
  output.text([[], [`The table has not changed. Add ${flags} to apply this plan.`]]);
}

export async function planChange(
  session: CommandSession,
  table: string,
  asked: Intent,
  options: ChangeOptions,
): Promise<void> {
  const { timeZone, branch, yes, upgradeProtocol } = options;
  const intent = onBranch({ ...asked, ...(timeZone !== undefined && { timeZone }) }, branch);
  const address = addressOf(table, options);
  if (rulesOf(intent).runsOnSpark && (await handToSpark(session, address, intent, options))) return;
  if (!yes)
    return reviewPlan(session, await session.call('plan.create', { address, intent }), options);
  const { plan, result } = await session.planAndApply(
    { address, intent, upgradeProtocol },
    (made) => showPlan(session, made, options),
  );
  reportResult(session, plan, result);
}

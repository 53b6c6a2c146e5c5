import { commandLine } from '../contract/command-line';
import { rulesOf, type Intent } from '../contract/intents';
import { upgradesOf, type ApplyResult, type Plan } from '../contract/plans';
import { reportMaintenance } from './cleanups';
import { addressOf, type TableOptions } from './options';
import { reportFailedCommit, undoLines } from './outcomes';
import { exitByDamage, reportRepair } from './repairs';
import type { CommandSession } from './session';
import { handToSpark, type SparkOptions } from './spark';
import { green } from './text/lines';
import { planLines } from './text/plan';

export interface ChangeOptions extends TableOptions, SparkOptions {
  timeZone?: string;
  yes?: boolean;
  savePlan?: string;
  details?: boolean;
  upgradeProtocol?: boolean;
}

export function reportResult(session: CommandSession, plan: Plan, result: ApplyResult): void {
  const { output } = session;
  output.members({ result });
  if (reportRepair(session, plan, result) || reportMaintenance(session, plan, result)) return;
  const { address } = plan.table;
  if (result.outcome !== 'committed') {
    const retry = commandLine(address, plan.intent, session.storeFlags);
    reportFailedCommit(session, result, { title: plan.title, retry });
    return;
  }
  const now = result.version === null ? '' : ` The table is now at ${result.version}.`;
  output.text([[], [green('Committed.'), now], ...undoLines(session, address, result.undo)]);
}

/** Prints a plan, then saves it and applies it as asked. */
export async function reviewPlan(
  session: CommandSession,
  plan: Plan,
  { yes, savePlan, details, upgradeProtocol }: ChangeOptions,
): Promise<void> {
  const { output } = session;
  const { address } = plan.table;
  output.result({ plan }, planLines(plan, { details }));
  const saved = savePlan
    ? await session.call('plan.save', { address, plan, path: savePlan })
    : null;
  output.members({ savedTo: saved?.path });
  if (saved) output.text([[], [`Saved the plan as ${saved.path}.`]]);
  if (yes) {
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
  const { timeZone } = options;
  const intent = { ...asked, ...(timeZone !== undefined && { timeZone }) };
  const address = addressOf(table, options);
  if (rulesOf(intent).runsOnSpark && (await handToSpark(session, address, intent, options))) return;
  const plan = await session.call('plan.create', { address, intent });
  await reviewPlan(session, plan, options);
}

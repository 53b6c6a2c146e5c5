import { rulesOf } from '../contract/intents';
import { describeSweep } from '../contract/maintenance';
import { MAX_PAGE } from '../contract/methods';
import type { ApplyResult, Plan } from '../contract/plans';
import { bytes } from '../contract/text';
import { exitCodes } from './exit-codes';
import type { CommandSession } from './session';
import { grid } from './text/grid';
import { dim, green, yellow } from './text/lines';
import { problem, time } from './text/values';

export async function listFilesToDelete(
  { call, output }: CommandSession,
  plan: Plan,
): Promise<void> {
  const { address } = plan.table;
  output.list('files');
  for (let offset = 0; offset < (plan.cleanup?.files ?? 0); offset += MAX_PAGE) {
    const { files } = await call('maintenance.files', { address, plan, offset, limit: MAX_PAGE });
    output.items(files.map((file) => JSON.stringify(file)));
    output.text(
      grid(files.map(({ path, size, modified }) => [dim(time(modified)), bytes(size), path])),
    );
    await output.drain();
  }
  output.text([[]]);
}

/** Prints the result of a maintenance plan. Returns false for any other kind of plan. */
export function reportMaintenance(
  session: CommandSession,
  { intent }: Plan,
  result: ApplyResult,
): boolean {
  if (result.outcome !== 'committed' || rulesOf(intent).makes !== 'maintenance') return false;
  const { cleanup, version } = result;
  const text = cleanup ? describeSweep(cleanup) : `Version ${version ?? ''} has a checkpoint.`;
  session.output.text([[], [cleanup?.stopped ? yellow('Stopped. ') : green('Done. '), text]]);
  if (cleanup?.stopped) {
    session.output.note(problem(yellow('stopped early:'), cleanup.stopped));
    session.exitCode = exitCodes.findings;
  }
  return true;
}

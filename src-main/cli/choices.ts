import { commandLine } from '../contract/command-line';
import { worstGrade, type DisputedRows, type Finding } from '../contract/doctor';
import { LakewrightError, type ErrorData } from '../contract/errors';
import type { IntentOf } from '../contract/intents';
import type { TableAddress } from '../contract/tables';
import type { CommandSession } from './session';
import { choiceLines } from './text/histories';
import type { Line } from './text/lines';

type Repair = IntentOf<'repair'>;

/** An open choice's rows, or why they could not be compared. */
export type Dispute = DisputedRows | { error: ErrorData };

const withChoice = (findings: Finding[]) =>
  findings.flatMap(({ title, choice }) => (choice ? [{ title, choice }] : []));

/** One for each open choice among the findings, in their order. */
export async function disputesIn(
  session: CommandSession,
  address: TableAddress,
  findings: Finding[],
  { deep, backup, choose }: Repair,
): Promise<Dispute[]> {
  const disputes: Dispute[] = [];
  for (const { choice } of withChoice(findings)) {
    const history = choice.histories[0]?.name ?? '';
    const input = { address, history, deep, backup, choose };
    disputes.push(
      await session.call('doctor.disputedRows', input).catch((error: unknown) => {
        if (!(error instanceof LakewrightError) || error.code === 'cancelled') throw error;
        return { error: error.data };
      }),
    );
  }
  return disputes;
}

/** Lists each open choice. The command for a history is `repair` with that history added. */
export function printChoices(
  { output, storeFlags }: CommandSession,
  address: TableAddress,
  findings: Finding[],
  repair: Repair,
  disputes: Dispute[] = [],
): void {
  const rowsOf = (dispute?: Dispute): DisputedRows | Line => {
    if (!dispute) return [`${commandLine(address, repair, storeFlags)} shows them.`];
    return 'error' in dispute ? [`${dispute.error.message} ${dispute.error.hint ?? ''}`] : dispute;
  };
  for (const [index, { title, choice }] of withChoice(findings).entries()) {
    const lines = choiceLines(title, choice, rowsOf(disputes[index]), ({ name, grade }) => {
      const accept = worstGrade(['inferred', repair.accept, grade]);
      const choose = [...(repair.choose ?? []), name];
      return commandLine(address, { ...repair, accept, choose }, storeFlags);
    });
    output.text(lines);
  }
}

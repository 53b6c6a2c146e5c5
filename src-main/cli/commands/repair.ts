import { acceptedGrade, type Grade } from '../../contract/doctor';
import { hasCode, LakewrightError } from '../../contract/errors';
import type { IntentOf } from '../../contract/intents';
import { reviewPlan, type ChangeOptions } from '../changes';
import { disputesIn, printChoices } from '../choices';
import type { CliCommand } from '../command';
import { acceptOption, addressOf, backupOption, nonEmpty, repeatedText } from '../options';
import type { CommandSession } from '../session';
import { printDiagnosis, type DoctorOptions } from './doctor';

interface RepairOptions extends ChangeOptions, DoctorOptions {
  accept?: Grade;
  advice?: boolean;
}

async function repair(
  session: CommandSession,
  table: string,
  options: RepairOptions,
): Promise<void> {
  const { output } = session;
  const { advice, backup, deep, choose } = options;
  const accept = acceptedGrade(options);
  const intent = { kind: 'repair', accept, advice, backup, deep, choose } as const;
  const address = addressOf(table, options);
  const plan = await session.call('plan.create', { address, intent }).catch((error: unknown) => {
    if (!hasCode(error, 'nothing-to-change')) throw error;
    return error;
  });
  if (plan instanceof LakewrightError) {
    const diagnosis = await session.call('doctor.table', { address, backup, deep, choose });
    const disputes = await disputesIn(session, address, diagnosis.findings, intent);
    output.result({ plan: null, savedTo: null, result: null, diagnosis, disputes }, [
      [`${plan.message} ${plan.data.hint ?? ''}`],
      [],
    ]);
    printDiagnosis(session, diagnosis, options, disputes);
    return;
  }
  const remaining = plan.repair?.remaining ?? [];
  const disputes = await disputesIn(session, address, remaining, intent);
  await reviewPlan(session, plan, options);
  output.members({ disputes });
  // Once applied, a history is the table's own, and can no longer be named.
  const next = options.yes ? { ...intent, choose: undefined } : intent;
  printChoices(session, plan.table.address, remaining, next, disputes);
}

export function addRepairs(program: CliCommand): void {
  program
    .tableCommand(
      'repair',
      'Mend the damage that doctor finds, or finish a repair that was interrupted. Exits 1 if damage is left. Accepting inferred or lossy repairs also confirms that other writers are paused. Where several histories fit the evidence, it lists them and takes none unless it is chosen; the JSON has disputes, with the rows that tell them apart. With nothing to plan, the JSON has a null plan, and a diagnosis.',
    )
    .summary('Mend the damage that doctor finds')
    .addOption(
      acceptOption(
        'the worst grade of repair to allow: lossless by default, or inferred with --choose',
      ),
    )
    .addOption(backupOption())
    .option('--advice', 'also take the repairs that are offered for advice')
    .option('--choose <NAME>', 'take this history, where several fit (repeatable)', repeatedText)
    .option('--deep', 'also read every row, and compare it with the statistics')
    .changeOptions()
    .runs(repair);

  program
    .tableCommand('undo-repair', 'Take a repair back, if nobody has committed since')
    .option('--id <ID>', 'the repair, as doctor lists it (default: the newest)', nonEmpty)
    .plans(({ id }: IntentOf<'undo-repair'>) => ({ kind: 'undo-repair', id }));

  program
    .tableCommand('salvage', 'Copy the last good version into a new table')
    .requiredOption('--to <DIR>', 'a new folder for the copy', nonEmpty)
    .atOption('the version to copy (default: the newest that is whole)')
    .addOption(acceptOption('with lossy, leave out files that cannot be read'))
    .timeZoneOption('of timestamps before 1900 in files that name none')
    .plans(({ to, at, accept }: IntentOf<'salvage'>) => ({ kind: 'salvage', to, at, accept }));

  program
    .tableCommand('relocate', 'Make a moved or copied Iceberg table name its new place')
    .plans(() => ({ kind: 'relocate' }));
}

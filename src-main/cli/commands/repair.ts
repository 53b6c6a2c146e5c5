import type { Grade } from '../../contract/doctor';
import { hasCode } from '../../contract/errors';
import type { IntentOf } from '../../contract/intents';
import { planChange, type ChangeOptions } from '../changes';
import type { CliCommand } from '../command';
import { acceptOption, addressOf, backupOption, nonEmpty, repeatedText } from '../options';
import type { CommandSession } from '../session';
import { printDiagnosis, type DoctorOptions } from './doctor';

interface RepairOptions extends ChangeOptions, DoctorOptions {
  accept: Grade;
  advice?: boolean;
  choose?: string[];
}

async function repair(
  session: CommandSession,
  table: string,
  options: RepairOptions,
): Promise<void> {
  const { accept, advice, backup, deep, choose } = options;
  try {
    await planChange(
      session,
      table,
      { kind: 'repair', accept, advice, backup, deep, choose },
      options,
    );
  } catch (error) {
    if (!hasCode(error, 'nothing-to-change')) throw error;
    const address = addressOf(table, options);
    const diagnosis = await session.call('doctor.table', { address, backup, deep });
    session.output.result({ plan: null, savedTo: null, result: null, diagnosis }, [
      [`${error.message} ${error.data.hint ?? ''}`],
      [],
    ]);
    printDiagnosis(session, diagnosis, options);
  }
}

export function addRepairs(program: CliCommand): void {
  program
    .tableCommand(
      'repair',
      'Mend the damage that doctor finds, or finish a repair that was interrupted. Exits 1 if damage is left. Accepting inferred or lossy repairs also confirms that other writers are paused. With nothing to plan, the JSON has a null plan, and a diagnosis.',
    )
    .summary('Mend the damage that doctor finds')
    .addOption(acceptOption().default('lossless'))
    .addOption(backupOption())
    .option('--advice', 'also take the repairs that are offered for advice')
    .option('--choose <NAME>', 'take this history, where several fit (repeatable)', repeatedText)
    .option('--deep', 'also decode every data file')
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

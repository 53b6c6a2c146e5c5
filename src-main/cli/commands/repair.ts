import type { Command } from 'commander';
import type { Grade } from '../../contract/doctor';
import { hasCode } from '../../contract/errors';
import { planChange, withChangeOptions, type ChangeOptions } from '../changes';
import { addressOf, tableCommand, textOption, timeZoneOption } from '../options';
import { acceptOption, backupOption } from '../repairs';
import type { CommandSession } from '../session';
import { printDiagnosis, type DoctorOptions } from './doctor';

interface RepairOptions extends ChangeOptions, DoctorOptions {
  accept: Grade;
  advice?: boolean;
}

interface SalvageOptions extends ChangeOptions {
  to: string;
  at?: string;
  accept?: Grade;
}

async function repair(
  session: CommandSession,
  table: string,
  options: RepairOptions,
): Promise<void> {
  const { accept, advice, backup, deep } = options;
  try {
    await planChange(session, table, { kind: 'repair', accept, advice, backup, deep }, options);
  } catch (error) {
    if (!hasCode(error, 'nothing-to-change')) throw error;
    const address = addressOf(table, options);
    const diagnosis = await session.call('doctor.table', { address, backup, deep });
    session.output.members({ plan: null, savedTo: null, result: null, diagnosis });
    session.output.text([[`${error.message} ${error.data.hint ?? ''}`], []]);
    printDiagnosis(session, diagnosis, options);
  }
}

export function addRepair(program: Command, session: CommandSession): void {
  const command = tableCommand(
    program,
    'repair',
    'Mend the damage that doctor finds, or finish a repair that was interrupted. Exits 1 if damage is left. Accepting inferred or lossy repairs also confirms that other writers are paused. With nothing to plan, the JSON has a null plan, and a diagnosis.',
  )
    .summary('Mend the damage that doctor finds')
    .addOption(acceptOption().default('lossless'))
    .addOption(backupOption())
    .option('--advice', 'also take the repairs that are offered for advice')
    .option('--deep', 'also decode every data file');
  withChangeOptions(command).action((table: string, options: RepairOptions) =>
    repair(session, table, options),
  );
}

export function addUndoRepair(program: Command, session: CommandSession): void {
  const command = tableCommand(
    program,
    'undo-repair',
    'Take a repair back, if nobody has committed since',
  ).addOption(textOption('--id <ID>', 'the repair, as doctor lists it (default: the newest)'));
  withChangeOptions(command).action((table: string, options: ChangeOptions & { id?: string }) =>
    planChange(session, table, { kind: 'undo-repair', id: options.id }, options),
  );
}

export function addSalvage(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'salvage', 'Copy the last good version into a new table')
    .addOption(textOption('--to <DIR>', 'a new folder for the copy').makeOptionMandatory())
    .addOption(textOption('--at <V>', 'the version to copy (default: the newest that is whole)'))
    .addOption(acceptOption('with lossy, leave out files that cannot be read'))
    .addOption(timeZoneOption('of timestamps before 1900 in files that name none'));
  withChangeOptions(command).action(
    (table: string, { to, at, accept, ...options }: SalvageOptions) =>
      planChange(session, table, { kind: 'salvage', to, at, accept }, options),
  );
}

export function addRelocate(program: Command, session: CommandSession): void {
  const command = tableCommand(
    program,
    'relocate',
    'Make a moved or copied Iceberg table name its new place',
  );
  withChangeOptions(command).action((table: string, options: ChangeOptions) =>
    planChange(session, table, { kind: 'relocate' }, options),
  );
}

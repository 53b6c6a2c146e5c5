import type { Command } from 'commander';
import { planChange, withChangeOptions, type ChangeOptions } from '../changes';
import { tableCommand, textOption } from '../options';
import type { CommandSession } from '../session';

interface Options extends ChangeOptions {
  to: string;
  withSchema?: boolean;
  keepAfter?: string;
}

export function addRestore(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'restore', 'Return a table to an earlier version')
    .addOption(textOption('--to <V>', 'the version to return to').makeOptionMandatory())
    .option('--with-schema', "bring back that version's columns too (Delta always does)")
    .addOption(
      textOption('--keep-after <V>', 'keep the commits that followed this one, or refuse'),
    );
  withChangeOptions(command).action(
    (table: string, { to, withSchema, keepAfter, ...options }: Options) =>
      planChange(session, table, { kind: 'restore', to, withSchema, keepAfter }, options),
  );
}

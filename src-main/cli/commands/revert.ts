import type { Command } from 'commander';
import { planChange, withChangeOptions, type ChangeOptions } from '../changes';
import { nonEmpty, tableCommand } from '../options';
import type { CommandSession } from '../session';

export function addRevert(program: Command, session: CommandSession): void {
  const command = tableCommand(
    program,
    'revert',
    'Undo one commit and keep the later ones',
  ).argument('<V>', 'the commit to undo', nonEmpty);
  withChangeOptions(command).action((table: string, version: string, options: ChangeOptions) =>
    planChange(session, table, { kind: 'revert', version }, options),
  );
}

import type { Command } from 'commander';
import { planChange, withChangeOptions, type ChangeOptions } from '../changes';
import { nonEmpty, tableCommand, textOption, type VersionOptions } from '../options';
import type { Session } from '../session';

/** `tag` and `branch`, which differ only in name. */
export function addRefEdits(program: Command, session: Session): void {
  for (const refKind of ['tag', 'branch'] as const) {
    const parent = program
      .command(refKind)
      .description(`Create or remove an Iceberg ${refKind}`)
      .helpCommand(false);
    const subcommand = (name: string, summary: string) =>
      tableCommand(parent, name, summary).argument('<NAME>', `the ${refKind}'s name`, nonEmpty);

    const create = subcommand('create', `Create a ${refKind}`).addOption(
      textOption('--at <V>', 'the snapshot that it names (default: the current one)'),
    );
    withChangeOptions(create).action(
      (table: string, name: string, options: ChangeOptions & VersionOptions) =>
        planChange(session, table, { kind: 'create-ref', refKind, name, at: options.at }, options),
    );

    const remove = subcommand('remove', `Remove a ${refKind}, and keep its snapshots`).addOption(
      textOption('--at <V>', 'refuse unless it still names this snapshot'),
    );
    withChangeOptions(remove).action(
      (table: string, name: string, options: ChangeOptions & VersionOptions) =>
        planChange(session, table, { kind: 'remove-ref', refKind, name, at: options.at }, options),
    );
  }
}

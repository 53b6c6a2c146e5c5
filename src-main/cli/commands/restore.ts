import type { IntentOf } from '../../contract/intents';
import type { CliCommand } from '../command';
import { nonEmpty } from '../options';

export function addRestoreAndRevert(program: CliCommand): void {
  program
    .tableCommand('restore', 'Return a table to an earlier version')
    .requiredOption('--to <V>', 'the version to return to', nonEmpty)
    .option('--with-schema', "bring back that version's columns too (Delta always does)")
    .option('--keep-after <V>', 'keep the commits that followed this one, or refuse', nonEmpty)
    .plans(({ to, withSchema, keepAfter }: IntentOf<'restore'>) => ({
      kind: 'restore',
      to,
      withSchema,
      keepAfter,
    }));

  program
    .tableCommand('revert', 'Undo one commit and keep the later ones')
    .argument('<V>', 'the commit to undo', nonEmpty)
    .plans((version: string) => ({ kind: 'revert', version }));
}

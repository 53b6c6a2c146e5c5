import type { Command } from 'commander';
import type { TableOptions } from './options';
import type { Session } from './session';
import { yellow } from './text/lines';

/** After any command on a table by path: what it showed may be a commit that never landed. */
export async function noteCaveat(session: Session, command: Command): Promise<void> {
  const [table] = command.args;
  const isByPath =
    command.registeredArguments[0]?.name() === 'TABLE' && !command.opts<TableOptions>().catalog;
  if (!isByPath || table === undefined) return;
  const caveat = await session.call('table.caveat', { address: { table } }).catch(() => null);
  if (caveat !== null)
    session.output.note([[yellow('note:'), ` ${caveat} Use --catalog to be sure.`]]);
}

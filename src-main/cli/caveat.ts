import type { Command } from 'commander';
import { zonelessDoubt } from '../contract/rows';
import type { TableOptions, VersionOptions } from './options';
import type { CommandSession } from './session';
import { yellow } from './text/lines';

const SHOW_ROWS = new Set(['export', 'query', 'diff']);

async function noteZoneless(
  session: CommandSession,
  table: string,
  command: Command,
): Promise<void> {
  const { at, timeZone } = command.opts<VersionOptions>();
  if (!SHOW_ROWS.has(command.name()) || timeZone !== undefined) return;
  const columns = await session
    .call('rows.zonelessColumns', { address: { table }, at })
    .catch(() => []);
  const hint =
    'For the true instants, give --time-zone and the zone of the jobs that write this table.';
  if (columns.length > 0) session.output.warn({ message: zonelessDoubt(columns), hint });
}

/** Warns that a table opened by path may be showing a commit that never landed. */
export async function noteCaveat(session: CommandSession, command: Command): Promise<void> {
  const [table] = command.args;
  const isByPath =
    command.registeredArguments[0]?.name() === 'TABLE' && !command.opts<TableOptions>().catalog;
  if (!isByPath || table === undefined) return;
  await noteZoneless(session, table, command);
  const caveat = await session.call('table.caveat', { address: { table } }).catch(() => null);
  if (caveat !== null)
    session.output.note([[yellow('note:'), ` ${caveat} Use --catalog to be sure.`]]);
}

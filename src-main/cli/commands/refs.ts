import type { Command } from 'commander';
import { addressOf, tableCommand, withJson, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { refLines } from '../text/refs';

export function addRefs(program: Command, { call, output }: CommandSession): void {
  const command = tableCommand(program, 'refs', "List an Iceberg table's branches and tags");
  withJson(command, 'refs').action(async (table: string, options: TableOptions) => {
    const { refs, traits } = await call('table.info', { address: addressOf(table, options) });
    const none = `${traits.refs ? 'This table' : traits.title} has no branches or tags.`;
    output.members({ refs });
    output.text(refs.length > 0 ? refLines(refs) : [[none]]);
  });
}

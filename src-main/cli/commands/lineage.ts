import type { Command } from 'commander';
import { addressOf, tableCommand, withJson, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { historyLines } from '../text/schema';

export function addLineage(program: Command, session: CommandSession): void {
  const command = tableCommand(
    program,
    'lineage',
    "Show a schema's timeline, and each column's life",
  );
  withJson(command, 'steps (oldest first), columns, isComplete').action(
    async (table: string, options: TableOptions) => {
      const history = await session.call('schema.history', { address: addressOf(table, options) });
      session.output.members(history);
      session.output.text(historyLines(history));
    },
  );
}

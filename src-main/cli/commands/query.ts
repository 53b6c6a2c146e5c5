import type { Command } from 'commander';
import type { CallOptions } from '../../contract/methods';
import { rowJson } from '../../contract/rows';
import { plural } from '../../contract/text';
import type { Service } from '../../service';
import {
  addressOf,
  atOption,
  nonEmpty,
  tableCommand,
  timeZoneOption,
  withJson,
  type VersionOptions,
} from '../options';
import type { CommandSession } from '../session';
import { TextGrid } from '../text/grid';
import { dim } from '../text/lines';
import { cell, headingsOf } from '../text/values';

async function printResult(
  session: CommandSession,
  query: Parameters<Service['queryAll']>[0],
  options: CallOptions,
) {
  const { output } = session;
  const service = await session.service();
  let grid: TextGrid | undefined;
  let total = 0;
  await service.queryAll(
    query,
    (columns, rows, version) => {
      if (!grid) {
        grid = new TextGrid(headingsOf(columns));
        output.members({ version, columns });
        output.list('rows');
      }
      if (output.json) output.items(rows.map((row) => rowJson(columns, row)));
      else output.text(grid.lines(rows.map((row) => row.map(cell))));
      total += rows.length;
      return output.drain();
    },
    options,
  );
  output.text([[dim(`(${plural(total, 'row')})`)]]);
}

export function addQuery(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'query', 'Run read-only SQL over a version')
    .argument('<SQL>', 'one DuckDB SELECT, with the table named t', nonEmpty)
    .addOption(atOption())
    .addOption(timeZoneOption('of partition values that were logged without one'));
  withJson(command, 'version, columns, rows').action(
    (table: string, sql: string, options: VersionOptions & { timeZone?: string }) =>
      session.streaming((callOptions) =>
        printResult(
          session,
          { address: addressOf(table, options), at: options.at, timeZone: options.timeZone, sql },
          callOptions,
        ),
      ),
  );
}

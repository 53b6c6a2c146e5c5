import type { Command } from 'commander';
import { nonEmpty, withJson } from '../options';
import type { CommandSession } from '../session';
import { listingLines } from '../text/listing';

export function addDemo(program: Command, { call, output }: CommandSession): void {
  const command = program
    .command('demo')
    .description('Write the demo lake, with a bad load to find and undo')
    .argument('<DIR>', 'a new folder', nonEmpty);
  withJson(command, 'root, tables, problems').action(async (path: string) => {
    const listing = await call('demo.create', { path });
    output.members(listing);
    output.text([['Wrote the demo lake.'], [], ...listingLines(listing)]);
  });
}

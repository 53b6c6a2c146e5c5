import type { Command } from 'commander';
import { LakewrightError } from '../../contract/errors';
import type { LakeListing } from '../../contract/tables';
import { nonEmpty, textOption, withJson, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { listingLines } from '../text/listing';

function list({ call }: CommandSession, path?: string, catalog?: string): Promise<LakeListing> {
  if (path && !catalog) return call('lake.tables', { path });
  if (catalog && !path) return call('catalog.tables', { catalog });
  throw new LakewrightError('invalid-input', 'Name either a folder or a catalog.', {
    hint: 'For example: `lakewright tables .` or `lakewright tables --catalog NAME`.',
  });
}

export function addTables(program: Command, session: CommandSession): void {
  const command = program
    .command('tables')
    .description('List the tables under a folder or in a catalog')
    .argument('[LAKE]', 'the folder to search', nonEmpty)
    .addOption(textOption('--catalog <NAME_OR_URI>', 'list this Iceberg catalog instead'));
  withJson(command, 'root, tables, problems').action(
    async (lake: string | undefined, { catalog }: TableOptions) => {
      const listing = await list(session, lake, catalog);
      session.output.members(listing);
      session.output.text(listingLines(listing));
      for (const problem of listing.problems) session.output.warn(problem);
    },
  );
}

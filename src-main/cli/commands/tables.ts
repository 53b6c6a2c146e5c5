import { LakewrightError } from '../../contract/errors';
import type { LakeListing } from '../../contract/tables';
import { plural } from '../../contract/text';
import type { CliCommand } from '../command';
import { nonEmpty, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { grid } from '../text/grid';
import { dim, type Line } from '../text/lines';

/** Lists each table with the values to pass as TABLE and --catalog. */
function listingLines({ root, tables }: LakeListing): Line[] {
  if (tables.length === 0) return [[`There are no tables in ${root}.`]];
  const inCatalog = tables.some(({ address }) => address.catalog !== undefined);
  const rows = tables.map(({ format, address }) => [format, address.table, address.catalog ?? '']);
  return [
    ...grid(rows, ['Format', 'Table', inCatalog ? 'Catalog' : '']),
    [],
    [dim(`${plural(tables.length, 'table')} in ${root}`)],
  ];
}

function list({ call }: CommandSession, path?: string, catalog?: string): Promise<LakeListing> {
  if (path && !catalog) return call('lake.tables', { path });
  if (catalog && !path) return call('catalog.tables', { catalog });
  throw new LakewrightError('invalid-input', 'Name either a folder or a catalog.', {
    hint: 'For example: `lakewright tables .` or `lakewright tables --catalog NAME`.',
  });
}

export function addTables(program: CliCommand): void {
  program
    .command('tables')
    .description('List the tables under a folder or in a catalog')
    .argument('[LAKE]', 'the folder to search', nonEmpty)
    .option('--catalog <NAME_OR_URI>', 'list this Iceberg catalog instead', nonEmpty)
    .jsonOption('root, tables, problems')
    .runs(async (session, lake: string | undefined, { catalog }: TableOptions) => {
      const listing = await list(session, lake, catalog);
      session.output.result(listing, listingLines(listing));
      for (const problem of listing.problems) session.output.warn(problem);
    });
}

export function addCatalogs(program: CliCommand): void {
  program
    .command('catalogs')
    .description('List the Iceberg catalogs that --catalog knows by name')
    .jsonOption('catalogs')
    .runs(async ({ call, output }) => {
      const catalogs = await call('catalog.list', {});
      const rows = catalogs.map(({ name, kind, uri, source }) => [name, kind, uri, source]);
      const none =
        'No catalog has a name. Define some in ~/.pyiceberg.yaml, or give --catalog a URI.';
      output.result(
        { catalogs },
        rows.length > 0 ? grid(rows, ['Name', 'Kind', 'URI', 'Defined in']) : [[none]],
      );
    });
}

export function addDemo(program: CliCommand): void {
  program
    .command('demo')
    .description('Write the demo lake, with a bad load to find and undo')
    .argument('<DIR>', 'a new folder', nonEmpty)
    .jsonOption('root, tables, problems')
    .runs(async ({ call, output }, path: string) => {
      const listing = await call('demo.create', { path });
      output.result(listing, [['Wrote the demo lake.'], [], ...listingLines(listing)]);
    });
}

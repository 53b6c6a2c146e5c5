import type { Command } from 'commander';
import { withJson } from '../options';
import type { CommandSession } from '../session';
import { grid } from '../text/grid';

export function addCatalogs(program: Command, { call, output }: CommandSession): void {
  const command = program
    .command('catalogs')
    .description('List the Iceberg catalogs that --catalog knows by name');
  withJson(command, 'catalogs').action(async () => {
    const catalogs = await call('catalog.list', {});
    const rows = catalogs.map(({ name, kind, uri, source }) => [name, kind, uri, source]);
    output.members({ catalogs });
    output.text(
      rows.length > 0
        ? grid(rows, ['Name', 'Kind', 'URI', 'Defined in'])
        : [['No catalog has a name. Define some in ~/.pyiceberg.yaml, or give --catalog a URI.']],
    );
  });
}

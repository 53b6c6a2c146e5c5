import { invalidInput } from '../contract/errors';
import type { CliCommand } from './command';
import { nonEmpty } from './options';

/** The arguments of a command that takes a lake, or else `--catalog`, and then a file. */
export const lakeAndFileArguments = (file: string) => (command: CliCommand) =>
  command
    .usage('[options] [LAKE] <FILE>')
    .argument('[LAKE]', 'the folder or URL to search for tables', nonEmpty)
    .argument('[FILE]', file, nonEmpty);

export function lakeAndFile(first?: string, second?: string, catalog?: string) {
  const [path, file] = catalog && !second ? [undefined, first] : [first, second];
  if (!file) throw invalidInput('Name a lake and a file.', 'Add --help to see how to use it.');
  return { path, file };
}

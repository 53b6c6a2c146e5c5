import {
  isComplete,
  isOpen,
  unaskedDrops,
  type Proposal,
  type RenameAnswer,
} from '../../contract/desired-schemas';
import { migrationScript } from '../../contract/desired-script';
import { invalidInput } from '../../contract/errors';
import { quoted } from '../../contract/command-line';
import { plural } from '../../contract/text';
import type { CliCommand } from '../command';
import { exitCodes } from '../exit-codes';
import { lakeAndFile, lakeAndFileArguments } from '../lake-and-file';
import { nonEmpty, repeatedText } from '../options';
import type { CommandSession } from '../session';
import { grid } from '../text/grid';
import { bold, dim, indent, linesOf, yellow, type Line } from '../text/lines';

interface Options {
  catalog?: string;
  rename?: string[];
  drop?: string[];
}

const HELP = `
It prints a migration, and changes no table. Where a column is missing and a new
one stands beside it, it asks which is meant, prints no migration and exits 2. It
exits 1 if the edits cannot reach the schema, and says why in comments.`;

function renameOf(text: string): RenameAnswer {
  const [, column, to] = /^((?:`[^`]*`|[^`=])+)=(.+)$/s.exec(text) ?? [];
  if (column && to) return { column: column.trim(), to: to.trim() };
  throw invalidInput(`--rename ${text} gives no new name.`, 'Write it as TABLE.COLUMN=NEW_NAME.');
}

function questionLines({ table, questions }: Proposal): Line[] {
  return questions.filter(isOpen).flatMap(({ column, type, candidates }) => {
    const name = `${table}.${column}`;
    const renames = candidates.map((to) => [
      `--rename ${quoted(`${name}=${to.name}`)}`,
      dim(`keeps its values, as ${to.type}`),
    ]);
    return [
      [bold(name), ` (${type}) is not in the file. Was it renamed?`],
      ...indent(grid([...renames, [`--drop ${quoted(name)}`, dim('gives its values up')]])),
      [],
    ];
  });
}

async function propose(
  session: CommandSession,
  first: string | undefined,
  second: string | undefined,
  { catalog, rename = [], drop = [] }: Options,
): Promise<void> {
  const { output } = session;
  const { path, file } = lakeAndFile(first, second, catalog);
  const answers = [...rename.map(renameOf), ...drop.map((column) => ({ column, to: null }))];
  const tables = await session.call('desired.propose', { path, catalog, file, answers });
  const script = migrationScript(tables);
  output.result({ script, tables }, script === null ? [] : linesOf(script));
  if (script === null) {
    output.note(tables.flatMap(questionLines));
    const { length } = tables.flatMap(({ questions }) => questions.filter(isOpen));
    throw invalidInput(
      `${plural(length, 'column')} may have been renamed.`,
      'Answer for each with --rename or --drop.',
    );
  }
  for (const proposal of tables) {
    for (const column of unaskedDrops(proposal))
      output.note([[yellow('drops:'), ` ${proposal.table}.${column}, which the file leaves out.`]]);
  }
  const short = tables.filter((table) => !isComplete(table));
  for (const { table } of short)
    output.note([
      [yellow('incomplete:'), ` ${table} cannot reach its schema. The comments say why.`],
    ]);
  if (short.length > 0) session.exitCode = exitCodes.findings;
}

export function addPropose(program: CliCommand): void {
  program
    .command('propose')
    .description('Write the migration that leads to a file of CREATE TABLE statements')
    .with(lakeAndFileArguments('the tables as they should be, in Spark SQL'))
    .option('--catalog <NAME_OR_URI>', 'the tables of this catalog instead', nonEmpty)
    .option(
      '--rename <COLUMN=NAME>',
      'a missing column has this new name (repeatable)',
      repeatedText,
    )
    .option('--drop <COLUMN>', 'a missing column is to be dropped (repeatable)', repeatedText)
    .jsonOption('script (null while a question is open), tables')
    .addHelpText('after', HELP)
    .runs(propose);
}

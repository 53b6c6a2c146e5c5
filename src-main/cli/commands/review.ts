import { LakewrightError } from '../../contract/errors';
import { isBreaking, objectionTo, type Difference, type SchemaSource } from '../../contract/schema';
import type { TableAddress } from '../../contract/tables';
import { plural } from '../../contract/text';
import type { CliCommand } from '../command';
import { exitCodes } from '../exit-codes';
import { addressOf, choiceOption, nonEmpty, textOption, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { addClusterOptions, clusterOf, type SparkOptions } from '../spark';
import { bold, green, linesOf, red, section, yellow, type Line } from '../text/lines';
import { checkLines, differenceLines } from '../text/schema';

interface Options extends TableOptions, SparkOptions {
  since?: string;
  against?: string;
  againstCatalog?: string;
  format?: 'markdown' | 'sql';
}

const misuse = (message: string) =>
  new LakewrightError('invalid-input', message, { hint: 'Add --help to see how to use it.' });

function effectLines(differences: Difference[], unchecked: string[] = []): Line[] {
  const breaking = differences.filter(isBreaking).length;
  const none =
    unchecked.length > 0
      ? yellow('No breaking change in what was compared.')
      : green('No breaking change.');
  return [
    ...section('Differences', differenceLines(differences)),
    ...section(
      'Not compared',
      unchecked.map((text) => [text]),
    ),
    [],
    [breaking > 0 ? red(`${plural(breaking, 'breaking change')}.`) : none],
  ];
}

/** Gives whether there are findings. */
async function reviewClauses(
  session: CommandSession,
  address: TableAddress,
  clauses: string[],
  options: Options,
): Promise<boolean> {
  const { format, since, against, timeZone } = options;
  if (since ?? against) throw misuse('Give clauses, --since or --against, and only one of them.');
  const edits = await session.call('schema.parse', { clauses, address });
  const check = await session.call('schema.check', {
    address,
    edits,
    timeZone,
    cluster: await clusterOf(options),
  });
  const { version, verdict, upgrades, differences } = check;
  const breaking = differences.some(isBreaking) || objectionTo(check.edits) !== undefined;
  session.output.members({ breaking, differences, version, verdict, edits: check.edits, upgrades });
  session.output.text(
    format
      ? linesOf(await session.call('schema.write-up', { address, edits, timeZone, as: format }))
      : [...checkLines(check), ...(differences.length > 0 ? effectLines(differences) : [])],
  );
  return breaking;
}

function sourceOf({ since, against, againstCatalog: catalog }: Options): SchemaSource {
  if (against === undefined) return { kind: 'version', at: since };
  if (catalog === undefined) return { kind: 'path', path: against };
  return { kind: 'table', address: { table: against, catalog } };
}

async function reviewSource(
  session: CommandSession,
  address: TableAddress,
  options: Options,
): Promise<boolean> {
  if (options.format === 'sql') throw misuse('--format sql needs clauses to write out.');
  const { markdown, ...comparison } = await session.call('schema.compare', {
    address,
    source: sourceOf(options),
  });
  const { from, to, differences, breaking, unchecked } = comparison;
  session.output.result(
    comparison,
    options.format
      ? linesOf(markdown)
      : [[bold(`From ${from} to ${to}`)], ...effectLines(differences, unchecked)],
  );
  return breaking;
}

export function addReview(program: CliCommand): void {
  program
    .tableCommand('review', 'Judge a schema change without making it')
    .argument('[CLAUSE...]', 'proposed clauses or statements, as for alter')
    .addOption(
      textOption('--since <V>', "compare that version's definition with today's").conflicts(
        'against',
      ),
    )
    .option(
      '--against <SOURCE>',
      'compare with a table, a Parquet or JSON Lines file, or a schema file',
      nonEmpty,
    )
    .option('--against-catalog <NAME_OR_URI>', 'the catalog that holds SOURCE', nonEmpty)
    .addOption(
      choiceOption('--format <FORMAT>', 'print a report, or the clauses as Spark SQL', [
        'markdown',
        'sql',
      ]).conflicts('json'),
    )
    .addHelpText(
      'after',
      '\nWith nothing to compare, it reviews the latest schema change. It exits 1 if\na change is breaking, is refused or needs a rewrite.\n\nFor a file of statements on several tables, see `lakewright review --migration --help`.',
    )
    .timeZoneOption('in which to check a new constraint')
    .with(addClusterOptions)
    .jsonOption('breaking, differences, unchecked; for clauses, verdict, edits and upgrades')
    .runs(async (session, table: string, clauses: string[], options: Options) => {
      if (options.againstCatalog && !options.against)
        throw misuse('--against-catalog needs --against.');
      const address = addressOf(table, options);
      const hasFindings = await (clauses.length > 0
        ? reviewClauses(session, address, clauses, options)
        : reviewSource(session, address, options));
      if (hasFindings) session.exitCode = exitCodes.findings;
    });
}

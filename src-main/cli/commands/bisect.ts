import { count, plural } from '../../contract/text';
import type { Bisection, MatchCount } from '../../contract/tracing';
import type { CliCommand } from '../command';
import { addressOf, nonEmpty, type VersionOptions } from '../options';
import { grid, right } from '../text/grid';
import { bold, dim, yellow, type Line } from '../text/lines';
import { noteLines, stampCells, stampHeadings } from '../text/tracing';
import { time } from '../text/values';

interface Options extends VersionOptions {
  where: string;
  since?: string;
}

function verdict({ version, isCertain, counts }: Bisection): Line[] {
  const culprit = counts.find((one) => one.version === version);
  if (!culprit) return [['No row matches now.']];
  const rows = counts.at(-1)?.rows ?? null;
  const now =
    rows === null
      ? 'Some rows match'
      : `${plural(rows, 'row')} ${rows === 1 ? 'matches' : 'match'}`;
  if (!isCertain) return [[`${now} now. It began at `, bold(culprit.version), ' or earlier.']];
  const by = culprit.writer === null ? '' : ` by ${culprit.writer}`;
  const commit = `${culprit.operation}${by} at ${time(culprit.timestamp)}`;
  return [[`${now} now. It began at `, bold(culprit.version), `: ${commit}.`]];
}

function countLines({ version, counts }: Bisection): Line[] {
  if (counts.every(({ rows }) => rows === 0)) return [];
  const moves = counts.filter(
    (one, index) => one.version === version || one.rows !== counts[index - 1]?.rows,
  );
  const row = (one: MatchCount) => [
    ...stampCells(one),
    one.rows === null ? '?' : count(one.rows),
    one.version === version ? yellow('← first of this run') : '',
  ];
  const lines = [[], ...grid(moves.map(row), [...stampHeadings, right('Matching rows')])];
  if (moves.length === counts.length) return lines;
  return [...lines, [dim('Versions that left the count as it was are not listed.')]];
}

export function addBisect(program: CliCommand): void {
  program
    .tableCommand('bisect', 'Find the commit at which rows began to match a filter')
    .requiredOption('--where <SQL>', 'a Spark SQL filter that the bad rows match', nonEmpty)
    .option('--since <V>', 'search only from this version on', nonEmpty)
    .atOption('the last version to search (default: the latest)')
    .timeZoneOption()
    .jsonOption('version (null if no row matches now), isCertain, counts, latest, coverage')
    .runs(async ({ call, output }, table: string, options: Options) => {
      const { where, since, at, timeZone } = options;
      const address = addressOf(table, options);
      const found = await call('trace.bisect', { address, where, since, at, timeZone });
      output.result(found, [...verdict(found), ...countLines(found), ...noteLines(found.coverage)]);
    });
}

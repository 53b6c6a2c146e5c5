import { relative, sep } from 'node:path';
import { unsafe } from '../../contract/errors';
import { MIGRATION_REPORTS, type ReportFormat } from '../../contract/migration-reports';
import {
  obstacleIn,
  type MigrationPlan,
  type MigrationRequest,
  type MigrationReview,
} from '../../contract/migrations';
import { upgradesOf } from '../../contract/plans';
import { plural } from '../../contract/text';
import { isUrl } from '../../engine/storage/locations';
import type { CliCommand } from '../command';
import { exitCodeAfter, exitCodes } from '../exit-codes';
import { lakeAndFile, lakeAndFileArguments } from '../lake-and-file';
import { choiceOption, nonEmpty } from '../options';
import { reportFailedCommit } from '../outcomes';
import type { CommandSession } from '../session';
import { outcomeLines } from '../text/lake';
import { green, linesOf, yellow } from '../text/lines';
import { conclusionLines, reviewLines, stepLines } from '../text/migration';

type Options = Omit<MigrationRequest, 'path' | 'script'>;

interface MigrateOptions extends Options {
  yes?: boolean;
  details?: boolean;
  upgradeProtocol?: boolean;
}

const REVIEW_HELP = `
It exits 1 if a statement is refused, is breaking or cannot be judged, or if a
query breaks or changes by more than a new column. A policy decides which
breaking changes and upgrades fail.`;

const MIGRATE_HELP = `
Every statement is checked first. If one is refused, cannot be judged, or breaks
the policy or a query in --consumers, nothing is applied and the exit code is 2.
Then each table gets one commit. If that stops part-way the exit code is 1, and
the same command finishes the rest.`;

function requestOf(path: string | undefined, file: string, options: Options): MigrationRequest {
  const { catalog, timeZone, consumers, policy, showValues, again } = options;
  const script = { kind: 'path', path: file } as const;
  return { path, catalog, script, timeZone, consumers, policy, showValues, again };
}

const sharedOptions = (command: CliCommand) =>
  command
    .option('--catalog <NAME_OR_URI>', 'the tables of this catalog instead', nonEmpty)
    .option('--consumers <DIR>', 'check the SQL files in this folder before and after it', nonEmpty)
    .option('--policy <FILE>', 'use this policy, and not the nearest lakewright.yaml', nonEmpty)
    .option('--show-values', 'print some of the rows that break an edit')
    .option('--again', 'take statements as new where a table may have had them already')
    .timeZoneOption('in which to check a new constraint');

/** GitHub places an annotation by its file's path from the top of the repository. */
function reportOf(review: MigrationReview, format: ReportFormat): string {
  const top = process.env.GITHUB_WORKSPACE ?? process.cwd();
  const shown = (path = '') => (isUrl(path) ? path : relative(top, path).replaceAll(sep, '/'));
  return MIGRATION_REPORTS[format](review, {
    migration: shown(review.script.path ?? review.script.name),
    consumers: shown(review.consumers?.folder),
  });
}

async function review(
  session: CommandSession,
  path: string | undefined,
  options: Options & { migration: string; format?: ReportFormat },
): Promise<void> {
  const file = options.migration;
  const result = await session.call('migration.review', requestOf(path, file, options));
  session.output.result(
    result,
    options.format
      ? linesOf(reportOf(result, options.format))
      : [...reviewLines(result, file), ...conclusionLines(result)],
  );
  if (!result.passed) session.exitCode = exitCodes.findings;
}

/** A lake takes other options than a table, so `review --migration` is a command of its own. */
export function addMigrationReview(program: CliCommand): void {
  const command = program.createCommand('review --migration').copyInheritedSettings(program);
  program.addCommand(command);
  command
    .description("Judge a file of ALTER TABLE statements against a lake's tables")
    .usage('<FILE> [options] [LAKE]')
    .argument('[LAKE]', 'the folder or URL to search for tables', nonEmpty)
    .requiredOption('--migration <FILE>', 'the statements, in Spark SQL', nonEmpty)
    .with(sharedOptions)
    .addOption(
      choiceOption(
        '--format <FORMAT>',
        'print a report for CI',
        Object.keys(MIGRATION_REPORTS),
      ).conflicts('json'),
    )
    .jsonOption('passed, canApply, statements, tables, findings, consumers, policy, script, root')
    .addHelpText('after', REVIEW_HELP)
    .runs(review);
}

async function apply(
  session: CommandSession,
  { steps }: MigrationPlan,
  { upgradeProtocol }: MigrateOptions,
): Promise<void> {
  const { call, output, storeFlags } = session;
  const result = await call('plan.applySteps', {
    steps: steps.map(({ address, plan }) => ({ address, plan })),
    upgradeProtocol,
  });
  if (result.outcome === 'unknown') {
    output.members({ result });
    reportFailedCommit(session, result, { title: '' });
    return;
  }
  const outcomes = result.steps.map((outcome) => [outcome]);
  const tables = steps.map(({ table, address }, index) => {
    return { table, address, outcomes: outcomes[index] };
  });
  output.result(
    { result: { outcome: result.outcome, tables } },
    outcomeLines(steps, outcomes, storeFlags),
  );
  if (result.outcome === 'committed') {
    output.text([[], [green('Committed.'), ` ${plural(steps.length, 'table')} changed.`]]);
    return;
  }
  session.exitCode = exitCodeAfter(result.steps);
  const hasBegun = result.steps.some(({ outcome }) => ['committed', 'unknown'].includes(outcome));
  const next = hasBegun ? 'The same command finishes what is left.' : 'No table was changed.';
  output.note([[yellow('stopped:'), ` ${next}`]]);
}

async function migrate(
  session: CommandSession,
  first: string | undefined,
  second: string | undefined,
  options: MigrateOptions,
): Promise<void> {
  const { output } = session;
  const { path, file } = lakeAndFile(first, second, options.catalog);
  const plan = await session.call('migration.plan', requestOf(path, file, options));
  const { review, steps } = plan;
  output.result({ plan }, [...reviewLines(review, file), ...stepLines(plan, options.details)]);
  const obstacle = obstacleIn(review);
  if (obstacle) {
    const place = obstacle.line === null ? '' : `Line ${obstacle.line}: `;
    throw unsafe(
      `${place}${obstacle.message}`,
      `No table was changed. ${obstacle.hint ?? ''}`.trim(),
    );
  }
  if (options.yes && steps.length > 0) return apply(session, plan, options);
  const upgrades =
    !options.upgradeProtocol && steps.some((step) => upgradesOf(step.plan).length > 0);
  const advice = `Add --yes ${upgrades ? 'and --upgrade-protocol ' : ''}to apply this plan.`;
  output.result({ result: null }, [
    [],
    [`No table has changed. ${steps.length > 0 ? advice : 'There is nothing left to apply.'}`],
  ]);
}

export function addMigrate(program: CliCommand): void {
  program
    .command('migrate')
    .description('Apply a file of ALTER TABLE statements, with one commit a table')
    .with(lakeAndFileArguments('the statements, in Spark SQL'))
    .with(sharedOptions)
    .upgradeOption()
    .option('--yes', 'apply the plan')
    .option('--details', "print each table's whole plan")
    .jsonOption('plan, result (null unless applied)')
    .addHelpText('after', MIGRATE_HELP)
    .runs(migrate);
}

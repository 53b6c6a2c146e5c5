import { InvalidArgumentError, Option } from 'commander';
import { invalidInput, LakewrightError, unsafe } from '../../contract/errors';
import type { CommitCategory } from '../../contract/history';
import type { CommitFilter, LakePlan, LakeRequest, LakeScope } from '../../contract/lake';
import { isChanging, lakeCommandLine, qualifiedName } from '../../contract/lake-text';
import { conflictPolicies } from '../../contract/row-undo';
import { listed, plural } from '../../contract/text';
import type { CliCommand } from '../command';
import { exitCodeAfter } from '../exit-codes';
import { choiceOption, nonEmpty, repeatedCategory, repeatedText, wholeNumber } from '../options';
import { reportFailedCommit } from '../outcomes';
import type { CommandSession } from '../session';
import { lakePlanLines, outcomeLines, timelineLines } from '../text/lake';
import { green, yellow } from '../text/lines';

type Revert = Extract<LakeRequest, { kind: 'revert' }>;
type Keys = NonNullable<Revert['keys']>;

interface ChangeOptions extends LakeScope {
  yes?: boolean;
  details?: boolean;
}

const WRITER_HELP = 'a job, application or stream id, a user or an engine; * is a wildcard';

const CHANGE_HELP = `
Every table is checked first. If one cannot go back, nothing is applied and the
exit code is 2. Unless a REST catalog commits to them all at once, tables are
committed in turn. If that stops part-way the exit code is 1, and the same
command finishes the rest.`;

/** A lake takes other options than a table, so `history --all` is a command of its own. */
function lakeCommand(program: CliCommand, name: string, summary: string): CliCommand {
  const command = program.createCommand(`${name} --all`).copyInheritedSettings(program);
  program.addCommand(command);
  program.commands
    .find((sibling) => sibling.name() === name)
    ?.addHelpText('after', `\nFor every table in a lake, see \`lakewright ${name} --all --help\`.`);
  return command
    .description(summary)
    .argument('[LAKE]', 'the folder or URL to search for tables', nonEmpty)
    .option('--catalog <NAME_OR_URI>', 'the tables of this catalog instead', nonEmpty)
    .option(
      '--only <GLOB>',
      "only tables with such a name, as in 'shop/*' (repeatable)",
      repeatedText,
    )
    .option('--except <GLOB>', 'leave out tables with such a name (repeatable)', repeatedText);
}

/** Joins `--all` or `--migration`, wherever it stands, to a command that has a form for lakes. */
export function withLakeCommand(program: Pick<CliCommand, 'commands'>, args: string[]): string[] {
  const [first = '', ...rest] = args;
  const options = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  for (const [place, word] of options.entries()) {
    const name = `${first} ${word.replace(/^(--migration)=.*/s, '$1')}`;
    if (!program.commands.some((command) => command.name() === name)) continue;
    const isFlag = word === '--all' || /^(-h|--help)$/.test(rest[place + 1] ?? '');
    return [name, ...(isFlag ? rest.toSpliced(place, 1) : rest)];
  }
  return args;
}

const scopeOf = (path: string | undefined, { catalog, only, except }: LakeScope): LakeScope => ({
  path,
  catalog,
  only,
  except,
});

async function printTimeline(
  { call, output }: CommandSession,
  path: string | undefined,
  options: LakeScope & CommitFilter & { category?: CommitCategory[]; limit?: number },
): Promise<void> {
  const { writer, since, until, category: categories, limit } = options;
  const filter = { writer, since, until, categories };
  const timeline = await call('lake.timeline', { ...scopeOf(path, options), filter, limit });
  output.result(timeline, timelineLines(timeline));
  for (const problem of timeline.problems) output.warn(problem);
  for (const table of timeline.tables) {
    const reason =
      table.error?.message ?? (table.truncated && 'Older history has been cleaned up.');
    if (reason)
      output.warn({ message: `Commits of ${qualifiedName(table)} may be missing. ${reason}` });
  }
}

export function addLakeHistory(program: CliCommand): void {
  lakeCommand(program, 'history', 'List the commits of every table in a lake, newest first')
    .option('--writer <NAME>', `only those of ${WRITER_HELP}`, nonEmpty)
    .option('--since <TIME>', 'only from this ISO timestamp on', nonEmpty)
    .option('--until <TIME>', 'only up to this ISO timestamp', nonEmpty)
    .option('--category <NAME>', 'only these, as for one table (repeatable)', repeatedCategory)
    .option('--limit <N>', 'list at most N commits (default: all)', wholeNumber(1))
    .jsonOption('root, tables, commits, more, writers, problems')
    .runs(printTimeline);
}

function requireWhole({ root, tables, problems }: LakePlan, { only }: LakeScope): void {
  const blocked = tables.filter(({ state }) => state === 'blocked').map(qualifiedName);
  if (blocked.length > 0) {
    throw unsafe(
      `${listed(blocked)} cannot go back, so no table was changed.`,
      'Deal with the reasons above, or leave tables out with --except.',
    );
  }
  if (problems.length > 0 && !only) {
    throw new LakewrightError(
      'storage-failed',
      `${plural(problems.length, 'place')} in the lake could not be listed, so no table was changed.`,
      {
        hint: "To go on with the tables that were found, name them with --only, or give --only '*'.",
      },
    );
  }
  if (tables.length === 0)
    throw invalidInput(
      `No table is chosen in ${root}.`,
      '`lakewright tables` lists those that it has.',
    );
}

async function changeLake(
  session: CommandSession,
  path: string | undefined,
  request: LakeRequest,
  options: ChangeOptions,
): Promise<void> {
  const { call, output, storeFlags } = session;
  const scope = scopeOf(path, options);
  const plan = await call('lake.plan', { ...scope, request });
  output.result({ plan }, lakePlanLines(plan, storeFlags, options.details));
  for (const problem of plan.problems) output.warn(problem);
  requireWhole(plan, scope);
  const changing = plan.tables.filter(isChanging);
  if (!options.yes || changing.length === 0) {
    const advice = changing.length > 0 ? ' Add --yes to apply this plan.' : '';
    output.result({ result: null }, [[], [`No table has changed.${advice}`]]);
    return;
  }
  const steps = changing.map(({ address, plan, followUps }) => {
    return { address, plan, followUps: followUps.map(({ intent }) => intent) };
  });
  const result = await call('lake.apply', { steps });
  if (result.outcome === 'unknown') {
    output.members({ result });
    reportFailedCommit(session, result, { title: '' });
    return;
  }
  const tables = changing.map((step, index) => {
    return { table: qualifiedName(step), address: step.address, outcomes: result.steps[index] };
  });
  output.result(
    { result: { outcome: result.outcome, tables } },
    outcomeLines(
      changing.map((step) => {
        const { address, plan } = step;
        return { table: qualifiedName(step), address, noun: plan.undoes?.versionNoun };
      }),
      result.steps,
      storeFlags,
    ),
  );
  if (result.outcome === 'committed') {
    output.text([[], [green('Committed.'), ` ${plural(changing.length, 'table')} went back.`]]);
    return;
  }
  session.exitCode = exitCodeAfter(result.steps.flat());
  const again = lakeCommandLine(scope, plan.request, storeFlags);
  output.note([[yellow('stopped:'), ' To plan what is left: ', again]]);
}

const changeOptions = (command: CliCommand) =>
  command
    .option('--yes', 'apply the plan')
    .option('--details', "print each table's whole plan")
    .jsonOption('plan, result (null unless applied)')
    .addHelpText('after', CHANGE_HELP);

function tableKey(text: string, earlier: Keys = []): Keys {
  const [, table, column] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (table && column) return [...earlier, { table, column }];
  throw new InvalidArgumentError("It must be TABLE=COLUMN, as in orders=id or '*=id'.");
}

export function addLakeChanges(program: CliCommand): void {
  lakeCommand(program, 'restore', 'Return the tables of a lake to one moment')
    .requiredOption('--to <TIME>', 'the ISO timestamp to return to', nonEmpty)
    .option('--again', 'also tables that went back to it before, and were written since')
    .with(changeOptions)
    .runs(
      (
        session,
        path: string | undefined,
        options: ChangeOptions & { to: string; again?: boolean },
      ) =>
        changeLake(
          session,
          path,
          { kind: 'restore', to: options.to, again: options.again },
          options,
        ),
    );

  lakeCommand(program, 'revert', "Undo one job's commits in every table of a lake")
    .requiredOption('--writer <NAME>', WRITER_HELP, nonEmpty)
    .requiredOption('--since <TIME>', 'its commits from this ISO timestamp on', nonEmpty)
    .option('--until <TIME>', 'and up to this one', nonEmpty)
    .addOption(
      new Option(
        '--key <TABLE=COLUMN>',
        "a column that tells a table's rows apart (repeatable)",
      ).argParser(tableKey),
    )
    .addOption(
      choiceOption(
        '--on-conflict <CHOICE>',
        'for cells that were changed again (default: refuse)',
        conflictPolicies,
      ),
    )
    .timeZoneOption('for partition values that state none')
    .with(changeOptions)
    .runs((session, path: string | undefined, options: ChangeOptions & Revert & { key?: Keys }) => {
      const { writer, since, until, key: keys, onConflict, timeZone } = options;
      const request = { writer, since, until, keys, onConflict, timeZone };
      return changeLake(session, path, { kind: 'revert', ...request }, options);
    });
}

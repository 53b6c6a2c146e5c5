import { LakewrightError } from '../../contract/errors';
import { commitCategories, type CommitCategory, type HistoryPage } from '../../contract/history';
import type { TableAddress } from '../../contract/tables';
import type { Flag, Flags } from '../../contract/tracing';
import type { CliCommand } from '../command';
import { addressOf, nonEmpty, repeatedCategory, textOption, type TableOptions } from '../options';
import { printPages } from '../paging';
import type { CommandSession } from '../session';
import { commitHeadings, commitRow } from '../text/commits';
import { TextGrid } from '../text/grid';
import { dim } from '../text/lines';
import { columnLines, flagLabels, flagLines, flagsByVersion, noteLines } from '../text/tracing';

/** Small, so that the newest commits appear at once. */
const PAGE = 500;
const FEW_FILES = 2000;

interface Options extends TableOptions {
  limit?: number;
  category?: CommitCategory[];
  search?: string;
  since?: string;
  until?: string;
  actions?: string;
  flags?: boolean;
  column?: string;
}

/** Flags need every commit's statistics, so they come unasked only with a short, whole history. */
async function flagsFor(
  { call }: CommandSession,
  address: TableAddress,
  { flags, limit, category, search, since, until }: Options,
  first: HistoryPage,
): Promise<Flags | null> {
  if (flags) return call('trace.flags', { address });
  const isWhole = first.next === null && !(limit ?? category ?? search ?? since ?? until);
  const isSmall = first.commits.every(({ totals }) => (totals?.files ?? 0) <= FEW_FILES);
  if (!isWhole || !isSmall) return null;
  // A table that cannot be read still has a history.
  return call('trace.flags', { address }).catch((error: unknown) => {
    if (error instanceof LakewrightError && error.code !== 'cancelled') return null;
    throw error;
  });
}

async function printCommits(session: CommandSession, address: TableAddress, options: Options) {
  const { call, output } = session;
  const { limit = Infinity, category, search, since, until } = options;
  const filter = { categories: category, text: search, since, until };
  const grid = new TextGrid(commitHeadings);
  let page = await call('history.page', { address, filter, limit: Math.min(PAGE, limit) });
  const found = await flagsFor(session, address, options, page);
  const flagged = flagsByVersion(found?.flags ?? []);
  const flags: Flag[] = [];
  let shown = 0;
  output.list('commits');
  for (;;) {
    const own = page.commits.map(({ version }) => flagged.get(version ?? '') ?? []);
    flags.push(...own.flat());
    output.items(page.commits.map((commit) => JSON.stringify(commit)));
    output.text(
      grid.lines(
        page.commits.map((commit, index) => [...commitRow(commit), flagLabels(own[index])]),
      ),
    );
    shown += page.commits.length;
    if (page.next === null || shown >= limit) break;
    await output.drain();
    page = await call('history.page', {
      address,
      filter,
      cursor: page.next,
      limit: Math.min(PAGE, limit - shown),
    });
  }
  output.members({ more: page.next !== null, truncated: page.truncated, flags: found && flags });
  if (shown === 0) output.text([['There are no such commits.']]);
  if (page.next !== null)
    output.text([[dim('There are older commits. Leave out --limit for all.')]]);
  else if (page.truncated) output.text([[dim('Older history has been cleaned up.')]]);
  output.text(flagLines(flags));
  if (!found || !options.flags) return;
  if (flags.length === 0)
    output.text([[dim('The statistics show nothing unusual in these commits.')]]);
  output.text(noteLines(found.coverage));
}

async function printColumn(
  { call, output }: CommandSession,
  address: TableAddress,
  column: string,
  { limit = Infinity, since }: Options,
) {
  const history = await call('trace.column', { address, column, since });
  const points = history.points.toReversed().slice(0, limit);
  const flagged = flagsByVersion(history.flags);
  const flags = points.flatMap(({ version }) => flagged.get(version) ?? []);
  output.result({ ...history, points, flags }, [
    ...columnLines(points, flagged),
    ...flagLines(flags),
    ...noteLines(history.coverage),
  ]);
}

async function printActions(
  { call, output }: CommandSession,
  address: TableAddress,
  commit: string,
  limit?: number,
) {
  await printPages(output, 'action', limit, async (range) => {
    const { path, total, actions } = await call('history.actions', { address, commit, ...range });
    if (range.offset === 0) {
      output.members({ path, total });
      output.list('actions');
      output.text([[dim(path)]]);
    }
    output.items(actions.map((action) => JSON.stringify(action)));
    output.text(actions.flatMap(({ json }) => json.split('\n').map((line) => [line])));
    return total;
  });
}

export function addHistory(program: CliCommand): void {
  program
    .tableCommand('history', "List a table's commits, newest first")
    .limitOption('commits or actions')
    .option(
      '--category <NAME>',
      `only these, repeatable: ${commitCategories.join(', ')}`,
      repeatedCategory,
    )
    .option(
      '--search <TEXT>',
      'only where the version, operation, writer or details match',
      nonEmpty,
    )
    .option('--since <TIME>', 'only from this ISO timestamp on', nonEmpty)
    .option('--until <TIME>', 'only up to this ISO timestamp', nonEmpty)
    .option('--flags', 'mark unusual commits, also in a long or filtered history')
    .addOption(
      textOption(
        '--column <COLUMN>',
        "list a column's nulls, minimum and maximum by version instead, from metadata",
      ).conflicts(['category', 'search', 'until']),
    )
    .addOption(
      textOption(
        '--actions <COMMIT>',
        "print one commit's raw actions instead, by its version or id",
      ).conflicts(['category', 'search', 'since', 'until', 'flags', 'column']),
    )
    .jsonOption(
      'commits, more, truncated, flags; or column, points, flags, latest, coverage; or path, total, actions',
    )
    .runs((session, table: string, options: Options) => {
      const address = addressOf(table, options);
      return session.streaming(() => {
        if (options.actions) return printActions(session, address, options.actions, options.limit);
        if (options.column) return printColumn(session, address, options.column, options);
        return printCommits(session, address, options);
      });
    });
}

import { InvalidArgumentError } from 'commander';
import { commitCategories, type CommitCategory } from '../../contract/history';
import type { TableAddress } from '../../contract/tables';
import type { CliCommand } from '../command';
import { addressOf, nonEmpty, textOption, type TableOptions } from '../options';
import { printPages } from '../paging';
import type { CommandSession } from '../session';
import { commitHeadings, commitRow } from '../text/commits';
import { TextGrid } from '../text/grid';
import { dim } from '../text/lines';

/** Small, so that the newest commits appear at once. */
const PAGE = 500;

interface Options extends TableOptions {
  limit?: number;
  category?: CommitCategory[];
  search?: string;
  since?: string;
  until?: string;
  actions?: string;
}

function categories(text: string, earlier: CommitCategory[] = []): CommitCategory[] {
  const category = commitCategories.find((known) => known === text.toLowerCase());
  if (!category)
    throw new InvalidArgumentError(`It must be one of ${commitCategories.join(', ')}.`);
  return [...earlier, category];
}

async function printCommits(
  { call, output }: CommandSession,
  address: TableAddress,
  options: Options,
) {
  const { limit = Infinity, category, search, since, until } = options;
  const filter = { categories: category, text: search, since, until };
  const grid = new TextGrid(commitHeadings);
  let page = await call('history.page', { address, filter, limit: Math.min(PAGE, limit) });
  let shown = 0;
  output.list('commits');
  for (;;) {
    output.items(page.commits.map((commit) => JSON.stringify(commit)));
    output.text(grid.lines(page.commits.map(commitRow)));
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
  output.members({ more: page.next !== null, truncated: page.truncated });
  if (shown === 0) output.text([['There are no such commits.']]);
  if (page.next !== null)
    output.text([[dim('There are older commits. Leave out --limit for all.')]]);
  else if (page.truncated) output.text([[dim('Older history has been cleaned up.')]]);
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
      categories,
    )
    .option(
      '--search <TEXT>',
      'only where the version, operation, writer or details match',
      nonEmpty,
    )
    .option('--since <TIME>', 'only from this ISO timestamp on', nonEmpty)
    .option('--until <TIME>', 'only up to this ISO timestamp', nonEmpty)
    .addOption(
      textOption(
        '--actions <COMMIT>',
        "print one commit's raw actions instead, by its version or id",
      ).conflicts(['category', 'search', 'since', 'until']),
    )
    .jsonOption('commits, more, truncated; or path, total, actions')
    .runs((session, table: string, options: Options) => {
      const address = addressOf(table, options);
      return session.streaming(() =>
        options.actions
          ? printActions(session, address, options.actions, options.limit)
          : printCommits(session, address, options),
      );
    });
}

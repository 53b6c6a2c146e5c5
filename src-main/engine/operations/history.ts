import type { Commit, HistoryPage, Timeline } from '../../contract/history';
import type { Input } from '../../contract/methods';
import type { Table } from '../model/table';
import { parseInstant, requireInstant } from '../model/temporal';
import type { Task } from '../util/task';

const FIRST_PAGE = 20;
const SEARCH_PAGE = 500;

type Filter = NonNullable<Input<'history.page'>['filter']>;

/** A date alone, as the end of a range, includes that day. */
function endOf(text: string): number {
  return requireInstant(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T23:59:59.999` : text);
}

function commitTest({ categories, text, since, until }: Filter): (commit: Commit) => boolean {
  const earliest = since === undefined ? -Infinity : requireInstant(since);
  const latest = until === undefined ? Infinity : endOf(until);
  const words = text?.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  return ({ category, timestamp, version, operation, writer, details }) => {
    const time = parseInstant(timestamp) ?? 0;
    if (time < earliest || time > latest || (categories?.length && !categories.includes(category)))
      return false;
    const searched = [version, operation, category, writer, ...details.map(({ value }) => value)]
      .join('\n')
      .toLowerCase();
    return words.every((word) => searched.includes(word));
  };
}

export async function historyPage(
  table: Table,
  { cursor, limit, filter }: Pick<Input<'history.page'>, 'cursor' | 'limit' | 'filter'>,
  task: Task,
): Promise<HistoryPage> {
  if (!filter || !(filter.categories?.length || filter.text || filter.since || filter.until))
    return table.history({ cursor, limit }, task);
  const matches = commitTest(filter);
  const commits: Commit[] = [];
  for (let from = cursor; ;) {
    let page = await table.history({ cursor: from, limit: SEARCH_PAGE }, task);
    const lastWanted = page.commits.filter(matches)[limit - commits.length - 1];
    // Repeating the request with this smaller limit gives the cursor that follows the last match.
    if (lastWanted)
      page = await table.history(
        { cursor: from, limit: page.commits.indexOf(lastWanted) + 1 },
        task,
      );
    commits.push(...page.commits.filter(matches));
    if (lastWanted || page.next === null) return { ...page, commits };
    from = page.next;
    task.report({ label: 'Searching the history', fraction: null });
  }
}

export async function timeline(table: Table, limit: number, task: Task): Promise<Timeline> {
  const { commits, next } = await table.history({ limit }, task);
  const points = commits
    .toReversed()
    .flatMap(({ version, restoredVersion, timestamp, operation, category, totals }) => {
      const shown = version ?? restoredVersion;
      return totals && shown !== null
        ? [{ version: shown, timestamp, operation, category, ...totals }]
        : [];
    });
  return { points, hasMore: next !== null };
}

/** Newest first. The first page is short, since most callers want only recent commits. */
export async function* eachCommit(
  table: Table,
  task: Task,
  after?: string,
): AsyncGenerator<Commit> {
  let cursor: string | undefined;
  do {
    const limit = cursor === undefined ? FIRST_PAGE : SEARCH_PAGE;
    const page = await table.history({ cursor, limit, after }, task);
    yield* page.commits;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

/** The commits that lead from just after `ancestor` to `head`, or undefined if none do. */
export async function commitsAfter(
  table: Table,
  ancestor: string,
  head: string | null,
  task: Task,
): Promise<Commit[] | undefined> {
  const lineage: Commit[] = [];
  let wanted = head;
  if (wanted === ancestor) return lineage;
  for await (const commit of eachCommit(table, task, ancestor)) {
    if (commit.version === null || commit.version !== wanted) continue;
    lineage.push(commit);
    wanted = commit.parent;
    if (wanted === ancestor) return lineage.reverse();
  }
  return undefined;
}

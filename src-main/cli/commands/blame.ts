import { invalidInput } from '../../contract/errors';
import type { Input } from '../../contract/methods';
import { decodeRows, MAX_PAGE, rowJson } from '../../contract/rows';
import type { BlamePage, LastChange } from '../../contract/tracing';
import type { CliCommand } from '../command';
import { adviseKey } from '../key-advice';
import { addressOf, nonEmpty, repeatedText, type VersionOptions } from '../options';
import { printPages } from '../paging';
import type { CommandSession } from '../session';
import { TextGrid } from '../text/grid';
import { dim, type Span } from '../text/lines';
import { rowChangeCells, rowChangeJson, rowChanges } from '../text/row-diff';
import { noteLines, stampCells, stampHeadings } from '../text/tracing';
import { cell, headingsOf } from '../text/values';

interface Options extends VersionOptions {
  where?: string;
  key?: string[];
  since?: string;
  last?: boolean;
  limit?: number;
}

type Question = Omit<Input<'blame.last'>, 'offset' | 'limit'>;

const NO_COMMIT = { version: null, timestamp: null, operation: null, category: null, writer: null };

/** Whether one commit both removed and added rows, which a key might pair. */
function mayHaveUpdates({ kinds, commits }: BlamePage): boolean {
  return kinds.some(
    (kind, row) =>
      kind === 'added' &&
      kinds[row - 1] === 'removed' &&
      commits[row]?.version === commits[row - 1]?.version,
  );
}

async function printChanges(
  session: CommandSession,
  question: Question & { where: string },
  limit: number | undefined,
) {
  const { call, output } = session;
  let listing: TextGrid | undefined;
  let first = undefined as BlamePage | undefined;
  await printPages(output, 'change', limit, async (range) => {
    const page = await call('blame.changes', { ...question, ...range });
    const { latest, coverage, key, droppedColumns, total, commits } = page;
    const { columns } = page.after;
    if (!listing) {
      [first, listing] = [page, new TextGrid([...stampHeadings, '', ...headingsOf(columns)])];
      output.members({ latest, coverage, key, columns, droppedColumns, total });
      output.list('changes');
    }
    const changes = rowChanges(page);
    if (output.json)
      output.items(changes.map((change, row) => rowChangeJson(columns, change, commits[row])));
    else
      output.text(
        listing.lines(
          changes.map((change, row) => [...stampCells(commits[row]), ...rowChangeCells(change)]),
        ),
      );
    return total;
  });
  if (!first) return;
  if (first.total === 0) output.text([['No commit that was read changed a matching row.']]);
  if (first.droppedColumns.length > 0)
    output.text([[dim(`Since dropped: ${first.droppedColumns.join(', ')}.`)]]);
  output.text(noteLines(first.coverage));
  if (first.key.length === 0 && mayHaveUpdates(first)) await adviseKey(session, question.address);
}

function lastChangeCells(change: LastChange | undefined): Span[] {
  if (!change?.commit) return [...stampCells(undefined), dim('unknown')];
  const what = change.kind === 'changed' ? change.changed.join(', ') : 'added';
  return [...stampCells(change.commit), change.isCertain ? what : `${what}, or later`];
}

async function printLastChanges(
  { call, output }: CommandSession,
  question: Question,
  most = Infinity,
) {
  let listing: TextGrid | undefined;
  for (let offset = 0; ; offset += MAX_PAGE) {
    const limit = Math.min(MAX_PAGE, most - offset);
    const page = await call('blame.last', { ...question, offset, limit });
    const { latest, coverage, key, changes } = page;
    const [{ columns }, rows] = [page.rows, decodeRows(page.rows)];
    if (!listing) {
      listing = new TextGrid([...stampHeadings, 'Change', ...headingsOf(columns)]);
      output.members({ latest, coverage, key, columns });
      output.list('rows');
    }
    output.items(
      changes.map(({ commit, ...change }, row) => {
        const start = JSON.stringify({ ...(commit ?? NO_COMMIT), ...change }).slice(0, -1);
        return `${start},"row":${rowJson(columns, rows[row] ?? [])}}`;
      }),
    );
    output.text(
      listing.lines(
        rows.map((row, index) => [...lastChangeCells(changes[index]), ...row.map(cell)]),
      ),
    );
    await output.drain();
    if (rows.length === limit && offset + limit < most) continue;
    if (offset + rows.length === 0) output.text([['There are no such rows.']]);
    output.text(noteLines(coverage));
    return;
  }
}

function printBlame(session: CommandSession, table: string, options: Options): Promise<void> {
  const { where, key, since, at, timeZone, limit } = options;
  const question = { address: addressOf(table, options), where, key, since, at, timeZone };
  if (options.last) return printLastChanges(session, question, limit);
  if (where !== undefined) return printChanges(session, { ...question, where }, limit);
  throw invalidInput(
    'Say which rows to follow.',
    'Add a filter, such as --where "id = 7", or --last for the last change to every row.',
  );
}

export function addBlame(program: CliCommand): void {
  program
    .tableCommand('blame', 'List the commits that changed some rows, oldest first')
    .option('--where <SQL>', 'the rows that match before or after a change', nonEmpty)
    .option(
      '--key <COLUMN>',
      'pair rows by this column, to show changed cells; repeatable (default: the identifier fields)',
      repeatedText,
    )
    .option('--since <V>', 'only from this commit on', nonEmpty)
    .atOption('the last version to follow them to (default: the latest)')
    .option('--last', "list that version's rows instead, each with its last change")
    .timeZoneOption()
    .limitOption('changes or rows')
    .jsonOption('latest, coverage, key, columns; then droppedColumns, total, changes, or rows')
    .runs((session, table: string, options: Options) =>
      session.streaming(() => printBlame(session, table, options)),
    );
}

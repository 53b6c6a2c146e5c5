import { uncomparedColumns, type DiffSide, type VersionDiff } from '../../contract/diff';
import type { Input } from '../../contract/methods';
import { count } from '../../contract/text';
import type { CliCommand } from '../command';
import { adviseKey } from '../key-advice';
import { addressOf, nonEmpty, repeated, type TableOptions } from '../options';
import { printPages } from '../paging';
import type { CommandSession } from '../session';
import { fileHeadings, fileRow } from '../text/files';
import { TextGrid, grid } from '../text/grid';
import { dim, indent, section, type Line } from '../text/lines';
import { rowChangeCells, rowChangeJson, rowChanges, rowCountLines } from '../text/row-diff';
import { headingsOf, marks, schemaChanges, time, totals, valueChange } from '../text/values';

export interface Options extends TableOptions {
  rows?: boolean;
  where?: string;
  key?: string[];
  limit?: number;
}

type Versions = Input<'diff.summary'>;

function summaryLines({ from, to, schema, properties, settings, files }: VersionDiff): Line[] {
  const side = (label: string, { version, timestamp, ...size }: DiffSide) => [
    dim(label),
    version ?? 'empty',
    timestamp ? time(timestamp) : '',
    totals(size),
  ];
  const changed = files.changed > 0 ? `, ${count(files.changed)} with other rows deleted` : '';
  return [
    ...grid([side('From', from), side('To', to)]),
    ...section('Columns', schemaChanges(schema)),
    ...section('Properties', grid(properties.map(valueChange))),
    ...section('Settings', grid(settings.map(valueChange))),
    ...section('Files', [
      [`${count(files.added)} added, ${count(files.removed)} removed${changed}`],
    ]),
  ];
}

async function printFiles(
  { call, output }: CommandSession,
  versions: Versions,
  { limit }: Options,
) {
  const listing = new TextGrid(['', ...fileHeadings]);
  output.list('fileChanges');
  await printPages(output, 'file', limit, async (range) => {
    const { files, total } = await call('diff.files', {
      ...versions,
      ...range,
      everyDelete: output.json,
    });
    if (range.offset === 0 && files.length > 0) output.text([[]]);
    await output.longItems(files);
    output.text(indent(listing.lines(files.map((file) => [marks[file.change], ...fileRow(file)]))));
    return total;
  });
}

export async function printRows(
  session: CommandSession,
  versions: Versions,
  { where, key, limit, timeZone }: Options,
) {
  const { call, output } = session;
  let mayHaveUpdates = false as boolean;
  let listing: TextGrid | undefined;
  await printPages(output, 'row', limit, async (range) => {
    const page = await call('diff.rows', { ...versions, where, key, timeZone, ...range });
    const { counts, droppedColumns, unreadColumns } = page;
    const { columns } = page.after;
    const changes = rowChanges(page);
    if (!listing) {
      listing = new TextGrid(['', ...headingsOf(columns)]);
      mayHaveUpdates = counts.added > 0 && counts.removed > 0;
      const changedCells = columns.flatMap(({ name }, index) => {
        const cells = page.changedCells[index];
        return cells ? [{ column: name, cells }] : [];
      });
      output.members({
        rows: counts,
        changedCells,
        columns,
        droppedColumns,
        ...(unreadColumns && { unreadColumns }),
      });
      output.list('rowChanges');
      output.text([...rowCountLines(page, key !== undefined), ...(changes.length > 0 ? [[]] : [])]);
    }
    if (output.json) output.items(changes.map((change) => rowChangeJson(columns, change)));
    else output.text(indent(listing.lines(changes.map(rowChangeCells))));
    return counts.added + counts.removed + counts.changed;
  });
  if (!key && mayHaveUpdates) await adviseKey(session, versions.address);
}

async function printDiff(session: CommandSession, asked: Versions, options: Options) {
  const summary = await session.call('diff.summary', asked);
  session.output.result(summary, summaryLines(summary));
  // A branch or a timestamp could mean another version by the next page.
  const versions = { ...asked, from: summary.from.version, to: summary.to.version ?? asked.to };
  if (!(options.rows ?? options.key ?? options.where))
    return printFiles(session, versions, options);
  await printRows(session, versions, options);
  const caveat = uncomparedColumns(summary);
  if (caveat) session.output.text(indent([[dim(caveat)]]));
}

export function addDiff(program: CliCommand): void {
  program
    .tableCommand('diff', 'Compare two versions: schema, properties, files and rows')
    .argument('<FROM>', 'a version', nonEmpty)
    .argument('<TO>', 'another version', nonEmpty)
    .option('--rows', 'list the rows that differ, in place of the files')
    .option('--where <SQL>', 'only the rows that match on either side; implies --rows', nonEmpty)
    .option(
      '--key <COLUMN>',
      'pair rows by this column, to show changed cells; repeatable; implies --rows',
      repeated,
    )
    .timeZoneOption()
    .limitOption('files or rows')
    .jsonOption(
      'from, to, schema, properties, settings, files; then fileChanges, or rows, changedCells, columns, droppedColumns, rowChanges',
    )
    .runs((session, table: string, from: string, to: string, options: Options) =>
      session.streaming(() =>
        printDiff(session, { address: addressOf(table, options), from, to }, options),
      ),
    );
}

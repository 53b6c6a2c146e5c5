import type { FilePage } from '../../contract/files';
import type { Input } from '../../contract/methods';
import type { CliCommand } from '../command';
import { addressOf, choiceOption, nonEmpty, type VersionOptions } from '../options';
import { printPages } from '../paging';
import type { CommandSession } from '../session';
import { fileHeadings, fileRow } from '../text/files';
import { facts, TextGrid } from '../text/grid';
import { dim, type Line } from '../text/lines';
import { totals } from '../text/values';

interface Options extends VersionOptions {
  where?: string;
  show: Input<'files.page'>['show'];
  limit?: number;
}

function summaryLines({ version, kept, skipped }: FilePage, { where }: Options): Line[] {
  return facts([
    ['Version', version ?? 'none yet'],
    [where ? 'Kept' : 'Holds', totals(kept)],
    ['Skipped', where && totals(skipped)],
  ]);
}

async function printFiles({ call, output }: CommandSession, table: string, options: Options) {
  const { at, where, show, limit } = options;
  const request = { address: addressOf(table, options), at, where, show, everyDelete: output.json };
  const grid = new TextGrid(['', ...fileHeadings]);
  let first: FilePage | undefined;
  await printPages(output, 'file', limit, async (range) => {
    let page = await call('files.page', { ...request, ...range });
    if (!first) {
      first = page;
      const { files, ...summary } = page;
      output.members(summary);
      output.list('files');
      output.text([...summaryLines(page, options), ...(files.length > 0 ? [[]] : [])]);
    } else if (page.version !== first.version) {
      // Another writer has committed since the first page.
      page = await call('files.page', { ...request, ...range, at: first.version ?? at });
    }
    await output.longItems(page.files);
    output.text(
      grid.lines(page.files.map((file) => [file.skipped ? dim('skipped') : '', ...fileRow(file)])),
    );
    return page.total;
  });
}

export function addFiles(program: CliCommand): void {
  program
    .tableCommand('files', 'List live data files, and what a filter skips')
    .atOption()
    .option('--where <SQL>', 'skip the files that cannot match this Spark SQL filter', nonEmpty)
    .addOption(
      choiceOption('--show <WHICH>', 'the files to list', ['kept', 'skipped', 'all']).default(
        'kept',
      ),
    )
    .limitOption('files')
    .jsonOption('version, total, kept, skipped, files')
    .runs((session, table: string, options: Options) =>
      session.streaming(() => printFiles(session, table, options)),
    );
}

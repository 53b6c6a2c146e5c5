import { invalidInput, LakewrightError } from '../../contract/errors';
import type { Exported, ExportRequest } from '../../contract/methods';
import {
  exportFormats,
  exportLabels,
  isBinary,
  unreadNotice,
  type ExportFormat,
} from '../../contract/rows';
import { plural } from '../../contract/text';
import type { CliCommand } from '../command';
import { addressOf, choiceOption, nonEmpty, type VersionOptions } from '../options';
import type { CommandSession } from '../session';

interface Options extends VersionOptions {
  format: ExportFormat;
  where?: string;
  out?: string;
  raw?: boolean;
}

async function toStandardOutput(
  session: CommandSession,
  request: ExportRequest,
): Promise<Exported> {
  const { isTTY } = process.stdout;
  if (isBinary(request.format) && isTTY) {
    throw invalidInput(
      `${exportLabels[request.format]} is binary, and would garble this terminal.`,
      'Add --out FILE, or redirect the output.',
    );
  }
  const service = await session.service();
  let exported: Exported = { rows: 0 };
  await session.streaming(async ({ signal, onProgress }) => {
    exported = await service.exportTo(request, process.stdout, {
      signal,
      onProgress: isTTY ? undefined : onProgress,
    });
  });
  return exported;
}

async function exportRows(session: CommandSession, table: string, options: Options): Promise<void> {
  const { at, where, timeZone, format, raw, out } = options;
  if (raw && format !== 'csv') {
    throw new LakewrightError('invalid-input', '--raw applies only to --format csv.');
  }
  const request = { address: addressOf(table, options), at, where, timeZone, format, raw };
  const saved = out ? await session.call('rows.export', { request, path: out }) : undefined;
  if (saved) session.output.note([[`Wrote ${plural(saved.rows, 'row')} to ${saved.path}.`]]);
  const { guarded, ...exported } = saved ?? (await toStandardOutput(session, request));
  const unread = unreadNotice(exported, 'not in the export');
  if (unread) session.output.warn({ message: unread, hint: 'Use another engine for a full copy.' });
  if (!guarded) return;
  session.output.warn({
    message: `The CSV differs from the table: a ' was put before ${plural(guarded, 'value')} that a spreadsheet would run as a formula.`,
    hint: 'Add --raw for the exact text.',
  });
}

export function addExport(program: CliCommand): void {
  program
    .tableCommand('export', "Write a version's rows as JSON Lines, CSV, Parquet or Arrow")
    .atOption()
    .option('--where <SQL>', 'only the rows that match this Spark SQL filter', nonEmpty)
    .timeZoneOption()
    .addOption(
      choiceOption('--format <FORMAT>', 'how to write them', exportFormats).makeOptionMandatory(),
    )
    .option('--out <FILE>', 'where to write them (default: standard output)', nonEmpty)
    .option('--raw', "in CSV, write exact text: put no ' before what starts with =, +, - or @")
    .runs(exportRows);
}

import { Option, type Command } from 'commander';
import { LakewrightError } from '../../contract/errors';
import type { ExportRequest } from '../../contract/methods';
import { exportFormats, type ExportFormat } from '../../contract/rows';
import { plural } from '../../contract/text';
import {
  addressOf,
  atOption,
  tableCommand,
  textOption,
  whereOption,
  type VersionOptions,
} from '../options';
import type { Session } from '../session';

interface Options extends VersionOptions {
  format: ExportFormat;
  where?: string;
  out?: string;
  raw?: boolean;
}

async function toStandardOutput(session: Session, request: ExportRequest): Promise<void> {
  const { isTTY } = process.stdout;
  if (request.format === 'parquet' && isTTY) {
    throw new LakewrightError(
      'invalid-input',
      'Parquet is binary, and would garble this terminal.',
      {
        hint: 'Add --out FILE, or redirect the output.',
      },
    );
  }
  const service = await session.service();
  await session.streaming(({ signal, onProgress }) =>
    service.exportTo(request, process.stdout, {
      signal,
      onProgress: isTTY ? undefined : onProgress,
    }),
  );
}

async function exportRows(session: Session, table: string, options: Options): Promise<void> {
  const { at, where, format, raw, out } = options;
  if (raw && format !== 'csv') {
    throw new LakewrightError('invalid-input', '--raw applies only to --format csv.');
  }
  const request = { address: addressOf(table, options), at, where, format, raw };
  if (!out) return toStandardOutput(session, request);
  const { path, rows } = await session.call('rows.export', { request, path: out });
  session.output.note([[`Wrote ${plural(rows, 'row')} to ${path}.`]]);
}

export function addExport(program: Command, session: Session): void {
  tableCommand(program, 'export', "Write a version's rows as JSON Lines, CSV or Parquet")
    .addOption(atOption())
    .addOption(whereOption('only the rows that match this Spark SQL predicate'))
    .addOption(
      new Option('--format <FORMAT>', 'how to write them')
        .choices(exportFormats)
        .makeOptionMandatory(),
    )
    .addOption(textOption('--out <FILE>', 'where to write them (default: standard output)'))
    .option('--raw', 'in CSV, leave text that a spreadsheet would run as a formula as it is')
    .action((table: string, options: Options) => exportRows(session, table, options));
}

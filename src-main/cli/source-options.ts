import { InvalidArgumentError, Option, type Command } from 'commander';
import { dateOrders, decimalMarks, readOptions, sourceFormats } from '../contract/sources';
import type { ReadOptions, RowSource } from '../contract/sources';

export type ReadFlags = Omit<ReadOptions, 'format' | 'nulls'> & {
  inputFormat?: ReadOptions['format'];
  null?: string[];
};

export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

function character(text: string): string {
  const value = /^(tab|\\t)$/i.test(text) ? '\t' : text;
  if (value.length === 1 && !/["\r\n]/.test(value)) return value;
  throw new InvalidArgumentError('It must be one character, or "tab".');
}

export function addReadOptions<Target extends Command>(command: Target): Target {
  const choice = (flags: string, help: string, values: readonly string[]) =>
    new Option(flags, help).choices(values);
  return command
    .addOption(choice('--input-format <format>', 'what the files hold', sourceFormats))
    .option('--encoding <name>', 'of text that is neither UTF-8 nor UTF-16, such as windows-1252')
    .option('--delimiter <character>', 'CSV: the separator', character)
    .option('--header-line <n>', 'CSV: the line of column names, or 0 for none', wholeNumber)
    .option('--skip-rows <n>', 'CSV: leave out rows below the header', wholeNumber)
    .option('--skip-footer <n>', 'CSV: leave out rows at the end', wholeNumber)
    .addOption(choice('--decimal <mark>', 'how to read 1,234 and 1.234', decimalMarks))
    .addOption(choice('--date-order <order>', 'how to read 01/02/2026', dateOrders))
    .option('--null <text>', 'CSV: a text that stands for null (repeatable)', repeated)
    .option('--keep-spaces', 'CSV: keep spaces around unquoted values');
}

export function sourceOf(files: string[], flags: ReadFlags): RowSource {
  const given: Record<string, unknown> = { ...flags, format: flags.inputFormat, nulls: flags.null };
  const names = Object.keys(readOptions.shape).filter((name) => given[name] !== undefined);
  return { files, ...Object.fromEntries(names.map((name) => [name, given[name]])) };
}

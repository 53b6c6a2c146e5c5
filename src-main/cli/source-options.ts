import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  dateOrders,
  decimalMarks,
  emptyRowRules,
  readOptions,
  sourceFormats,
  type ReadOptions,
  type RowSource,
} from '../contract/sources';
import { choiceOption, repeated, wholeNumber } from './options';

export type ReadFlags = Omit<ReadOptions, 'format' | 'nulls'> & {
  inputFormat?: ReadOptions['format'];
  null?: string[];
};

export type Pair = [name: string, value: string];

export function pairOption(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser(
    (text, earlier: Pair[] | undefined): Pair[] => {
      const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
      if (name === undefined) throw new InvalidArgumentError('It needs an equals sign.');
      return [...(earlier ?? []), [name.trim(), value]];
    },
  );
}

function character(text: string): string {
  const value = /^(tab|\\t)$/i.test(text) ? '\t' : text;
  if (value.length === 1 && !/["\r\n]/.test(value)) return value;
  throw new InvalidArgumentError('It must be one character, or "tab".');
}

export function addReadOptions(command: Command): void {
  command
    .addOption(choiceOption('--input-format <FORMAT>', 'what the files hold', sourceFormats))
    .option('--encoding <NAME>', 'unless UTF-8 or with a byte-order mark, such as windows-1252')
    .option('--delimiter <CHARACTER>', 'CSV: the separator', character)
    .option('--header-line <N>', 'CSV: the line of column names, or 0 for none', wholeNumber(0))
    .option('--skip-rows <N>', 'CSV: leave out rows below the header', wholeNumber(0))
    .option('--skip-footer <N>', 'CSV: leave out rows at the end', wholeNumber(0))
    .addOption(choiceOption('--empty-rows <RULE>', 'CSV: rows with no value', emptyRowRules))
    .addOption(choiceOption('--decimal <MARK>', 'how to read 1,234 and 1.234', decimalMarks))
    .addOption(choiceOption('--date-order <ORDER>', 'how to read 01/02/2026', dateOrders))
    .option('--null <TEXT>', 'CSV: a text that stands for null (repeatable)', repeated)
    .option('--keep-spaces', 'CSV: keep spaces around unquoted values');
}

export function sourceOf(files: string[], flags: ReadFlags): RowSource {
  const given: Record<string, unknown> = { ...flags, format: flags.inputFormat, nulls: flags.null };
  const names = Object.keys(readOptions.shape).filter((name) => given[name] !== undefined);
  return { files, ...Object.fromEntries(names.map((name) => [name, given[name]])) };
}

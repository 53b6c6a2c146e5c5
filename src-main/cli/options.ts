import { InvalidArgumentError, Option } from 'commander';
import { grades } from '../contract/doctor';
import { commitCategories, type CommitCategory } from '../contract/history';
import type { TableAddress } from '../contract/tables';

export interface TableOptions {
  catalog?: string;
  timeZone?: string;
}

export interface VersionOptions extends TableOptions {
  at?: string;
}

/** An unset shell variable must not quietly mean "the latest version" or "this folder". */
export function nonEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER) {
  return (text: string): number => {
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    const range = max === Number.MAX_SAFE_INTEGER ? `${min} up` : `${min} to ${max}`;
    throw new InvalidArgumentError(`It must be a whole number from ${range}.`);
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function repeatedCategory(text: string, earlier: CommitCategory[] = []): CommitCategory[] {
  const category = commitCategories.find((known) => known === text.toLowerCase());
  if (!category)
    throw new InvalidArgumentError(`It must be one of ${commitCategories.join(', ')}.`);
  return [...earlier, category];
}

export function repeatedText(value: string, earlier?: string[]): string[] {
  return repeated(nonEmpty(value), earlier);
}

export function textOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser(nonEmpty);
}

export function choiceOption(
  flags: string,
  description: string,
  values: readonly string[],
): Option {
  return new Option(flags, description).choices(values);
}

export const acceptOption = (description = 'the worst grade of repair to allow') =>
  choiceOption('--accept <GRADE>', description, grades);
export const backupOption = () =>
  textOption('--backup <DIR>', 'a folder that holds a copy of the table, or of lost files');

export function addressOf(table: string, { catalog }: TableOptions): TableAddress {
  return catalog === undefined ? { table } : { table, catalog };
}

import { InvalidArgumentError, Option } from 'commander';
import type { TableAddress } from '../contract/tables';

export interface TableOptions {
  catalog?: string;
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

export function addressOf(table: string, { catalog }: TableOptions): TableAddress {
  return catalog === undefined ? { table } : { table, catalog };
}

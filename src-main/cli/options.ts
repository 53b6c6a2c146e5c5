import { InvalidArgumentError, Option, type Command } from 'commander';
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

export function textOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser(nonEmpty);
}

export const catalogOption = () =>
  textOption('--catalog <NAME_OR_URI>', 'the Iceberg catalog that holds TABLE');
export const atOption = () => textOption('--at <V>', 'the version to read (default: the latest)');
export const whereOption = (description: string) => textOption('--where <SQL>', description);
export const timeZoneOption = (subject = 'for times that state none') =>
  textOption('--time-zone <ZONE>', `${subject}, such as America/Los_Angeles (default: UTC)`);
export const limitOption = (things: string) =>
  new Option('--limit <N>', `list at most N ${things} (default: all)`).argParser(wholeNumber(1));

/** Adds --json, with the members that the command's object has. */
export function withJson(command: Command, members: string): Command {
  return command.option('--json', `print JSON: ${members}`);
}

export function tableCommand(parent: Command, name: string, summary: string): Command {
  return parent
    .command(name)
    .description(summary)
    .argument('<TABLE>', 'a folder or URL, a metadata file, or namespace.name', nonEmpty)
    .addOption(catalogOption());
}

export function addressOf(table: string, { catalog }: TableOptions): TableAddress {
  return catalog === undefined ? { table } : { table, catalog };
}

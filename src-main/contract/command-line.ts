import { option } from './flags';
import { rulesOf, type Intent } from './intents';
import type { TableAddress } from './tables';

function quoted(word: string): string {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  // SQL is full of single quotes, and reads better in double ones where the shell expands nothing.
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The command that prints this intent's plan, quoted for a POSIX shell. `storeFlags` reach its bucket. */
export function commandLine(
  { table, catalog }: TableAddress,
  intent: Intent,
  storeFlags: string[] = [],
): string {
  const {
    command = [intent.kind],
    operands = [],
    options = [],
  } = rulesOf(intent).words?.(intent) ?? {};
  const named = [table, ...operands];
  const flags = [
    ...options,
    ...option('--time-zone', 'timeZone' in intent ? intent.timeZone : undefined),
    ...(catalog === undefined ? [] : ['--catalog', catalog]),
    ...storeFlags,
  ];
  // A ref's name comes from the table, and could be "--yes".
  const words = named.some((word) => /^-(?!\d+$)/.test(word))
    ? [...flags, '--', ...named]
    : [...named, ...flags];
  return ['lakewright', ...command, ...words].map(quoted).join(' ');
}

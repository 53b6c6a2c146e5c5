import { isRepairIntent, repairCommand } from './doctor';
import { option } from './flags';
import { isMaintenanceIntent, maintenanceCommand } from './maintenance';
import { importCommand } from './imports';
import type { Intent } from './plans';
import { isRowIntent, rowCommand } from './row-changes';
import { clauseOf } from './schema-edits';
import type { TableAddress } from './tables';

interface Parts {
  command: string[];
  operands?: string[];
  options?: string[];
}

function partsOf(intent: Intent): Parts {
  if (isRepairIntent(intent)) return repairCommand(intent);
  if (isMaintenanceIntent(intent)) return maintenanceCommand(intent);
  if (isRowIntent(intent)) return rowCommand(intent);
  switch (intent.kind) {
    case 'restore':
      return {
        command: ['restore'],
        options: [
          '--to',
          intent.to,
          ...(intent.withSchema ? ['--with-schema'] : []),
          ...(intent.keepAfter === undefined ? [] : ['--keep-after', intent.keepAfter]),
        ],
      };
    case 'alter':
      return { command: ['alter'], operands: intent.edits.map(clauseOf) };
    case 'import':
    case 'create':
    case 'convert':
      return importCommand(intent);
    case 'revert':
      return { command: ['revert'], operands: [intent.version] };
    case 'create-ref':
    case 'remove-ref':
      return {
        command: [intent.refKind, intent.kind === 'create-ref' ? 'create' : 'remove'],
        operands: [intent.name],
        options: intent.at === undefined ? [] : ['--at', intent.at],
      };
  }
}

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
  const { command, operands = [], options = [] } = partsOf(intent);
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

import type { TableEntry } from '../../../src-main/contract/tables';
import { qualifiedName } from '../../text/names';

export type TableTreeRow =
  | { kind: 'folder'; key: string; name: string; depth: number; open: boolean }
  | { kind: 'table'; table: TableEntry; depth: number };

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The tables whose path holds every word of `text`, with the closest names first. */
export function searchTables(tables: TableEntry[], text: string): TableEntry[] {
  const wanted = text.trim().toLowerCase();
  const words = wanted.split(/[\s./]+/);
  const rank = ({ name }: TableEntry) => {
    const at = name.toLowerCase().indexOf(wanted);
    return name.toLowerCase() === wanted ? 0 : at === 0 ? 1 : at > 0 ? 2 : 3;
  };
  return tables
    .filter((table) => words.every((word) => qualifiedName(table).toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b));
}

/** At each level, tables come before folders. */
export function treeRows(
  tables: TableEntry[],
  closed: ReadonlySet<string>,
  depth = 0,
): TableTreeRow[] {
  const here = tables.filter(({ parents }) => parents.length === depth);
  const folders = new Map<string, TableEntry[]>();
  for (const table of tables) {
    const name = table.parents[depth];
    if (name !== undefined && !folders.get(name)?.push(table)) folders.set(name, [table]);
  }
  const folderRows = ([name, inside]: [string, TableEntry[]]): TableTreeRow[] => {
    const key = JSON.stringify(inside[0]?.parents.slice(0, depth + 1));
    const open = !closed.has(key);
    return [
      { kind: 'folder', key, name, depth, open },
      ...(open ? treeRows(inside, closed, depth + 1) : []),
    ];
  };
  return [
    ...here
      .sort((a, b) => byName(a.name, b.name))
      .map((table): TableTreeRow => ({ kind: 'table', table, depth })),
    ...[...folders].sort(([a], [b]) => byName(a, b)).flatMap(folderRows),
  ];
}

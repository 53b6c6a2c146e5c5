import { rowJson, type Cell } from '../../../src-main/contract/rows';
import type { Column } from '../../../src-main/contract/tables';

export type CopyStyle = 'cells' | 'with-header' | 'json';

function textField(text: string, onguard?: () => void): string {
  // A spreadsheet would run these as formulas.
  const safe = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  if (safe !== text) onguard?.();
  return safe === '' || /["\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function field(cell: Cell, column: Column | undefined, onguard?: () => void): string {
  if (cell === null) return '';
  return column?.kind === 'number' || column?.kind === 'temporal' ? cell : textField(cell, onguard);
}

/**
 * One cell is copied exactly. More are tab-separated, with null as nothing and empty as "".
 * `onguard` hears of each value that is altered.
 */
export function clipboardText(
  columns: Column[],
  rows: Cell[][],
  style: CopyStyle,
  onguard?: () => void,
): string {
  if (style === 'json') return rows.map((row) => rowJson(columns, row)).join('\n');
  if (style === 'cells' && rows.length === 1 && columns.length === 1) return rows[0]?.[0] ?? '';
  const lines = rows.map((row) => row.map((cell, index) => field(cell, columns[index], onguard)));
  const header =
    style === 'with-header' ? [columns.map(({ name }) => textField(name, onguard))] : [];
  return [...header, ...lines].map((line) => line.join('\t')).join('\n');
}

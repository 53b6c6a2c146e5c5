import type { ReportSection } from './report';
import type { Cell } from './rows';
import { showUnseen } from './text';

/** An underscore inside a word is no markup. */
const MARKUP = /[\\`*[\]<>|&~#@]|(?<![a-z\d])_|_(?![a-z\d])/gi;

/** Names and values come from the table, so none may become markup or start a new line. */
export function escaped(text: string): string {
  return showUnseen(text, {}).replaceAll(MARKUP, '\\$&');
}

/** No lines where there are no rows. */
export function markdownTable(headings: string[], rows: Cell[][]): string[] {
  if (rows.length === 0) return [];
  return [headings, headings.map(() => '---'), ...rows].map(
    (cells) => `| ${cells.map((cell) => (cell === null ? '*null*' : escaped(cell))).join(' | ')} |`,
  );
}

function sectionMarkdown({ title, text, items, isNumbered, table }: ReportSection): string {
  const list = items?.map(
    (item, index) => `${isNumbered ? `${index + 1}.` : '-'} ${escaped(item)}`,
  );
  const rows = table && markdownTable(table.headings, table.rows);
  const blocks = [escaped(title), text && escaped(text), list?.join('\n'), rows?.join('\n')];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** `earlier`, and then the sections. */
export function reportMarkdown(sections: ReportSection[], earlier = ''): string {
  return sections.reduce(
    (text, section) => `${text === '' ? '#' : `${text}\n##`} ${sectionMarkdown(section)}`,
    earlier,
  );
}

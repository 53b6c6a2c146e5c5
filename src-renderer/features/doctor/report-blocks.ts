/** The little Markdown that an incident report uses, as plain text in blocks. Nothing becomes HTML. */
export type ReportBlock =
  | { kind: 'heading' | 'paragraph'; text: string }
  | { kind: 'list'; ordered: boolean; items: string[] }
  | { kind: 'table'; rows: string[][] };

const ITEM = /^(?:-|\d+\.) /;

const unescaped = (text: string) => text.replace(/\\([^\w\s]|_)/g, '$1').trim();

function cellsOf(line: string): string[] {
  return Array.from(line.slice(1).matchAll(/((?:\\.|[^\\|])*)\|/g), ([, cell = '']) =>
    unescaped(cell),
  );
}

export function reportBlocks(markdown: string): ReportBlock[] {
  const chunks = markdown.trim().split(/(?:\r?\n){2,}/);
  return chunks.map((chunk): ReportBlock => {
    const lines = chunk.split(/\r?\n/);
    if (chunk.startsWith('#'))
      return { kind: 'heading', text: unescaped(chunk.replace(/^#+/, '')) };
    if (lines.every((line) => line.startsWith('|')))
      return { kind: 'table', rows: lines.toSpliced(1, 1).map(cellsOf) };
    if (!lines.every((line) => ITEM.test(line)))
      return { kind: 'paragraph', text: unescaped(chunk) };
    const items = lines.map((line) => unescaped(line.replace(ITEM, '')));
    return { kind: 'list', ordered: !chunk.startsWith('-'), items };
  });
}

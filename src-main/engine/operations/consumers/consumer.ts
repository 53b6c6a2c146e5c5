import type { SqlFile } from './files';
import type { Statement } from './tree';

/** One statement of one file. */
export interface Consumer {
  file: SqlFile;
  text: string;
  /** The offset of each line of `text`. */
  lineStarts: number[];
  statement: Statement;
  /** What it defines. A file that is one bare query is named after the file, as dbt does. */
  defines?: { name: string[]; by: 'statement' | 'file' };
}

/** A name with no schema is in that of the last USE. */
export function fullName({ namespace }: Statement, parts: string[]): string[] {
  return parts.length === 1 ? [...namespace, ...parts] : parts;
}

export function positionOf({ lineStarts }: Consumer, offset: number) {
  const index = lineStarts.findLastIndex((start) => start <= offset);
  return { line: index + 1, column: offset - (lineStarts[index] ?? 0) + 1 };
}

export function consumersIn(file: SqlFile, text: string, statements: Statement[]): Consumer[] {
  const lineStarts = [
    0,
    ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length),
  ];
  return statements.map((statement): Consumer => {
    const { body } = statement;
    const consumer = { file, text, lineStarts, statement };
    if (body.kind === 'definition') {
      const name = body.isTemporary ? body.name.parts : fullName(statement, body.name.parts);
      return { ...consumer, defines: { name, by: 'statement' } };
    }
    if (statements.length > 1 || (body.kind !== 'query' && body.kind !== 'unreadable'))
      return consumer;
    const name = file.relation ?? [file.path.replace(/^.*\/|\.sql$/gi, '')];
    return { ...consumer, defines: { name, by: 'file' } };
  });
}

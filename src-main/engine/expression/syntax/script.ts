import { tryOr } from '../../../contract/errors';
import { STATEMENT_BREAK, withCellsUncovered } from './notebooks';
import { readToken } from './tokens';

export interface ScriptStatement {
  /** From its first token to its last, with `\n` for line ends. */
  text: string;
  /** `text` with spaces in place of its comments, so that positions in the two agree. */
  code: string;
  /** From 1. */
  line: number;
  endLine: number;
}

export const withPlainLineEnds = (text: string) => text.replace(/\r\n?/g, '\n');

/** The line of the script that holds this position of a text, which starts at `line`. */
export function lineAt({ text, line }: { text: string; line: number }, position: number): number {
  return line + text.slice(0, position).split('\n').length - 1;
}

/** The end of the token, blank or stray character at a place, and whether it is blank. */
function pieceAt(source: string, position: number): [end: number, isBlank: boolean] {
  const read = tryOr(() => readToken(source, position), null, 'invalid-expression');
  // Nothing after an unclosed quote or comment can be told apart, so it is all one piece.
  if (read === null) return [source.length, false];
  return read ? [read[1], !read[0]] : [position + 1, false];
}

/** Splits Spark SQL at semicolons and cells. It never fails: a fault shows in parsing a statement. */
export function splitStatements(script: string): ScriptStatement[] {
  const written = withPlainLineEnds(script);
  const source = withCellsUncovered(written);
  const statements: ScriptStatement[] = [];
  let [start, line, padded] = [0, 1, ''];
  const finish = () => {
    const [code, blanks] = [padded.trim(), padded.length - padded.trimStart().length];
    const text = written.slice(start + blanks, start + blanks + code.length);
    const lineOf = (position: number) => lineAt({ text: padded, line }, position);
    if (code)
      statements.push({ text, code, line: lineOf(blanks), endLine: lineOf(blanks + code.length) });
    [start, line, padded] = [start + padded.length + 1, lineOf(padded.length), ''];
  };
  for (let position = 0; position < source.length;) {
    const [end, isBlank] = pieceAt(source, position);
    const piece = source.slice(position, end);
    if (piece === ';') finish();
    else if (isBlank && STATEMENT_BREAK.test(piece)) {
      finish();
      padded = ' '.repeat(piece.length - 1);
    } else padded += isBlank ? piece.replace(/[^\n]/g, ' ') : piece;
    position = end;
  }
  finish();
  return statements;
}

import type { Field, Schema } from '../../model/schema';
import { invalid } from '../errors';
import { Cursor } from './cursor';
import { TypeReader } from './data-types';

/** Passes over whatever else an entry says, such as a default, up to its comma or bracket. */
function skipRest(cursor: Cursor, field?: Field): void {
  for (let depth = 0; cursor.peek().kind !== 'end';) {
    if (depth === 0 && [',', ')'].includes(cursor.keyword())) return;
    if (depth === 0 && field && cursor.accept('NOT', 'NULL')) field.nullable = false;
    else if (depth === 0 && field && cursor.accept('COMMENT'))
      field.comment = cursor.take('string', 'a quoted comment');
    else {
      depth += Number(cursor.keyword() === '(') - Number(cursor.keyword() === ')');
      cursor.next();
    }
  }
}

const COLUMN_OPTIONS = ['DEFAULT', 'GENERATED', 'COLLATE', 'PRIMARY', 'NULL'];

function readColumns(cursor: Cursor): Schema {
  const types = new TypeReader(cursor, 'ignore');
  const entries = cursor.list((): Field[] => {
    if (cursor.accept('CONSTRAINT') || cursor.accept('PRIMARY', 'KEY')) {
      skipRest(cursor);
      return [];
    }
    const field = types.field();
    if (COLUMN_OPTIONS.includes(cursor.keyword())) skipRest(cursor, field);
    return [field];
  });
  return entries.flat();
}

/** One piece of a script. A semicolon in a comment or in quotes ends nothing. */
const PIECE =
  /--.*|\/\*[^]*?(?:\*\/|$)|'[^'\\]*(?:\\[^][^'\\]*)*'?|"[^"\\]*(?:\\[^][^"\\]*)*"?|`[^`]*`?|;/g;
const COMMENT = /--.*|\/\*[^]*?(?:\*\/|$)/g;
const CREATES_TABLE = /^\s*(CREATE|REPLACE)\s+(\w+\s+){0,3}?TABLE\b/i;

function statementsOf(script: string): { text: string; index: number; code: string }[] {
  const ends: number[] = [];
  for (const { 0: piece, index } of script.matchAll(PIECE)) if (piece === ';') ends.push(index);
  return [...ends, script.length].flatMap((end, place) => {
    const index = (ends[place - 1] ?? -1) + 1;
    const text = script.slice(index, end);
    const code = text.replaceAll(COMMENT, ' ');
    return code.trim() === '' ? [] : [{ text, index, code }];
  });
}

/** The statement that has the columns, padded so that positions stay those of the script. */
function columnStatement(script: string): string {
  const statements = statementsOf(script);
  const [table, another] = statements.filter(({ code }) => CREATES_TABLE.test(code));
  if (another) {
    const position = another.index + another.text.search(/\S/);
    throw invalid('A second table is created here.', 'Keep one table to a file.', position);
  }
  const changed = statements.find(({ code }) => /^\s*ALTER\s+TABLE\b.*?\bCOLUMNS?\b/is.test(code));
  if (changed) {
    const position = changed.index + changed.text.search(/\S/);
    throw invalid('ALTER TABLE is not read from a file.', 'Give its clauses to review.', position);
  }
  const chosen = table ?? (statements.length === 1 ? statements[0] : undefined);
  return chosen ? ' '.repeat(chosen.index) + chosen.text : script;
}

/** In Hive's form of PARTITIONED BY, a name with a type is a further column. */
function partitionColumns(cursor: Cursor): Schema {
  while (!cursor.accept('PARTITIONED', 'BY', '(')) {
    if (cursor.peek().kind === 'end') return [];
    cursor.next();
  }
  const types = new TypeReader(cursor, 'ignore');
  const entries = cursor.list((): Field[] => {
    const name = cursor.identifier();
    const fields = cursor.peek().kind === 'word' ? [types.definition(name)] : [];
    skipRest(cursor);
    return fields;
  });
  return entries.flat();
}

/** The columns of a script's CREATE TABLE, or of a bare list such as `id bigint, name string`. */
export function parseDdl(script: string): Schema {
  const text = columnStatement(script);
  const cursor = new Cursor(text);
  if (!CREATES_TABLE.test(text.replaceAll(COMMENT, ' ')) && cursor.keyword() !== '(') {
    const columns = readColumns(cursor);
    cursor.take('end', 'a comma or the end');
    return columns;
  }
  while (cursor.peek().kind !== 'end' && cursor.keyword() !== '(') cursor.next();
  cursor.expect('(');
  const columns = readColumns(cursor);
  cursor.expect(')');
  return [...columns, ...partitionColumns(cursor)];
}

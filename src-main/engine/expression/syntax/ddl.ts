import type { Field, Schema } from '../../model/schema';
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

/** The columns of a CREATE TABLE statement, or of a bare list such as `id bigint, name string`. */
export function parseDdl(text: string): Schema {
  // A semicolon is no token. It stays harmless inside a comment or a string.
  const cursor = new Cursor(text.replace(/;(?=(?:\s|--.*)*$)/, ''));
  if (cursor.keyword() !== 'CREATE' && cursor.keyword() !== '(') {
    const columns = readColumns(cursor);
    cursor.take('end', 'a comma or the end');
    return columns;
  }
  while (cursor.peek().kind !== 'end' && cursor.keyword() !== '(') cursor.next();
  cursor.expect('(');
  const columns = readColumns(cursor);
  cursor.expect(')');
  return columns;
}

import { hasCode, LakewrightError, notSupported, tryOr } from '../../../contract/errors';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { invalid } from '../errors';
import { parseClause } from './clauses';
import { Cursor } from './cursor';
import { cellLanguage } from './notebooks';
import { readToken } from './tokens';

/** A name is its parts, unquoted. */
export type Statement =
  /** `edits` parses the rest, so that a fault there still leaves the table known. */
  | { kind: 'alter'; table: string[]; edits(): SchemaEdit[] }
  | { kind: 'use'; level: 'catalog' | 'namespace'; name: string[] }
  /** Turns Spark's substitution of `${name}` off. */
  | { kind: 'no-variables' };

const NO_VARIABLES = /^SET\s+spark\.sql\.variable\.substitute\s*=\s*false$/i;
const SEMICOLON = 'End each statement with a semicolon, and give each one clause.';
const OTHER_STATEMENTS = new Set(
  `ALTER ANALYZE BEGIN CACHE CALL COMMENT COMMIT CONVERT COPY CREATE DECLARE DELETE DESC DESCRIBE
   DROP EXPLAIN FSCK GRANT INSERT LOAD MERGE MSCK OPTIMIZE REFRESH RENAME REORG REPAIR REPLACE RESET
   RESTORE REVOKE ROLLBACK SELECT SET SHOW START TRUNCATE UNCACHE UPDATE VACUUM WITH`.split(/\s+/),
);

/** The first keywords, read without the rest, which may be in a syntax that we do not know. */
function opening(text: string): string[] {
  const words: string[] = [];
  for (let position = 0; words.length < 3;) {
    const [token, next] = tryOr(() => readToken(text, position), null, 'invalid-expression') ?? [];
    if (next === undefined) break;
    if (token) words.push(token.kind === 'word' ? token.text.toUpperCase() : '');
    position = next;
  }
  return words;
}

/** Whether the text starts as a statement does, and not as a bare clause. */
export function isStatement(text: string): boolean {
  const [first, second] = opening(text);
  if (first === 'ALTER') return second === 'TABLE';
  return first === 'USE' || (first === 'COMMENT' && second === 'ON');
}

function qualifiedName(cursor: Cursor): string[] {
  const part = () => {
    if (cursor.peek().kind !== 'string') return cursor.identifier();
    throw cursor.unexpected('a name', 'In Spark SQL, a name is quoted with `backticks`.');
  };
  const parts = [part()];
  while (cursor.accept('.')) parts.push(part());
  if (cursor.keyword() !== '-') return parts;
  throw cursor.unexpected('the end of the name', 'Put a name with a hyphen in `backticks`.');
}

function clauseFrom(text: string, start: number): SchemaEdit[] {
  try {
    return parseClause(text.slice(start));
  } catch (error) {
    if (!hasCode(error, 'invalid-expression')) throw error;
    const position = start + (error.data.position ?? 0);
    const hint = error.message.startsWith('Expected the end of') ? SEMICOLON : error.data.hint;
    throw LakewrightError.from({ ...error.data, position, hint });
  }
}

function comment(cursor: Cursor): Statement {
  const isOnColumn = cursor.accept('COLUMN');
  if (!isOnColumn) cursor.expect('TABLE');
  const { position } = cursor;
  const name = qualifiedName(cursor);
  if (isOnColumn && name.length < 2)
    throw invalid('The column has no table.', 'Write it as table.column.', position);
  cursor.expect('IS');
  const value = cursor.accept('NULL') ? null : cursor.take('string', 'a quoted comment or NULL');
  cursor.take('end', 'the end of the statement', SEMICOLON);
  const edit: SchemaEdit = isOnColumn
    ? { op: 'comment', column: name.slice(-1), comment: value ?? '' }
    : value
      ? { op: 'set-property', key: 'comment', value }
      : { op: 'unset-property', key: 'comment', ifExists: true };
  return { kind: 'alter', table: isOnColumn ? name.slice(0, -1) : name, edits: () => [edit] };
}

function use(cursor: Cursor): Statement {
  const hasKeyword = (keyword: string) =>
    ['word', 'name'].includes(cursor.peek(1).kind) && cursor.accept(keyword);
  const level = hasKeyword('CATALOG') ? 'catalog' : 'namespace';
  if (level === 'namespace') ['DATABASE', 'SCHEMA', 'NAMESPACE'].some(hasKeyword);
  const name = qualifiedName(cursor);
  cursor.take('end', 'the end of the statement', SEMICOLON);
  return { kind: 'use', level, name };
}

/** Reads one statement of a migration. One of another kind is `unsupported`. */
export function parseStatement(text: string): Statement {
  if (NO_VARIABLES.test(text)) return { kind: 'no-variables' };
  const language = cellLanguage(text);
  if (language) {
    throw notSupported(
      `Lakewright cannot judge a ${language} cell.`,
      'Write it in SQL, or move it to a notebook of its own.',
    );
  }
  const [first = '', second = '', third = ''] = opening(text);
  const isOurs = isStatement(text) && (first !== 'COMMENT' || /^(TABLE|COLUMN)$/.test(third));
  if (!isOurs && OTHER_STATEMENTS.has(first)) {
    const kind = /^(ALTER|CREATE|DROP)$/.test(first) && second !== 'OR' ? [first, second] : [first];
    throw notSupported(
      `Lakewright cannot judge this ${kind.join(' ').trim()} statement.`,
      'A migration holds ALTER TABLE, COMMENT ON TABLE or COLUMN, and USE. Move the rest to a script of its own.',
    );
  }
  const cursor = new Cursor(text);
  if (cursor.accept('USE')) return use(cursor);
  if (cursor.accept('COMMENT', 'ON')) return comment(cursor);
  if (!cursor.accept('ALTER', 'TABLE'))
    throw cursor.unexpected('ALTER TABLE', 'Start a comment with --, or put it between /* and */.');
  cursor.accept('IF', 'EXISTS');
  const table = qualifiedName(cursor);
  const { position } = cursor;
  return { kind: 'alter', table, edits: () => clauseFrom(text, position) };
}

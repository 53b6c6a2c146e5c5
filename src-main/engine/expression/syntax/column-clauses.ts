import type { EditOf, SchemaEdit } from '../../../contract/schema-edits';
import { hasCode } from '../../../contract/errors';
import { invalid } from '../errors';
import type { ClauseCursor } from './clause-cursor';
import { fieldTypeSql, readLimitedType, TypeReader } from './data-types';

/** The clauses of ALTER TABLE that change columns. */

const AFTER_DEFAULT = [',', ')', 'NOT', 'COMMENT', 'FIRST', 'AFTER', 'TYPE', 'SET', 'DROP'];
const ACTIONS = 'TYPE, COMMENT, SET or DROP NOT NULL, SET or DROP DEFAULT, FIRST or AFTER';

const type = (cursor: ClauseCursor) => fieldTypeSql(readLimitedType(cursor));
const comment = (cursor: ClauseCursor) => new TypeReader(cursor).text('a quoted comment');
const defaultValue = (cursor: ClauseCursor) => cursor.expression('a default value', AFTER_DEFAULT);

function position(cursor: ClauseCursor): string | null | undefined {
  if (cursor.accept('FIRST')) return null;
  return cursor.accept('AFTER') ? cursor.name() : undefined;
}

type Options = Pick<EditOf<'add'>, 'nullable' | 'comment' | 'default' | 'after'>;

/** What may follow a column's type, in any order. */
function options(cursor: ClauseCursor): Options {
  const found: Options = {};
  for (;;) {
    const after = position(cursor);
    if (after !== undefined) found.after = after;
    else if (cursor.accept('NOT', 'NULL')) found.nullable = false;
    else if (cursor.accept('COMMENT')) found.comment = comment(cursor);
    else if (cursor.accept('DEFAULT')) found.default = defaultValue(cursor);
    else if (cursor.keyword() !== 'GENERATED') return found;
    else {
      throw invalid(
        'Neither Delta nor Iceberg can add a generated or identity column to a table that exists.',
        'Add a plain column and fill it, or create a new table with Spark.',
        cursor.position,
      );
    }
  }
}

function additions(cursor: ClauseCursor): SchemaEdit[] {
  const guard = cursor.accept('IF', 'NOT', 'EXISTS') && { ifNotExists: true };
  return cursor.items(() => ({
    op: 'add',
    column: cursor.path(),
    type: type(cursor),
    ...options(cursor),
    ...guard,
  }));
}

function action(cursor: ClauseCursor, column: string[]): SchemaEdit | undefined {
  if (cursor.accept('TYPE') || cursor.accept('SET', 'DATA', 'TYPE'))
    return { op: 'retype', column, type: type(cursor) };
  if (cursor.accept('SET', 'NOT', 'NULL')) return { op: 'nullability', column, nullable: false };
  if (cursor.accept('DROP', 'NOT', 'NULL')) return { op: 'nullability', column, nullable: true };
  if (cursor.accept('SET', 'DEFAULT'))
    return { op: 'default', column, expression: defaultValue(cursor) };
  if (cursor.accept('DROP', 'DEFAULT')) return { op: 'default', column, expression: null };
  if (cursor.accept('COMMENT')) return { op: 'comment', column, comment: comment(cursor) };
  if (cursor.keyword() === 'SYNC')
    throw invalid('Lakewright does not run SYNC IDENTITY.', 'Run it with Spark.', cursor.position);
  const after = position(cursor);
  return after === undefined ? undefined : { op: 'move', column, after };
}

/** Hive's form repeats the name, then defines the column anew. Spark lets it rename nothing. */
function redefinition(cursor: ClauseCursor, column: string[]): SchemaEdit[] {
  const [noAction, start] = [cursor.unexpected(ACTIONS), cursor.position];
  let name = '';
  let wanted: string;
  try {
    name = cursor.name();
    cursor.accept(':');
    wanted = type(cursor);
  } catch (error) {
    const isOwn = name.toLowerCase() === column.at(-1)?.toLowerCase();
    throw isOwn || !hasCode(error, 'invalid-expression') ? error : noAction;
  }
  if (name.toLowerCase() !== column.at(-1)?.toLowerCase())
    throw invalid(
      'CHANGE COLUMN cannot rename, in Spark or here.',
      'Use RENAME COLUMN a TO b.',
      start,
    );
  const { nullable, comment: text, default: expression, after } = options(cursor);
  const edits: (SchemaEdit | false)[] = [
    { op: 'retype', column, type: wanted },
    nullable !== undefined && { op: 'nullability', column, nullable },
    text !== undefined && { op: 'comment', column, comment: text },
    expression !== undefined && { op: 'default', column, expression },
    after !== undefined && { op: 'move', column, after },
  ];
  return edits.filter((edit) => edit !== false);
}

function alteration(cursor: ClauseCursor): SchemaEdit[] {
  const column = cursor.path();
  const edits: SchemaEdit[] = [];
  // In Hive's form, the repeated name of a column called `comment` starts no action.
  const isRepeated = cursor.keyword() === column.at(-1)?.toUpperCase();
  if (isRepeated && cursor.keyword() === 'COMMENT' && cursor.peek(1).kind !== 'string')
    return redefinition(cursor, column);
  for (let edit = action(cursor, column); edit; edit = action(cursor, column)) edits.push(edit);
  return edits.length > 0 ? edits : redefinition(cursor, column);
}

function restoration(cursor: ClauseCursor): SchemaEdit {
  const column = cursor.path();
  const id =
    cursor.accept('ID') &&
    cursor.take(cursor.peek().kind === 'string' ? 'string' : 'number', "the column's id");
  const as = cursor.alias();
  return { op: 'restore', column, ...(id && { id }), ...(as !== undefined && { as }) };
}

/** Undefined, with the cursor unmoved, if the clause is of another kind. */
export function readColumnClause(cursor: ClauseCursor): SchemaEdit[] | undefined {
  const onColumns = (verb: string) =>
    cursor.accept(verb, 'COLUMN') || cursor.accept(verb, 'COLUMNS');
  if (onColumns('ADD')) return additions(cursor);
  if (onColumns('DROP')) {
    const ifExists = cursor.ifExists();
    return cursor.items(() => ({
      op: 'drop',
      column: cursor.path(),
      ...ifExists,
      ...(cursor.accept('IF', 'EMPTY') && { ifEmpty: true }),
    }));
  }
  if (onColumns('RESTORE')) return [restoration(cursor)];
  if (cursor.accept('RENAME', 'COLUMN')) {
    const column = cursor.path();
    cursor.expect('TO');
    return [{ op: 'rename', column, to: cursor.name() }];
  }
  if (cursor.keyword(1) === 'TABLE' || !(cursor.accept('ALTER') || cursor.accept('CHANGE')))
    return undefined;
  cursor.accept('COLUMN');
  return cursor.list(() => alteration(cursor)).flat();
}

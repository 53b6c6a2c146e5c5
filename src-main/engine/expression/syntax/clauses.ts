import type { SchemaEdit, SortField } from '../../../contract/schema-edits';
import { invalid } from '../errors';
import { ClauseCursor } from './clause-cursor';
import { readColumnClause } from './column-clauses';
import { TypeReader } from './data-types';

const CLAUSES =
  'A clause is ADD, DROP, RENAME, ALTER or RESTORE COLUMN, SET or UNSET TBLPROPERTIES, ADD or DROP CONSTRAINT, ADD, DROP or REPLACE PARTITION FIELD, CLUSTER BY, WRITE ORDERED BY, SET or DROP IDENTIFIER FIELDS, or DROP FEATURE.';
const WITH_SPARK = 'Make this change with Spark.';
const BY_HAND = 'Write the changes out as ADD, DROP, RENAME and ALTER COLUMN.';

/** Clauses that some engine has and that are no edit here, by their first words. */
const OTHER_CLAUSES: [start: RegExp, message: string, hint: string][] = [
  [
    /^REPLACE COLUMNS /,
    'REPLACE COLUMNS is not supported: it does not say which columns keep their values.',
    BY_HAND,
  ],
  [
    /^RENAME TO /,
    "RENAME TO is not supported here: a table's name belongs to its catalog or folder.",
    'Rename the table there. For a column, use RENAME COLUMN a TO b.',
  ],
  [
    /^(SET LOCATION|(SET )?OWNER|(UN)?SET TAGS) /,
    "A table's location, owner and tags belong to its catalog, and are not supported here.",
    WITH_SPARK,
  ],
  [
    /^((ADD|DROP) (IF (NOT )?EXISTS )?PARTITION (?!FIELD )|PARTITION |RECOVER PARTITIONS )/,
    'Delta and Iceberg have no clauses for single partitions: a partition exists while it has rows.',
    'Delete or add the rows. For the layout of an Iceberg table, use ADD or DROP PARTITION FIELD.',
  ],
  [
    /^SET (SERDE|SERDEPROPERTIES|FILEFORMAT) /,
    'Delta and Iceberg tables have no SerDe or Hive file format.',
    'Leave the statement out, or use SET TBLPROPERTIES.',
  ],
  [
    /^(CREATE (OR REPLACE )?|REPLACE |DROP )(BRANCH|TAG) /,
    'Branches and tags are no part of the schema, and are not supported here.',
    "Change them in the table's history, or with Spark.",
  ],
  [/^DEFAULT COLLATION /, 'Lakewright does not set collations.', WITH_SPARK],
  [
    /^CLUSTER BY AUTO /,
    'CLUSTER BY AUTO is no part of the Delta protocol.',
    'Name the columns: CLUSTER BY (a, b).',
  ],
  [
    /^ADD (CONSTRAINT \S* )?(PRIMARY KEY|FOREIGN KEY|UNIQUE) /,
    'Delta and Iceberg have no primary, foreign or unique keys.',
    'Use a CHECK constraint on Delta, or SET IDENTIFIER FIELDS on Iceberg.',
  ],
  [/^ADD CHECK /, 'A constraint needs a name.', 'Write ADD CONSTRAINT name CHECK (condition).'],
];

function refuseOtherClauses(cursor: ClauseCursor): void {
  const start = Array.from({ length: 7 }, (_, ahead) => cursor.keyword(ahead)).join(' ');
  const [, message, hint] = OTHER_CLAUSES.find(([pattern]) => pattern.test(start)) ?? [];
  if (message) throw invalid(message, hint, cursor.position);
}

function property(cursor: ClauseCursor): SchemaEdit {
  const key = cursor.key();
  cursor.accept('=');
  if (['TRUE', 'FALSE'].includes(cursor.keyword()))
    return { op: 'set-property', key, value: cursor.next().text.toLowerCase() };
  const isNumber = cursor.peek().kind === 'number';
  const value = isNumber ? cursor.next().text : new TypeReader(cursor).text('a quoted value');
  return { op: 'set-property', key, value };
}

function constraint(cursor: ClauseCursor): SchemaEdit {
  const name = cursor.name();
  cursor.expect('CHECK');
  cursor.expect('(');
  const condition = cursor.expression('a condition', [')']);
  cursor.expect(')');
  if (cursor.keyword() === 'NOT')
    throw invalid('Delta enforces every constraint.', 'Leave NOT ENFORCED out.', cursor.position);
  while (['ENFORCED', 'RELY', 'NORELY'].includes(cursor.keyword())) cursor.next();
  return { op: 'add-constraint', name, condition };
}

function newPartitionField(cursor: ClauseCursor): SchemaEdit {
  const [field, name] = [cursor.transformed(), cursor.alias()];
  return { op: 'add-partition', ...field, ...(name !== undefined && { name }) };
}

function sortField(cursor: ClauseCursor): SortField {
  const field = cursor.transformed();
  const descending = !cursor.accept('ASC') && cursor.accept('DESC');
  if (!cursor.accept('NULLS')) return { ...field, descending, nullsFirst: !descending };
  const nullsFirst = cursor.accept('FIRST');
  if (!nullsFirst && !cursor.accept('LAST')) throw cursor.unexpected('FIRST or LAST');
  return { ...field, descending, nullsFirst };
}

/** As in Iceberg's extension of Spark, the clause replaces the sort order even if it names none. */
function writeOrder(cursor: ClauseCursor): SchemaEdit {
  const byPartition = () => cursor.accept('DISTRIBUTED', 'BY', 'PARTITION');
  const isFirst = byPartition();
  const isLocal = cursor.accept('LOCALLY', 'ORDERED', 'BY');
  const isOrdered = isLocal || cursor.accept('ORDERED', 'BY');
  const fields = isOrdered ? cursor.items(() => sortField(cursor)) : [];
  if (!isOrdered && !cursor.accept('UNORDERED') && !isFirst)
    throw cursor.unexpected(
      'ORDERED BY, LOCALLY ORDERED BY, UNORDERED or DISTRIBUTED BY PARTITION',
    );
  if (isFirst || byPartition()) return { op: 'order', fields, distribution: 'hash' };
  return { op: 'order', fields, distribution: isLocal ? null : isOrdered ? 'range' : 'none' };
}

function layoutClause(cursor: ClauseCursor): SchemaEdit[] | undefined {
  const columns = () => cursor.items(() => cursor.path());
  if (cursor.accept('ADD', 'PARTITION', 'FIELD')) return [newPartitionField(cursor)];
  if (cursor.accept('DROP', 'PARTITION', 'FIELD'))
    return [{ op: 'drop-partition', ...cursor.transformed() }];
  if (cursor.accept('REPLACE', 'PARTITION', 'FIELD')) {
    const drop: SchemaEdit = { op: 'drop-partition', ...cursor.transformed() };
    cursor.expect('WITH');
    return [drop, newPartitionField(cursor)];
  }
  if (cursor.accept('CLUSTER', 'BY'))
    return [{ op: 'cluster', columns: cursor.accept('NONE') ? [] : columns() }];
  if (cursor.accept('WRITE')) return [writeOrder(cursor)];
  if (cursor.accept('SET', 'IDENTIFIER', 'FIELDS'))
    return [{ op: 'set-identifiers', columns: columns() }];
  if (cursor.accept('DROP', 'IDENTIFIER', 'FIELDS'))
    return [{ op: 'drop-identifiers', columns: columns() }];
  return undefined;
}

function ruleClause(cursor: ClauseCursor): SchemaEdit[] | undefined {
  if (cursor.accept('SET', 'TBLPROPERTIES')) return cursor.items(() => property(cursor));
  if (cursor.accept('UNSET', 'TBLPROPERTIES')) {
    const ifExists = cursor.ifExists();
    return cursor.items(() => ({ op: 'unset-property', key: cursor.key(), ...ifExists }));
  }
  if (cursor.accept('ADD', 'CONSTRAINT')) return [constraint(cursor)];
  if (cursor.accept('DROP', 'CONSTRAINT')) {
    const edit: SchemaEdit = { op: 'drop-constraint', ...cursor.ifExists(), name: cursor.name() };
    // Nothing can depend on a CHECK constraint, so the two mean the same.
    if (!cursor.accept('RESTRICT')) cursor.accept('CASCADE');
    return [edit];
  }
  if (!cursor.accept('DROP', 'FEATURE')) return undefined;
  let feature = cursor.key();
  while (cursor.accept('-')) feature += `-${cursor.name()}`;
  const truncation = cursor.accept('TRUNCATE', 'HISTORY') && { truncateHistory: true };
  return [{ op: 'drop-feature', feature, ...truncation }];
}

/** Reads one of Spark's ALTER TABLE clauses, which may make several edits. */
export function parseClause(text: string): SchemaEdit[] {
  const cursor = new ClauseCursor(text.replace(/;\s*$/, ''));
  refuseOtherClauses(cursor);
  const edits = readColumnClause(cursor) ?? layoutClause(cursor) ?? ruleClause(cursor);
  if (!edits) throw cursor.unexpected('a clause of ALTER TABLE', CLAUSES);
  cursor.take(
    'end',
    'the end of the clause',
    'Check the spelling here, and give one clause at a time.',
  );
  return edits;
}

import { z } from 'zod';
import { quotedName, quotedPath, quotedText } from './spark-quoting';

export const MAX_EDITS = 1000;
const name = z.string().min(1);
/** A column's path after the earlier edits. Lists have `element`; maps have `key` and `value`. */
const column = z.array(z.string()).min(1);
/** Identities from the top down. They outlast renames, and are never reused. */
const ids = z.array(z.string());

/**
 * The state that the edit's author saw. It lets the edit be merged onto a newer schema: the edit
 * follows its column through a rename, and collides with another change to the same thing.
 */
const basis = z.strictObject({
  /** The column; for one that is added, its parent. */
  ids: ids.optional(),
  /** For an edit of several columns, each one's identities; null for one that the draft adds. */
  columns: z.array(ids.nullable()).optional(),
  /** The identity of the sibling that it goes after. */
  after: z.string().optional(),
  /** The value in the table that the edit replaces. */
  value: z.string().nullable().optional(),
  /** For a new column whose name is being changed, the name that later edits still have for it. */
  knownAs: z.string().optional(),
});
export type Basis = z.infer<typeof basis>;

const edit = <Op extends string, Shape extends z.ZodRawShape>(op: Op, shape: Shape) =>
  z.strictObject({ op: z.literal(op), ...shape, basis: basis.optional() });

/** A sibling's name; null for the first place. */
const after = z.string().nullable();
/** `identity`, `day`, `bucket[16]`… */
const partitionField = { column, transform: name };

const sortField = z.strictObject({
  ...partitionField,
  descending: z.boolean(),
  nullsFirst: z.boolean(),
});
export type SortField = z.infer<typeof sortField>;
const columns = z.array(column);

export const schemaEdit = z.discriminatedUnion('op', [
  edit('add', {
    column,
    /** In Spark SQL, like every type in an edit. It may be or hold `char(n)` and `varchar(n)`. */
    type: z.string(),
    nullable: z.boolean().optional(),
    comment: z.string().optional(),
    default: z.string().optional(),
    after: after.optional(),
    ifNotExists: z.boolean().optional(),
  }),
  /** With `ifEmpty`, it is refused if the column holds a value. */
  edit('drop', { column, ifExists: z.boolean().optional(), ifEmpty: z.boolean().optional() }),
  /** Brings a dropped column back. Its basis names the dropped column itself, as `id` can. */
  edit('restore', { column, id: name.optional(), as: z.string().optional() }),
  edit('rename', { column, to: z.string() }),
  edit('retype', { column, type: z.string() }),
  edit('nullability', { column, nullable: z.boolean() }),
  edit('comment', { column, comment: z.string() }),
  /** In Spark SQL. Null drops the default. */
  edit('default', { column, expression: z.string().nullable() }),
  edit('move', { column, after }),
  edit('set-property', { key: name, value: z.string() }),
  edit('unset-property', { key: name, ifExists: z.boolean().optional() }),
  edit('add-constraint', { name, condition: z.string() }),
  edit('drop-constraint', { name, ifExists: z.boolean().optional() }),
  edit('add-partition', { ...partitionField, name: name.optional() }),
  edit('drop-partition', partitionField),
  /** No columns ends the clustering. */
  edit('cluster', { columns }),
  /** A null `distribution` leaves the table's as it is. */
  edit('order', {
    fields: z.array(sortField),
    distribution: z.enum(['range', 'hash', 'none']).nullable(),
  }),
  edit('set-identifiers', { columns: columns.min(1) }),
  edit('drop-identifiers', { columns: columns.min(1) }),
  edit('drop-feature', { feature: name, truncateHistory: z.boolean().optional() }),
]);
export type SchemaEdit = z.infer<typeof schemaEdit>;
export type EditOf<Op extends SchemaEdit['op']> = Extract<SchemaEdit, { op: Op }>;

export const schemaEdits = z.array(schemaEdit).max(MAX_EDITS);

/** As in Spark SQL: `region`, `day(ordered_at)`, `bucket(16, id)`. */
export function describeTransform(transform: string, source: string): string {
  if (transform === 'identity') return source;
  const [, kind, width] = /^(\w+)\[(.*)\]$/.exec(transform) ?? [];
  return kind ? `${kind}(${width ?? ''}, ${source})` : `${transform}(${source})`;
}

/** The columns of an edit that names several. Undefined for any other edit. */
export function listedColumns(edit: SchemaEdit): string[][] | undefined {
  if (edit.op === 'order') return edit.fields.map((field) => field.column);
  return 'columns' in edit ? edit.columns : undefined;
}

/** The edit with each of its `listedColumns` replaced. */
export function mapListedColumns(
  edit: SchemaEdit,
  change: (column: string[], index: number) => string[],
): SchemaEdit {
  if (edit.op !== 'order')
    return 'columns' in edit ? { ...edit, columns: edit.columns.map(change) } : edit;
  const fields = edit.fields.map((field, at) => ({ ...field, column: change(field.column, at) }));
  return { ...edit, fields };
}

export const describeColumns = (paths: string[][]) => paths.map(quotedPath).join(', ');

/** As after ORDERED BY, without the words that Spark assumes. */
export function describeOrder(fields: SortField[]): string {
  const described = fields.map(({ column, transform, descending, nullsFirst }) => {
    const nulls = nullsFirst === descending ? ` NULLS ${nullsFirst ? 'FIRST' : 'LAST'}` : '';
    return `${describeTransform(transform, quotedPath(column))}${descending ? ' DESC' : ''}${nulls}`;
  });
  return described.join(', ');
}

function writeClause({ fields, distribution }: EditOf<'order'>): string {
  const start = distribution === 'hash' ? 'WRITE DISTRIBUTED BY PARTITION' : 'WRITE';
  if (fields.length === 0) return distribution === 'hash' ? start : 'WRITE UNORDERED';
  return `${start}${distribution === 'range' ? '' : ' LOCALLY'} ORDERED BY ${describeOrder(fields)}`;
}

function position(sibling: string | null | undefined): string {
  if (sibling === undefined) return '';
  return sibling === null ? ' FIRST' : ` AFTER ${quotedName(sibling)}`;
}

/** The edit as a clause of ALTER TABLE. */
export function clauseOf(edit: SchemaEdit): string {
  const path = 'column' in edit ? quotedPath(edit.column) : '';
  const ifExists = 'ifExists' in edit && edit.ifExists ? 'IF EXISTS ' : '';
  const alias = (text?: string) => (text === undefined ? '' : ` AS ${quotedName(text)}`);
  switch (edit.op) {
    case 'add': {
      const required = edit.nullable === false ? ' NOT NULL' : '';
      const comment = edit.comment ? ` COMMENT ${quotedText(edit.comment)}` : '';
      const value = edit.default === undefined ? '' : ` DEFAULT ${edit.default}`;
      const guard = edit.ifNotExists ? 'IF NOT EXISTS ' : '';
      return `ADD COLUMN ${guard}${path} ${edit.type}${required}${value}${comment}${position(edit.after)}`;
    }
    case 'drop':
      return `DROP COLUMN ${ifExists}${path}${edit.ifEmpty ? ' IF EMPTY' : ''}`;
    case 'restore': {
      const id = edit.id && ` ID ${/^\d+$/.test(edit.id) ? edit.id : quotedText(edit.id)}`;
      return `RESTORE COLUMN ${path}${id ?? ''}${alias(edit.as)}`;
    }
    case 'rename':
      return `RENAME COLUMN ${path} TO ${quotedName(edit.to)}`;
    case 'retype':
      return `ALTER COLUMN ${path} TYPE ${edit.type}`;
    case 'nullability':
      return `ALTER COLUMN ${path} ${edit.nullable ? 'DROP' : 'SET'} NOT NULL`;
    case 'comment':
      return `ALTER COLUMN ${path} COMMENT ${quotedText(edit.comment)}`;
    case 'default':
      return `ALTER COLUMN ${path} ${edit.expression === null ? 'DROP DEFAULT' : `SET DEFAULT ${edit.expression}`}`;
    case 'move':
      return `ALTER COLUMN ${path}${position(edit.after)}`;
    case 'set-property':
      return `SET TBLPROPERTIES (${quotedText(edit.key)} = ${quotedText(edit.value)})`;
    case 'unset-property':
      return `UNSET TBLPROPERTIES ${ifExists}(${quotedText(edit.key)})`;
    case 'add-constraint':
      return `ADD CONSTRAINT ${quotedName(edit.name)} CHECK (${edit.condition})`;
    case 'drop-constraint':
      return `DROP CONSTRAINT ${ifExists}${quotedName(edit.name)}`;
    case 'add-partition':
      return `ADD PARTITION FIELD ${describeTransform(edit.transform, path)}${alias(edit.name)}`;
    case 'drop-partition':
      return `DROP PARTITION FIELD ${describeTransform(edit.transform, path)}`;
    case 'cluster':
      return `CLUSTER BY ${edit.columns.length > 0 ? `(${describeColumns(edit.columns)})` : 'NONE'}`;
    case 'order':
      return writeClause(edit);
    case 'set-identifiers':
      return `SET IDENTIFIER FIELDS ${describeColumns(edit.columns)}`;
    case 'drop-identifiers':
      return `DROP IDENTIFIER FIELDS ${describeColumns(edit.columns)}`;
    case 'drop-feature':
      return `DROP FEATURE ${quotedName(edit.feature)}${edit.truncateHistory ? ' TRUNCATE HISTORY' : ''}`;
  }
}

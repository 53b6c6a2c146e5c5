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

export const schemaEdit = z.discriminatedUnion('op', [
  edit('add', {
    column,
    /** In Spark SQL, like every type in an edit. */
    type: z.string(),
    nullable: z.boolean().optional(),
    comment: z.string().optional(),
    after: after.optional(),
  }),
  /** With `ifEmpty`, it is refused if the column holds a value. */
  edit('drop', { column, ifExists: z.boolean().optional(), ifEmpty: z.boolean().optional() }),
  /** Brings a dropped column back. Its basis names the dropped column itself, as `id` can. */
  edit('restore', { column, id: name.optional(), as: z.string().optional() }),
  edit('rename', { column, to: z.string() }),
  edit('retype', { column, type: z.string() }),
  edit('nullability', { column, nullable: z.boolean() }),
  edit('comment', { column, comment: z.string() }),
  edit('move', { column, after }),
  edit('set-property', { key: name, value: z.string() }),
  edit('unset-property', { key: name, ifExists: z.boolean().optional() }),
  edit('add-constraint', { name, condition: z.string() }),
  edit('drop-constraint', { name, ifExists: z.boolean().optional() }),
  edit('add-partition', { ...partitionField, name: name.optional() }),
  edit('drop-partition', partitionField),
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
      return `ADD COLUMN ${path} ${edit.type}${required}${comment}${position(edit.after)}`;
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
  }
}

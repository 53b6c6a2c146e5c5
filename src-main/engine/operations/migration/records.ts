import { createHash } from 'node:crypto';
import { z } from 'zod';
import { notSupported, unsafe } from '../../../contract/errors';
import type { MigrationReview } from '../../../contract/migrations';
import { clauseOf, mapListedColumns, type SchemaEdit } from '../../../contract/schema-edits';
import { member } from '../../codecs/json';
import { typeSql } from '../../expression';
import { fieldTypeSql } from '../../expression/syntax/data-types';
import { tokenize } from '../../expression/syntax/tokens';
import { MIGRATION_RECORD_KEY } from '../../model/declaration';
import type { TableDesign } from '../../model/evolution';
import { allPaths, fieldsUnder, lastOf, namesOf, pathByNames } from '../../model/field-paths';
import { baseName, parentOf } from '../../storage/locations';
import { rulesOf } from '../schema/differences';

/**
 * A migration's commit records it in a table property. A schema cannot show that two names have
 * been swapped, Iceberg has no commit to annotate, and history expires. Tables keep these records,
 * so no digest below may change its meaning.
 */

const DIGEST_LENGTH = 12;

const recordShape = z.object({
  file: z.string(),
  /** A digest of each of the file's statements on this table. */
  statements: z.array(z.string()).min(1),
  /** Digests of what they touched, and of all columns, just after the commit. */
  result: z.string(),
  columns: z.string(),
});
export type MigrationRecord = z.infer<typeof recordShape>;

const digest = (value: unknown) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, DIGEST_LENGTH);

/** Without what Spark ignores: the case of a column that is referred to, and a condition's layout. */
function canonical(edit: SchemaEdit): SchemaEdit {
  const lower = (name: string) => name.toLowerCase();
  if (edit.op === 'add-constraint') {
    const tokens = tokenize(edit.condition).map(({ kind, text }) =>
      kind === 'string' ? JSON.stringify(text) : lower(text),
    );
    return { ...edit, name: lower(edit.name), condition: tokens.join(' ') };
  }
  if ('column' in edit) return { ...edit, column: edit.column.map(lower) };
  return mapListedColumns(edit, (column) => column.map(lower));
}

export const statementDigest = (edits: SchemaEdit[]) => digest(edits.map(canonical).map(clauseOf));

/** What a design has in the places that these edits name. */
export function resultDigest(design: TableDesign, edits: SchemaEdit[]): string {
  const { schema } = design;
  const { properties, constraints, ...layout } = rulesOf(design);
  const ops = new Set(edits.map(({ op }) => op));
  const column = (names: string[]) => {
    const path = pathByNames(schema, names);
    if (!path) return null;
    const field = lastOf(path);
    const siblings = fieldsUnder(schema, path.slice(0, -1));
    return [
      ...[field.name, field.identity, fieldTypeSql(field)],
      ops.has('default') && (field.default ?? null),
      ops.has('nullability') && field.nullable,
      ops.has('comment') && (field.comment ?? ''),
      ops.has('move') && siblings[siblings.indexOf(field) - 1]?.identity,
    ];
  };
  const stateAt = (edit: SchemaEdit): unknown => {
    switch (edit.op) {
      case 'set-property':
      case 'unset-property':
        return member(properties, edit.key);
      case 'add-constraint':
      case 'drop-constraint':
        return member(constraints, edit.name.toLowerCase());
      case 'add-partition':
      case 'drop-partition':
        return layout.partitioning.map(({ label }) => label);
      case 'cluster':
        return layout.clustering;
      case 'order':
        return layout.sortOrder;
      case 'set-identifiers':
      case 'drop-identifiers':
        return layout.identifiers;
      case 'drop-feature':
        return layout.features?.some(({ name }) =>
          name.toLowerCase().startsWith(edit.feature.toLowerCase()),
        );
      case 'rename':
        return [edit.column, edit.column.with(-1, edit.to)].map(column);
      case 'restore':
        return column(edit.as === undefined ? edit.column : edit.column.with(-1, edit.as));
      default:
        return column(edit.column);
    }
  };
  return digest(edits.map(stateAt));
}

export function columnsDigest({ schema }: TableDesign): string {
  return digest(
    allPaths(schema).map((path) => {
      const { identity, type, nullable } = lastOf(path);
      return [namesOf(path), path.length === 1 && [identity, typeSql(type)], nullable];
    }),
  );
}

function numbered({ properties }: TableDesign) {
  return Object.entries(properties)
    .map(([key, value]) => ({ key, value, number: Number(MIGRATION_RECORD_KEY.exec(key)?.[1]) }))
    .filter(({ number }) => !Number.isNaN(number))
    .sort((left, right) => left.number - right.number);
}

/** Oldest first. */
export function recordsOf(design: TableDesign): MigrationRecord[] {
  return numbered(design).map(({ key, value }) => {
    const { data } = recordShape.safeParse(parsed(value));
    if (data) return data;
    throw unsafe(
      `The property ${key} should say which migration was applied, and cannot be read.`,
      'Put its value back from the history, or unset it.',
    );
  });
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Prisma and Diesel give each migration a folder, and every file the same name. */
export function recordedName({ name, path }: MigrationReview['script']): string {
  const isShared = path !== null && /^(migration|up|down)\.sql$/i.test(name);
  return isShared ? `${baseName(parentOf(path))}/${name}` : name;
}

/** A record that was copied from another table would make a later run pass this one over. */
export function requireNoRecord(edits: SchemaEdit[]): void {
  for (const edit of edits) {
    if (edit.op === 'set-property' && MIGRATION_RECORD_KEY.test(edit.key))
      throw notSupported(`${edit.key} is where a migration is recorded.`, 'Leave that key out.');
  }
}

/** The edit that records a file's statements, given the design that they leave. */
export function recordEdit(
  file: string,
  statements: SchemaEdit[][],
  after: TableDesign,
): SchemaEdit {
  const record: MigrationRecord = {
    file,
    statements: statements.map(statementDigest),
    result: resultDigest(after, statements.flat()),
    columns: columnsDigest(after),
  };
  const number = String((numbered(after).at(-1)?.number ?? 0) + 1).padStart(4, '0');
  return {
    op: 'set-property',
    key: `lakewright.migration.${number}`,
    value: JSON.stringify(record),
  };
}

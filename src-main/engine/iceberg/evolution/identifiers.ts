import { unsafe } from '../../../contract/errors';
import { quotedPath } from '../../../contract/spark-quoting';
import type { StepEffect, TableDesign } from '../../model/evolution';
import { idsOf, isInCollection, keyOf, lastOf, namesOf, pathByIds } from '../../model/field-paths';
import { isPrimitive, pathName, typeName, type FieldPath } from '../../model/schema';
import type { SchemaJson } from '../metadata/shapes';
import type { TableMetadata } from '../metadata/table-metadata';

/** Identifier fields are a set. A design keeps them in the order of their ids. */
const inOrder = (paths: FieldPath[]) =>
  paths.map(idsOf).sort((one, other) => Number(one.at(-1)) - Number(other.at(-1)));

export function identifiersOf(metadata: TableMetadata): string[][] {
  const ids = metadata.currentSchema['identifier-field-ids'] ?? [];
  return inOrder(ids.map((id) => metadata.column(id) ?? []).filter((path) => path.length > 0));
}

/** Java cannot load a table whose identifier fields break these rules. */
function requireIdentifying(path: FieldPath): void {
  const { type } = lastOf(path);
  if (
    isInCollection(path) ||
    !isPrimitive(type) ||
    type.kind === 'float' ||
    type.kind === 'double'
  ) {
    throw unsafe(
      `${pathName(path)} cannot be an identifier field, since it is ${isInCollection(path) ? 'inside a list or map' : typeName(type)}.`,
      'Choose a primitive column other than a float or double, outside lists and maps.',
    );
  }
  const optional = path.slice(0, path.findIndex(({ nullable }) => nullable) + 1);
  if (optional.length === 0) return;
  throw unsafe(
    `An identifier field is never null, and ${pathName(optional)} is nullable.`,
    `Use ALTER COLUMN ${quotedPath(namesOf(optional))} SET NOT NULL first. It can be in the same commit.`,
  );
}

export function identified(design: TableDesign, paths: FieldPath[]): StepEffect {
  paths.forEach(requireIdentifying);
  const old = (design.identifiers ?? []).map((ids) => pathByIds(design.schema, ids) ?? []);
  const gone = old.filter((path) => !paths.map(keyOf).includes(keyOf(path)));
  return {
    design: { ...design, identifiers: inOrder(paths) },
    // Spark refuses to drop a column that is no identifier field.
    ...(gone.length + paths.length === old.length && {
      sparkEdit: { op: 'drop-identifiers', columns: gone.map(namesOf) },
    }),
  };
}

/** In the order of a schema that has the same ones, so that an equal schema is found to be equal. */
export function identifierIds(
  metadata: TableMetadata,
  { identifiers }: TableDesign,
): SchemaJson['identifier-field-ids'] {
  const ids = (identifiers ?? []).map((path) => Number(path.at(-1)));
  const twin = [metadata.currentSchema, ...metadata.schemas.values()].find((schema) => {
    const known = schema['identifier-field-ids'] ?? [];
    return known.length === ids.length && ids.every((id) => known.includes(id));
  });
  return twin ? twin['identifier-field-ids'] : ids;
}

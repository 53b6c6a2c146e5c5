import { LakewrightError } from '../../../contract/errors';
import { isNumeric } from '../../expression/numeric-types';
import type { Evolution } from '../../model/evolution';
import { mapFields } from '../../model/field-paths';
import {
  childrenOf,
  findByName,
  isInteger,
  isPrimitive,
  mapChildren,
  type DataType,
  type Field,
  type Schema,
} from '../../model/schema';

/** A schema from outside shares no ids with the table, so its fields match by name. */

/** How exactly a source gives types: Spark SQL cannot write them all, and JSON rows only hint. */
export type Precision = 'exact' | 'sql' | 'inferred';

/** Among siblings, the missing field that each new one is a new name for. */
export type RenameMatcher = (
  parents: string[],
  missing: Field[],
  added: Field[],
) => Map<Field, Field>;

/** Whether JSON would hold a value of the table's type as it holds one of the inferred type. */
function looksAlikeInJson(inferred: DataType, own: DataType): boolean {
  const isText = (type: DataType) =>
    isPrimitive(type) && !isNumeric(type) && type.kind !== 'boolean';
  if (inferred.kind === 'void' || own.kind === 'variant') return true;
  // An object with no keys, or very many, is taken for a map.
  if (inferred.kind === 'map') return own.kind === 'map' || own.kind === 'struct';
  if (inferred.kind === 'struct') return own.kind === 'map';
  if (inferred.kind === 'list') return own.kind === 'map' && own.key.type.kind !== 'string';
  if (isNumeric(inferred)) return isInteger(own) ? isInteger(inferred) : isNumeric(own);
  if (own.kind === 'date') return inferred.kind === 'date';
  // Nanoseconds are taken for text.
  if (own.kind === 'timestamp' && own.unit !== 'nanos')
    return inferred.kind === 'date' || inferred.kind === 'timestamp';
  return isText(inferred) && isText(own);
}

/** As the table's format would keep the column: Iceberg has `smallint` as `int`. */
function asStored(evolution: Evolution, column: Field): Field {
  return mapFields(column, (field) => {
    try {
      return isPrimitive(field.type) ? { ...field, type: evolution.storedType(field.type) } : field;
    } catch (error) {
      if (error instanceof LakewrightError) return field;
      throw error;
    }
  });
}

/** The types that Spark lacks, and those that it shows in their place. */
const SHOWN_AS: Partial<Record<DataType['kind'], DataType['kind']>> = {
  uuid: 'string',
  fixed: 'binary',
};

/** Gives each foreign field the identity of the table's field of the same name. */
export function alignByName(
  evolution: Evolution,
  schema: Schema,
  precision: Precision,
  renames?: RenameMatcher,
): Schema {
  const align = (own: Field[], foreign: Field[], parents: string[], isNamed: boolean): Field[] => {
    const matches = new Map<Field, Field>();
    const missing = new Set(own);
    for (const field of foreign) {
      const match = findByName(own, field.name);
      if (match && missing.delete(match)) matches.set(field, match);
    }
    const added = foreign.filter((field) => !matches.has(field));
    const renamed = isNamed ? renames?.(parents, [...missing], added) : undefined;
    return foreign.map((field) => {
      const match = matches.get(field) ?? renamed?.get(field);
      if (!match) return { ...field, identity: `\0${field.name}` };
      if (precision === 'inferred' && looksAlikeInJson(field.type, match.type))
        return { ...match, name: field.name };
      const isStruct = field.type.kind === 'struct' && match.type.kind === 'struct';
      const path = [...parents, match.name];
      const children = align(childrenOf(match.type), childrenOf(field.type), path, isStruct);
      const type = mapChildren(field.type, (child) => children.shift() ?? child);
      const aligned = { ...field, identity: match.identity, type };
      if (precision !== 'sql') return aligned;
      // SQL has no way to say that a list's elements or a map's values are never null.
      return {
        ...aligned,
        ...(!isNamed && { nullable: match.nullable, comment: match.comment }),
        ...(SHOWN_AS[match.type.kind] === type.kind && { type: match.type }),
      };
    });
  };
  const stored = schema.map((column) => asStored(evolution, column));
  return align(evolution.design.schema, stored, [], true);
}

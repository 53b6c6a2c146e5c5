import type { TableDesign } from '../../model/evolution';
import { childrenOf, isPrimitive, typeName, type Field } from '../../model/schema';
import { nextSchemaId } from '../changes/restored-schema';
import { jsonFields, nameOfType, nestedJson, parseTypeName } from '../metadata/schemas';
import type { FieldJson, SchemaJson, TypeJson } from '../metadata/shapes';
import type { TableMetadata } from '../metadata/table-metadata';
import { toJson } from '../values';
import { defaultJson, defaultSql } from './defaults';
import { identifierIds } from './identifiers';

/** Writes a schema over its original fields, so that unknown members survive. */
export function schemaJson(metadata: TableMetadata, design: TableDesign): SchemaJson {
  const schemas = [...metadata.schemas.values(), metadata.currentSchema];
  const known = new Map(schemas.flatMap(jsonFields).map((field) => [field.id, field]));

  function typeJson({ type, id = 0 }: Field): TypeJson {
    if (type.kind === 'struct' || type.kind === 'list' || type.kind === 'map')
      return nestedJson(type.kind, childrenOf(type).map(fieldJson));
    const old = known.get(id)?.type;
    const isSame = typeof old === 'string' && typeName(parseTypeName(old)) === typeName(type);
    return isSame ? old : (nameOfType(type) ?? typeName(type));
  }

  function fieldJson(field: Field): FieldJson {
    const { id = 0, name, nullable, comment } = field;
    const json: FieldJson = {
      ...known.get(id),
      id,
      name,
      required: !nullable,
      type: typeJson(field),
    };
    if (comment === undefined) delete json.doc;
    else json.doc = comment;
    const old = known.get(id);
    if (field.default !== defaultSql(field, old?.['write-default'])) {
      const value = defaultJson(field);
      if (value === undefined) delete json['write-default'];
      else json['write-default'] = value;
    }
    // As a double, a float's digits would be another number.
    const isRestated = !old || (old.type === 'float' && json.type === 'double');
    if (isRestated && field.missingValue !== undefined && isPrimitive(field.type))
      json['initial-default'] = toJson(field.type, field.missingValue);
    return json;
  }

  const { 'identifier-field-ids': replaced, ...current } = metadata.currentSchema;
  const identifiers = identifierIds(metadata, design);
  return {
    ...current,
    ...(identifiers !== undefined && { 'identifier-field-ids': identifiers }),
    'schema-id': nextSchemaId(metadata),
    fields: design.schema.map(fieldJson),
  };
}

import { childrenOf, typeName, type Field, type Schema } from '../../model/schema';
import { nextSchemaId } from '../changes/restored-schema';
import { jsonFields, nameOfType, nestedJson, parseTypeName } from '../metadata/schemas';
import type { FieldJson, SchemaJson, TypeJson } from '../metadata/shapes';
import type { TableMetadata } from '../metadata/table-metadata';

/** Writes a schema over its original fields, so that defaults and unknown members survive. */
export function schemaJson(metadata: TableMetadata, schema: Schema): SchemaJson {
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
    return json;
  }

  return {
    ...metadata.currentSchema,
    'schema-id': nextSchemaId(metadata),
    fields: schema.map(fieldJson),
  };
}

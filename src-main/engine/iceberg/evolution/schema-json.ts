import { childrenOf, typeName, type Field, type Schema } from '../../model/schema';
import { nextSchemaId } from '../changes/restored-schema';
import { jsonFields, nameOfType, parseTypeName } from '../metadata/schemas';
import type { FieldJson, SchemaJson, TypeJson } from '../metadata/shapes';
import type { TableMetadata } from '../metadata/table-metadata';

/** Writes a schema over the fields that it came from, so that defaults and unknown members survive. */
export function schemaJson(metadata: TableMetadata, schema: Schema): SchemaJson {
  const schemas = [...metadata.schemas.values(), metadata.currentSchema];
  const known = new Map(schemas.flatMap(jsonFields).map((field) => [field.id, field]));

  function typeJson({ type, id = 0 }: Field): TypeJson {
    const children = childrenOf(type).map(fieldJson);
    const [first, second] = children as [FieldJson, FieldJson];
    switch (type.kind) {
      case 'struct':
        return { type: 'struct', fields: children };
      case 'list':
        return {
          type: 'list',
          'element-id': first.id,
          'element-required': first.required,
          element: first.type,
        };
      case 'map':
        return {
          type: 'map',
          'key-id': first.id,
          key: first.type,
          'value-id': second.id,
          'value-required': second.required,
          value: second.type,
        };
      default: {
        const old = known.get(id)?.type;
        const isSame = typeof old === 'string' && typeName(parseTypeName(old)) === typeName(type);
        return isSame ? old : (nameOfType(type) ?? typeName(type));
      }
    }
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

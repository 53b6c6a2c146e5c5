import { isDeepStrictEqual } from 'node:util';
import { type LakewrightError, unsafe } from '../../../contract/errors';
import { type Risk, warning } from '../../../contract/plans';
import { isWidening } from '../../model/widening';
import { highest } from '../catalogs/metadata/fields';
import { sourceIds } from '../metadata/partition-spec';
import { jsonChildren, jsonFields, nestedJson, parseTypeName } from '../metadata/schemas';
import type { FieldJson, SchemaJson, StructJson, TypeJson } from '../metadata/shapes';
import type { TableMetadata } from '../metadata/table-metadata';

function clash(name: string): LakewrightError {
  return unsafe(
    `Cannot bring back the column ${name}: the partitioning or sort order now uses that name for something else.`,
    'Rename the newer column or partition field first, or restore without the schema.',
  );
}

/**
 * An earlier schema, except for two things that cannot be restored. A widened type stays wide,
 * because later snapshots and other branches hold wide values. A column that a partition spec or
 * the sort order uses stays, because Java cannot load a table without it.
 */
class Restoration {
  readonly risks: Risk[] = [];
  readonly #pinned: Set<number | undefined>;
  readonly #current: Map<number, FieldJson>;
  /** Each field as the newest schema that has it. */
  readonly #newest: Map<number, FieldJson>;

  constructor(metadata: TableMetadata) {
    const byId = (schemas: SchemaJson[]) =>
      new Map(schemas.flatMap(jsonFields).map((field) => [field.id, field]));
    this.#pinned = new Set([
      ...metadata.specFields.map((field) => field.sourceId),
      ...metadata.sortOrder.flatMap(sourceIds),
    ]);
    this.#current = byId([metadata.currentSchema]);
    this.#newest = byId([...metadata.schemas.values(), metadata.currentSchema]);
  }

  struct(old: StructJson, current: TypeJson | undefined): StructJson {
    const fields = old.fields.map((field) => this.#field(field));
    for (const field of jsonChildren(current ?? '')) {
      const isPinned = [field, ...jsonFields(field.type)].some(({ id }) => this.#pinned.has(id));
      if (!isPinned || fields.some(({ id }) => id === field.id)) continue;
      if (fields.some(({ name }) => name === field.name)) throw clash(field.name);
      this.#warn(`The column ${field.name} stays, since the partitioning or sort order uses it.`);
      fields.push({ ...field, required: false });
    }
    return { type: 'struct', fields };
  }

  #field(field: FieldJson): FieldJson {
    const type = this.#type(field.type, field);
    // Defaults are written in the form of their type.
    const isWidened = typeof type === 'string' && type !== field.type;
    const newest = isWidened ? this.#newest.get(field.id) : undefined;
    return newest ? { ...newest, name: field.name, required: field.required } : { ...field, type };
  }

  #type(type: TypeJson, { id, name }: Pick<FieldJson, 'id' | 'name'>): TypeJson {
    if (typeof type === 'string') {
      const newest = this.#newest.get(id)?.type ?? type;
      if (typeof newest === 'string' && isWidening(parseTypeName(newest), parseTypeName(type))) {
        return type;
      }
      this.#warn(`The column ${name} keeps its wider type, since Iceberg cannot narrow one.`);
      return newest;
    }
    if (type.type === 'struct') return this.struct(type, this.#current.get(id)?.type);
    const children = jsonChildren(type).map((child) => ({
      ...child,
      type: this.#type(child.type, { id: child.id, name }),
    }));
    return nestedJson(type.type, children);
  }

  #warn(message: string): void {
    this.risks.push(warning('schema-partly-restored', message));
  }
}

/** Java refuses a spec in which a field has the name of a column other than its source. */
function checkPartitionNames(metadata: TableMetadata, { fields }: StructJson): void {
  for (const { name, sourceId } of metadata.defaultSpec.fields) {
    if (fields.some((field) => field.name === name && field.id !== sourceId)) throw clash(name);
  }
}

export function isSameSchema(left: SchemaJson, right: SchemaJson): boolean {
  const identifiers = (schema: SchemaJson) => schema['identifier-field-ids'] ?? [];
  return isDeepStrictEqual([left.fields, identifiers(left)], [right.fields, identifiers(right)]);
}

export function nextSchemaId({ schemas }: TableMetadata): number {
  return highest([...schemas.keys()], -1) + 1;
}

/** `isNew` where the table has no schema just like it. */
export function restoredSchema(
  metadata: TableMetadata,
  old: SchemaJson,
): { schema: SchemaJson; isNew: boolean; risks: Risk[] } {
  const restoration = new Restoration(metadata);
  const wanted = { ...old, ...restoration.struct(old, metadata.currentSchema) };
  checkPartitionNames(metadata, wanted);
  const known = [metadata.currentSchema, old, ...metadata.schemas.values()];
  const existing = known.find((schema) => isSameSchema(schema, wanted));
  return {
    schema: existing ?? { ...wanted, 'schema-id': nextSchemaId(metadata) },
    isNew: !existing,
    risks: restoration.risks,
  };
}

import { warning } from '../../../contract/plans';
import type { Json, JsonObject } from '../../codecs/json';
import { highest, numberAt } from '../catalogs/metadata/fields';
import { currentSchemaId, fieldIds, schemasOf } from '../catalogs/metadata/state';
import { jsonChildren, nestedJson, parseTypeName } from '../metadata/schemas';
import {
  uncheckedSchemaShape,
  type FieldJson,
  type SchemaJson,
  type TypeJson,
} from '../metadata/shapes';
import {
  cannotOpen,
  effect,
  inferred,
  JAVA,
  lossless,
  OTHERS,
  repeated,
  type MetadataInvariant,
} from './invariant';

/** Engines build every schema when they load a table, so an old one counts like the current one. */

/** A field, and the fields that it lies in, outermost first. */
export interface PlacedField {
  field: FieldJson;
  parents: FieldJson[];
  name: string;
}

export interface ReadSchema {
  id: number;
  raw: JsonObject;
  schema: SchemaJson;
  fields: PlacedField[];
}

function placed(type: TypeJson, parents: FieldJson[] = []): PlacedField[] {
  return jsonChildren(type).flatMap((field) => [
    { field, parents, name: [...parents, field].map(({ name }) => name).join('.') },
    ...placed(field.type, [...parents, field]),
  ]);
}

/** A commit keeps the objects of its base's schemas, so each is read once. */
const read = new WeakMap<JsonObject, ReadSchema[]>();

/** The schemas that have the right shape. */
export function readSchemas(json: JsonObject): ReadSchema[] {
  return schemasOf(json).flatMap((raw) => {
    const known = read.get(raw);
    if (known) return known;
    const schema = uncheckedSchemaShape.safeParse(raw).data;
    const found = schema ? [{ id: schema['schema-id'], raw, schema, fields: placed(schema) }] : [];
    read.set(raw, found);
    return found;
  });
}

export function currentSchemaIn(json: JsonObject): ReadSchema | undefined {
  return readSchemas(json).find(({ id }) => id === currentSchemaId(json));
}

/** The metadata with these schemas. Version 1 repeats the current one under `schema`. */
export function withSchemas(json: JsonObject, schemas: JsonObject[]): JsonObject {
  const id = currentSchemaId(json);
  const schema = schemas.find((one) => (numberAt(one, 'schema-id') ?? 0) === id);
  return { ...json, schemas, 'current-schema-id': id, ...('schema' in json && { schema }) };
}

export const asJson = (value: TypeJson | FieldJson[]) => value as unknown as Json;

function renumbered(type: TypeJson, ids: Map<string, number>, parent = ''): TypeJson {
  if (typeof type === 'string') return type;
  const children = jsonChildren(type).map((field) => {
    const name = parent + field.name;
    return {
      ...field,
      id: ids.get(name) ?? field.id,
      type: renumbered(field.type, ids, `${name}.`),
    };
  });
  return nestedJson(type.type, children);
}

const sharedIds = ({ fields }: ReadSchema) => repeated(fields.map(({ field }) => field.id));

/** An id stays with the field that had it first. Null if no earlier schema says which that is. */
function withDistinctIds(json: JsonObject): JsonObject | null {
  let lastId = highest(schemasOf(json).flatMap(fieldIds), numberAt(json, 'last-column-id') ?? 0);
  let before = new Map<string, number>();
  const mended = new Map<number, JsonObject>();
  for (const one of readSchemas(json)) {
    const ids = new Map(one.fields.map(({ name, field }) => [name, field.id]));
    for (const id of sharedIds(one)) {
      const sharers = one.fields.filter(({ field }) => field.id === id).map(({ name }) => name);
      if (!sharers.some((name) => before.has(name))) return null;
      for (const name of sharers) ids.set(name, before.get(name) ?? ++lastId);
      const { fields } = renumbered(one.schema, ids) as SchemaJson;
      mended.set(one.id, { ...one.raw, fields: asJson(fields) });
    }
    before = ids;
  }
  const schemas = schemasOf(json).map((raw) => mended.get(numberAt(raw, 'schema-id') ?? 0) ?? raw);
  const result = { ...withSchemas(json, schemas), 'last-column-id': lastId };
  return readSchemas(result).some((one) => sharedIds(one).length > 0) ? null : result;
}

const distinctFieldIds: MetadataInvariant = {
  code: 'schema-invalid',
  source: 'Iceberg spec, Schemas and Data Types: a field id is unique in its schema',
  affects: cannotOpen(JAVA),
  check(json) {
    const evidence = readSchemas(json).flatMap((one) =>
      sharedIds(one).map((id) => {
        const names = one.fields.filter(({ field }) => field.id === id).map(({ name }) => name);
        return `In schema ${one.id}, ${names.join(' and ')} have the id ${id}.`;
      }),
    );
    if (evidence.length === 0) return null;
    const mended = withDistinctIds(json);
    const doubt = warning(
      'column-renumbered',
      'Values that were written to the newer field under the shared id read as null afterwards. They stay in the data files.',
    );
    return {
      title: 'Two fields have one id',
      evidence,
      ...(mended && {
        repair: inferred(
          'Leave the id to the field that had it first, and renumber the other.',
          mended,
          doubt,
        ),
      }),
    };
  },
};

const distinctNames: MetadataInvariant = {
  code: 'schema-invalid',
  source: "Java's IndexByName: a full name is unique in its schema",
  affects: cannotOpen(JAVA),
  check(json) {
    const evidence = readSchemas(json).flatMap(({ id, fields }) =>
      repeated(fields.map(({ name }) => name)).map(
        (name) => `Schema ${id} has two fields called ${name}.`,
      ),
    );
    return evidence.length > 0 ? { title: 'Two fields have one name', evidence } : null;
  },
};

function withNames(type: TypeJson, nameOf: (id: number) => string): TypeJson {
  if (typeof type === 'string') return type;
  const children = jsonChildren(type).map((field) => ({
    ...field,
    name: field.name || nameOf(field.id),
    type: withNames(field.type, nameOf),
  }));
  return nestedJson(type.type, children);
}

const namedFields: MetadataInvariant = {
  code: 'schema-invalid',
  source: "Java's Schema.findField: a column's name is not empty",
  affects: effect(['PyIceberg', ...JAVA], 'Can fail on a query that uses the column.'),
  check(json) {
    const current = currentSchemaIn(json);
    const unnamed = current?.fields.filter(({ field }) => field.name === '') ?? [];
    if (!current || unnamed.length === 0) return null;
    const taken = new Set(current.fields.map(({ field }) => field.name));
    const earlier = readSchemas(json).flatMap(({ fields }) => fields.map(({ field }) => field));
    const nameOf = (id: number) =>
      earlier.findLast((field) => field.id === id && !taken.has(field.name))?.name ?? `field_${id}`;
    const { fields } = withNames(current.schema, nameOf) as SchemaJson;
    const schemas = schemasOf(json).map((raw) =>
      raw === current.raw ? { ...raw, fields: asJson(fields) } : raw,
    );
    return {
      title: 'A field has no name',
      evidence: unnamed.map(({ field }) => `In schema ${current.id}, it is field ${field.id}.`),
      repair: lossless(
        `Name it ${unnamed.map(({ field }) => nameOf(field.id)).join(', ')}.`,
        withSchemas(json, schemas),
      ),
    };
  },
};

const knownTypes: MetadataInvariant = {
  code: 'schema-invalid',
  source: 'Iceberg spec, Primitive Types',
  affects: cannotOpen(OTHERS),
  check(json) {
    // Other engines take decimals and spatial types that Lakewright cannot read.
    const isKnown = (type: string) =>
      parseTypeName(type).kind !== 'unsupported' ||
      /^(geo(metry|graphy)\s*(\(.*\))?|decimal\(\s*(3[0-8]|[12]?\d)\s*,\s*\d+\s*\))$/i.test(type);
    const evidence = readSchemas(json).flatMap(({ id, fields }) =>
      fields.flatMap(({ name, field: { type } }) =>
        typeof type === 'string' && !isKnown(type)
          ? `In schema ${id}, ${name} has the type "${type}".`
          : [],
      ),
    );
    return evidence.length > 0
      ? { title: 'A field has a type that Iceberg lacks', evidence }
      : null;
  },
};

export function liesInStructs({ parents }: PlacedField): boolean {
  return parents.every(({ type }) => typeof type !== 'string' && type.type === 'struct');
}

function unfitIdentifiers({ schema, fields }: ReadSchema): number[] {
  const identifies = (one: PlacedField) =>
    typeof one.field.type === 'string' &&
    !/^(float|double)$/i.test(one.field.type) &&
    liesInStructs(one) &&
    [...one.parents, one.field].every(({ required }) => required);
  return (schema['identifier-field-ids'] ?? []).filter(
    (id) => !fields.some((one) => one.field.id === id && identifies(one)),
  );
}

const identifierFields: MetadataInvariant = {
  code: 'schema-invalid',
  source: 'Iceberg spec, Identifier Field IDs',
  affects: cannotOpen(OTHERS),
  check(json) {
    const faulty = readSchemas(json).filter((one) => unfitIdentifiers(one).length > 0);
    if (faulty.length === 0) return null;
    const ids = new Set(faulty.map(({ id }) => id));
    const schemas = schemasOf(json).map((raw) =>
      ids.has(numberAt(raw, 'schema-id') ?? 0) ? { ...raw, 'identifier-field-ids': [] } : raw,
    );
    return {
      title: 'An identifier field cannot identify rows',
      evidence: faulty.map(
        (one) =>
          `In schema ${one.id}, field ${unfitIdentifiers(one).join(', ')} is absent, optional, floating or nested in a collection.`,
      ),
      repair: inferred(
        'Leave the schema without identifier fields.',
        withSchemas(json, schemas),
        warning(
          'identifiers-dropped',
          'Set the identifier fields again before a job upserts by them.',
        ),
      ),
    };
  },
};

export const SCHEMA_INVARIANTS = [
  namedFields,
  distinctNames,
  distinctFieldIds,
  knownTypes,
  identifierFields,
];

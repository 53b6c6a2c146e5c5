import { z } from 'zod';
import { dictionary } from '../../../contract/dictionary';
import { isJsonObject, jsonInteger, jsonText, type Json, type JsonObject } from '../../codecs/json';

/** The JSON of table metadata, as far as Lakewright reads it. */

/** Kept as its digits: most snapshot ids do not fit a double. */
const snapshotId = z.unknown().transform((value, context) => {
  const id = jsonInteger(value as Json);
  if (id === undefined) context.addIssue({ code: 'custom', message: 'expected an integer' });
  return String(id);
});

const long = snapshotId.transform(BigInt);
const anyJson = z.custom<Json>();
const strings = z
  .custom<JsonObject>((value) => isJsonObject(value as Json), 'expected an object')
  .transform((members): Record<string, string> =>
    // Every snapshot has a summary, and nearly all are text already.
    Object.values(members).every((value) => typeof value === 'string')
      ? (members as Record<string, string>)
      : Object.fromEntries(
          Object.entries(members).map(([key, value = null]) => [key, jsonText(value)]),
        ),
  );

export interface FieldJson {
  id: number;
  name: string;
  required: boolean;
  type: TypeJson;
  doc?: string | null;
  'initial-default'?: Json;
  'write-default'?: Json;
}

export interface StructJson {
  type: 'struct';
  fields: FieldJson[];
}

export type TypeJson =
  | string
  | StructJson
  | { type: 'list'; 'element-id': number; 'element-required': boolean; element: TypeJson }
  | {
      type: 'map';
      'key-id': number;
      key: TypeJson;
      'value-id': number;
      'value-required': boolean;
      value: TypeJson;
    };

/** Loose, because a restore may write an old field out again. */
const field: z.ZodType<FieldJson> = z.looseObject({
  id: z.int(),
  name: z.string(),
  required: z.boolean(),
  type: z.lazy(() => type),
  doc: z.string().nullish(),
  'initial-default': anyJson.optional(),
  'write-default': anyJson.optional(),
});

const struct = z.object({ type: z.literal('struct'), fields: z.array(field) });

const type: z.ZodType<TypeJson> = z.lazy(() =>
  z.union([
    z.string(),
    struct,
    z.object({
      type: z.literal('list'),
      'element-id': z.int(),
      'element-required': z.boolean(),
      element: type,
    }),
    z.object({
      type: z.literal('map'),
      'key-id': z.int(),
      key: type,
      'value-id': z.int(),
      'value-required': z.boolean(),
      value: type,
    }),
  ]),
);

/** Fields may share an id. */
export const uncheckedSchemaShape = struct.extend({
  'schema-id': z.int().default(0),
  'identifier-field-ids': z.array(z.int()).nullish(),
});

function hasDistinctIds(json: TypeJson): boolean {
  if (typeof json === 'string') return true;
  if (json.type === 'list') return hasDistinctIds(json.element);
  if (json.type === 'map') return [json.key, json.value].every(hasDistinctIds);
  const { fields } = json;
  const ids = new Set(fields.map(({ id }) => id));
  return ids.size === fields.length && fields.every((one) => hasDistinctIds(one.type));
}

const schema = uncheckedSchemaShape.refine(hasDistinctIds, {
  path: ['fields'],
  error: 'two have the same id',
});
export { schema as schemaShape };
export type SchemaJson = z.infer<typeof schema>;

const transformed = z.object({
  'source-id': z.int().nullish(),
  'source-ids': z.array(z.int()).nullish(),
  transform: z.string(),
});
export type TransformedJson = z.infer<typeof transformed>;

const partitionField = transformed.extend({ name: z.string(), 'field-id': z.int().nullish() });
export type PartitionFieldJson = z.infer<typeof partitionField>;

const sortField = transformed.extend({ direction: z.string(), 'null-order': z.string() });
export type SortFieldJson = z.infer<typeof sortField>;

const snapshot = z.object({
  'snapshot-id': snapshotId,
  'parent-snapshot-id': snapshotId.nullish(),
  'sequence-number': z.int().nullish(),
  'timestamp-ms': z.int(),
  'manifest-list': z.string().nullish(),
  manifests: z.array(z.string()).nullish(),
  summary: strings.nullish(),
  'schema-id': z.int().nullish(),
  'key-id': z.string().nullish(),
});
export type SnapshotJson = z.infer<typeof snapshot>;

const ref = z.object({
  'snapshot-id': snapshotId,
  type: z.enum(['branch', 'tag']),
  'max-ref-age-ms': long.nullish(),
  'max-snapshot-age-ms': long.nullish(),
  'min-snapshots-to-keep': z.int().nullish(),
});
export type RefJson = z.infer<typeof ref>;

export const metadataShape = z.object({
  'format-version': z.int().min(1),
  'table-uuid': z.string().nullish(),
  location: z.string(),
  'last-sequence-number': z.int().nullish(),
  'last-updated-ms': z.int(),
  schema: schema.nullish(),
  schemas: z.array(schema).nullish(),
  'current-schema-id': z.int().nullish(),
  'partition-spec': z.array(partitionField).nullish(),
  'partition-specs': z
    .array(z.object({ 'spec-id': z.int(), fields: z.array(partitionField) }))
    .nullish(),
  'default-spec-id': z.int().nullish(),
  'sort-orders': z.array(z.object({ 'order-id': z.int(), fields: z.array(sortField) })).nullish(),
  'default-sort-order-id': z.int().nullish(),
  properties: strings.nullish(),
  'current-snapshot-id': snapshotId.nullish(),
  snapshots: z.array(snapshot).nullish(),
  refs: dictionary(ref).nullish(),
  'snapshot-log': z
    .array(z.object({ 'snapshot-id': snapshotId, 'timestamp-ms': z.int() }))
    .nullish(),
  'metadata-log': z
    .array(z.object({ 'metadata-file': z.string(), 'timestamp-ms': z.int() }))
    .nullish(),
});
export type MetadataJson = z.infer<typeof metadataShape>;

export interface MappedField {
  'field-id'?: number | null;
  names: string[];
  fields?: MappedField[] | null;
}

export const nameMappingShape: z.ZodType<MappedField[]> = z.lazy(() =>
  z.array(
    z.object({
      'field-id': z.int().nullish(),
      names: z.array(z.string()).default([]),
      fields: nameMappingShape.nullish(),
    }),
  ),
);

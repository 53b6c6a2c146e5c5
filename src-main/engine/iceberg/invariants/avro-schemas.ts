import { LRUCache } from 'lru-cache';
import { parseSchema, type AvroDefinition, type AvroField, type AvroSchema } from '../avro/schema';
import type { ManifestFile } from '../manifests/layout';
import { entrySchema, listSchema } from '../manifests/schemas';
import { effect, lossless, OTHERS, type Invariant } from './invariant';

/** Lakewright reads whatever it can decode. Other engines hold Avro files to the spec's schemas. */

/** The ids of fields that version 1 lacks or leaves optional, and readers do without. */
const DISPENSABLE = new Set([134, 503, 504, 505, 506, 512, 513, 514, 515, 516, 517]);
const PARTITION_FIELD = 102;

function definitionOf(schema: AvroSchema = 'null'): AvroDefinition {
  if (Array.isArray(schema)) return definitionOf(schema.find((branch) => branch !== 'null'));
  return typeof schema === 'string' ? { type: schema } : schema;
}

function fieldFaults(field: AvroField, expected: AvroField | undefined): string[] {
  const { name, type } = field;
  if (field['field-id'] === undefined) return [`${name} has no field id.`];
  if (Array.isArray(type) && (type[0] !== 'null' || type.length > 2))
    return [`${name} is a union other than of null and one type.`];
  if (Array.isArray(type) && /^(key|value)$/.test(expected?.name ?? ''))
    return [`The ${name} of a map is optional.`];
  // Readers widen an int to a long, and never the reverse.
  const isWider = definitionOf(type).type === 'long' && definitionOf(expected?.type).type === 'int';
  if (isWider) return [`${name} is a long, and not an int.`];
  return expected && expected['field-id'] !== PARTITION_FIELD ? faultsIn(type, expected.type) : [];
}

function faultsIn(schema: AvroSchema, expectedSchema: AvroSchema): string[] {
  const [actual, expected] = [definitionOf(schema), definitionOf(expectedSchema)];
  if (actual.items && expected.items) return faultsIn(actual.items, expected.items);
  const [fields, wanted] = [actual.fields, expected.fields];
  if (!fields || !wanted) return [];
  const counterpart = (field: AvroField, among: AvroField[]) =>
    among.find((one) => one['field-id'] === field['field-id']) ??
    among.find(({ name }) => name === field.name && /^(key|value)$/.test(name));
  const absent = wanted.filter(
    (field) =>
      !Array.isArray(field.type) &&
      !DISPENSABLE.has(field['field-id'] ?? -1) &&
      !counterpart(field, fields),
  );
  return [
    ...absent.map(({ name }) => `It lacks the required field ${name}.`),
    ...fields.flatMap((field) => fieldFaults(field, counterpart(field, wanted))),
  ];
}

/** The writer's schema as JSON, and the required fields that its records are seen to lack. */
interface AvroFile {
  schema: string;
  unset: string[];
}

function against(expected: AvroSchema): Invariant<AvroFile, null> {
  const known = new LRUCache<string, string[]>({
    max: 16,
    memoMethod: (text) => faultsIn(parseSchema(text), expected),
  });
  return {
    code: 'manifest-schema-invalid',
    source: 'Iceberg spec, Manifests, Manifest Lists, and Appendix A: Avro',
    affects: effect(OTHERS, 'Fail to plan a scan: PyIceberg always, the others for some faults.'),
    check({ schema, unset }) {
      const evidence = [...known.memo(schema), ...unset.map((name) => `A record has no ${name}.`)];
      if (evidence.length === 0) return null;
      return {
        title: "An Avro file does not have the specification's schema",
        evidence,
        repair: lossless('Commit a snapshot with that file written again.', null),
      };
    },
  };
}

/** The fields that a list of version 2 or later must give every row, and some row lacks. */
export function unsetIn(rows: ManifestFile[]): string[] {
  const required = (definitionOf(listSchema()).fields ?? []).filter(
    ({ type }) => !Array.isArray(type),
  );
  const lacks = (row: ManifestFile, name: string) =>
    (row[name as keyof ManifestFile] ?? null) === null;
  const isUnsummarised = rows.some(({ partitions }) =>
    partitions?.some((one) => typeof one.contains_null !== 'boolean'),
  );
  return [
    ...required.map(({ name }) => name).filter((name) => rows.some((row) => lacks(row, name))),
    ...(isUnsummarised ? ['contains_null'] : []),
  ];
}

export const listSchemaFits = against(listSchema(3));
export const entrySchemaFits = against(entrySchema([], 3));

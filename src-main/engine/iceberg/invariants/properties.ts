import { warning } from '../../../contract/plans';
import type { JsonObject } from '../../codecs/json';
import { objectAt, propertyOf, without } from '../catalogs/metadata/fields';
import { NAME_MAPPING, parseNameMapping } from '../metadata/name-mapping';
import { jsonChildren } from '../metadata/schemas';
import type { MappedField, TypeJson } from '../metadata/shapes';
import {
  effect,
  EVERY,
  inferred,
  JAVA,
  OTHERS,
  repeated,
  type MetadataInvariant,
} from './invariant';
import { currentSchemaIn } from './schemas';

/** The properties that every scan or commit parses as a whole number. */
const NUMERIC =
  /^(read\.split\.(target-size|planning-lookback|open-file-cost)|read\.parquet\.vectorization\.batch-size|commit\.retry\.(num-retries|(min|max)-wait-ms|total-timeout-ms)|commit\.manifest\.(target-size-bytes|min-count-to-merge)|write\.metadata\.previous-versions-max)$/;

const numbers: MetadataInvariant = {
  code: 'property-invalid',
  source: "Java's PropertyUtil, as scans and commits call it",
  affects: effect(JAVA, 'Fail on every scan, or on every commit.'),
  check(json) {
    const properties = objectAt(json, 'properties');
    const invalid = Object.keys(properties).filter(
      (key) => NUMERIC.test(key) && !/^[+-]?\d+$/.test(propertyOf(json, key) ?? '0'),
    );
    if (invalid.length === 0) return null;
    return {
      title: 'A property that must be a number is not one',
      evidence: invalid.map((key) => `${key} is "${propertyOf(json, key) ?? ''}".`),
      repair: inferred(`Remove ${invalid.join(', ')}, so that the default applies.`, {
        ...json,
        properties: without(properties, ...invalid),
      }),
    };
  },
};

const CODEC = 'write.parquet.compression-codec';

const codec: MetadataInvariant = {
  code: 'property-invalid',
  source: "Parquet's CompressionCodecName",
  affects: effect(OTHERS, 'Cannot write data files.'),
  check(json) {
    const name = propertyOf(json, CODEC) ?? 'zstd';
    if (/^(uncompressed|none|snappy|gzip|lzo|brotli|lz4|lz4_raw|zstd)$/i.test(name)) return null;
    return {
      title: 'The compression codec is unknown',
      evidence: [`${CODEC} is "${name}".`],
      // Reads, and changes that write no data, still work.
      isAdvice: true,
      repair: inferred('Remove the property, so that the default applies.', {
        ...json,
        properties: without(objectAt(json, 'properties'), CODEC),
      }),
    };
  },
};

function withMapping(json: JsonObject, mapping: MappedField[]): JsonObject {
  const properties = { ...objectAt(json, 'properties'), [NAME_MAPPING]: JSON.stringify(mapping) };
  return { ...json, properties };
}

/**
 * The mapping with each column's name in it. A name that another field has is left to that one,
 * since files without ids hold that field's values under it.
 */
function completed(mapping: MappedField[], type: TypeJson): MappedField[] {
  const fields = jsonChildren(type);
  const taken = new Set(mapping.flatMap(({ names }) => names));
  const absent = fields
    .filter(({ id, name }) => !taken.has(name) && !mapping.some((one) => one['field-id'] === id))
    .map(({ id }): MappedField => ({ 'field-id': id, names: [] }));
  return [...mapping, ...absent].map((entry) => {
    const field = fields.find(({ id }) => id === entry['field-id']);
    if (!field) return entry;
    const names = taken.has(field.name) ? entry.names : [...entry.names, field.name];
    if (typeof field.type === 'string') return { ...entry, names };
    return { ...entry, names, fields: completed(entry.fields ?? [], field.type) };
  });
}

function unmapped(mapping: MappedField[], type: TypeJson, parent = ''): string[] {
  return jsonChildren(type).flatMap((field) => {
    const entry = mapping.find((one) => one['field-id'] === field.id);
    return entry?.names.includes(field.name)
      ? unmapped(entry.fields ?? [], field.type, `${parent}${field.name}.`)
      : parent + field.name;
  });
}

function isAmbiguous(mapping: MappedField[]): boolean {
  return (
    repeated(mapping.flatMap(({ names }) => [...new Set(names)])).length > 0 ||
    repeated(mapping.flatMap((entry) => entry['field-id'] ?? [])).length > 0 ||
    mapping.some(({ fields }) => isAmbiguous(fields ?? []))
  );
}

const mappingParses: MetadataInvariant = {
  code: 'name-mapping-invalid',
  source: "Iceberg spec, Name Mapping Serialization, and Java's NameMapping",
  affects: effect(EVERY, 'Cannot read any rows.'),
  check(json) {
    const text = propertyOf(json, NAME_MAPPING);
    const mapping = text === undefined ? [] : parseNameMapping(text);
    if (mapping && !isAmbiguous(mapping)) return null;
    const schema = currentSchemaIn(json)?.schema;
    return {
      title: 'The name mapping is invalid',
      evidence: [
        `${NAME_MAPPING} ${mapping ? 'has a name or an id twice' : 'is not a name mapping'}.`,
      ],
      ...(mapping && { affects: effect(JAVA, 'Cannot read any rows.') }),
      ...(schema && {
        repair: inferred(
          "Map each column's current name to it.",
          withMapping(json, completed([], schema)),
          warning(
            'mapping-rebuilt',
            'In files without field ids, a column that has been renamed since reads as null until its old name is added.',
          ),
        ),
      }),
    };
  },
};

/** Files with field ids never use the mapping, and older files without are read as they were. */
const mappingIsCurrent: MetadataInvariant = {
  code: 'name-mapping-stale',
  source: 'Iceberg spec, Column Projection',
  affects: effect(EVERY, 'Read such a column as null in a file that has no field ids.'),
  check(json) {
    const text = propertyOf(json, NAME_MAPPING);
    const mapping = text === undefined ? undefined : parseNameMapping(text);
    const schema = currentSchemaIn(json)?.schema;
    const names = mapping && schema ? unmapped(mapping, schema) : [];
    if (!mapping || !schema || names.length === 0) return null;
    const mended = completed(mapping, schema);
    const left = unmapped(mended, schema);
    return {
      title: 'The name mapping lacks a column',
      evidence: names.map((name) => `It does not lead from ${name} to that column's id.`),
      isAdvice: true,
      ...(left.length < names.length && {
        repair: inferred('Add the names that no other field has.', withMapping(json, mended)),
      }),
      ...(left.length > 0 && {
        hint: `An older field has the name ${left.join(', ')}. Set ${NAME_MAPPING} anew before registering more files that have no field ids.`,
      }),
    };
  },
};

export const PROPERTY_INVARIANTS = [numbers, codec, mappingParses, mappingIsCurrent];

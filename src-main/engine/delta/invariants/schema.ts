import { warning } from '../../../contract/plans';
import {
  isJsonObject,
  parseJson,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../../codecs/json';
import { allFields, childrenOf, type Field, type Schema } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import { absentFields, type Metadata } from '../log/actions';
import { folderValues } from '../partition-values';
import { both, CANNOT_OPEN, CANNOT_READ, deltaRs, everyEngine, spark } from './invariant';
import type { TableInvariant, TableState } from './table-state';

/** Types that other engines may know, though Lakewright does not read them. */
const FOREIGN_TYPE = /^(?:interval|geometry|geography|time\b)/i;

/** Later siblings that repeat a name, ignoring case, get a number. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set(names.map((name) => name.toLowerCase()));
  const seen = new Set<string>();
  return names.map((name) => {
    let distinct = name;
    if (seen.has(name.toLowerCase()))
      for (let n = 2; taken.has(distinct.toLowerCase()); n++) distinct = `${name}_${n}`;
    for (const set of [taken, seen]) set.add(distinct.toLowerCase());
    return distinct;
  });
}

const siblingGroups = (schema: Schema) => [
  schema,
  ...allFields(schema).map(({ type }) => childrenOf(type)),
];

/** Whether two siblings are stored under the very same name. */
export function repeatsName(schema: Schema): boolean {
  return siblingGroups(schema).some(
    (siblings) => new Set(siblings.map(({ identity }) => identity)).size < siblings.length,
  );
}

function clashes(schema: Schema): { name: string; renamed: string; first: string }[] {
  return siblingGroups(schema).flatMap((siblings) => {
    const names = siblings.map(({ name }) => name);
    const distinct = distinctNames(names);
    return names.flatMap((name, index) => {
      if (distinct[index] === name) return [];
      const first = names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name;
      return [{ name, first, renamed: distinct[index] ?? name }];
    });
  });
}

/** The schema's JSON with `edit` applied to every type that is an object, innermost first. */
function mapTypes(
  type: Json | undefined,
  edit: (type: JsonObject) => JsonObject,
): Json | undefined {
  if (!isJsonObject(type)) return type;
  const inner = ['elementType', 'keyType', 'valueType'].map(
    (key) => [key, mapTypes(type[key], edit)] as const,
  );
  const fields = Array.isArray(type.fields)
    ? fieldsOf(type).map((field) => ({ ...field, type: mapTypes(field.type, edit) }))
    : undefined;
  return edit({ ...type, ...Object.fromEntries(inner), fields });
}

function fieldsOf({ fields }: JsonObject): JsonObject[] {
  return Array.isArray(fields) ? fields.filter(isJsonObject) : [];
}

function withTypes(metadata: Metadata, edit: (type: JsonObject) => JsonObject): Metadata {
  const schema = mapTypes(parseJson(metadata.schemaString ?? ''), edit);
  return { ...metadata, schemaString: stringifyJson(schema) };
}

function withDistinctNames(type: JsonObject): JsonObject {
  const fields = fieldsOf(type);
  const names = distinctNames(fields.map(({ name }) => name as string));
  return type.fields
    ? { ...type, fields: fields.map((one, at) => ({ ...one, name: names[at] })) }
    : type;
}

/** The metadata with every required field, and the names of those that it lacked. */
function completed({ metadata }: DeltaDefinition): { metadata: Metadata; absent: Set<string> } {
  const absent = new Set(absentFields(metadata));
  const filled = (object: JsonObject, key: string, value: Json, name: string) => {
    const given = object[key];
    if (given !== null && typeof given === typeof value) return object;
    absent.add(name);
    return { ...object, [key]: value };
  };
  const typed = withTypes(metadata, (type) => {
    if (type.type === 'array') return filled(type, 'containsNull', true, 'containsNull');
    if (type.type === 'map') return filled(type, 'valueContainsNull', true, 'valueContainsNull');
    const fields = fieldsOf(type).map((field) => {
      const of = `of the column ${field.name as string}`;
      return filled(
        filled(field, 'nullable', true, `nullable ${of}`),
        'metadata',
        {},
        `metadata ${of}`,
      );
    });
    return type.fields ? { ...type, fields } : type;
  });
  const provided = filled(
    { ...metadata.format } as JsonObject,
    'provider',
    'parquet',
    'format.provider',
  );
  const format = filled(provided, 'options', {}, 'format.options');
  return { metadata: { ...typed, format }, absent };
}

const partitionNames = ({ partitionFields }: DeltaDefinition) => [
  ...new Set(partitionFields.map(({ name }) => name)),
];

/** The partition columns as the live files' own values show them. */
function loggedPartitioning({ definition, contents: { files } }: TableState): string[] {
  const { schema, partitionFields } = definition;
  if (!files) return partitionNames(definition);
  const folders = folderValues(files.sample).map(([name]) => name);
  const isLogged = ({ name, identity }: Field) =>
    [name, identity].some((key) => files.keys.has(key.toLowerCase()) || folders.includes(key));
  const shared = files.sharedKeys.flatMap((key) =>
    schema.filter(({ identity }) => identity === key),
  );
  return [...new Set([...partitionFields.filter(isLogged), ...shared])].map(({ name }) => name);
}

export const SCHEMA_INVARIANTS: TableInvariant[] = [
  {
    code: 'metadata-invalid',
    action: 'metadata',
    title: 'The metadata lacks required fields',
    source: '§Change Metadata, §Schema Serialization Format; kernel actions::Metadata',
    affects: [both(CANNOT_OPEN)],
    breaches: ({ definition }) =>
      [...completed(definition).absent].map((name) => `It has no valid ${name}.`),
    repair({ definition }) {
      const { metadata, absent } = completed(definition);
      return {
        grade: [...absent].every((name) => name.startsWith('format.')) ? 'lossless' : 'inferred',
        summary: 'Commit it again, with the defaults for those fields.',
        changes: { metadata },
      };
    },
  },
  {
    code: 'metadata-invalid',
    action: 'metadata',
    title: 'The metadata names a file format that Delta does not have',
    source: '§Format Specification',
    affects: [{ engines: ['Lakewright'], effect: CANNOT_OPEN }],
    breaches: ({ definition: { metadata } }) => [
      (metadata.format?.provider ?? 'parquet').toLowerCase() !== 'parquet' &&
        `Its format.provider is "${metadata.format?.provider ?? ''}".`,
    ],
    repair: ({ definition: { metadata } }) => ({
      grade: 'inferred',
      summary: 'Set it to parquet.',
      changes: { metadata: { ...metadata, format: { ...metadata.format, provider: 'parquet' } } },
    }),
  },
  {
    code: 'metadata-invalid',
    action: 'metadata',
    title: 'A column has no name, or a struct no fields',
    source: '§Struct Type; kernel schema',
    affects: [deltaRs(CANNOT_READ)],
    hint: 'Restore a version from before the schema changed.',
    breaches: ({ definition }) =>
      allFields(definition.schema).flatMap(({ name, type }) => [
        name === '' && 'A column has an empty name.',
        type.kind === 'struct' && type.fields.length === 0 && `The struct ${name} has no fields.`,
      ]),
  },
  {
    code: 'metadata-invalid',
    action: 'metadata',
    title: 'A column has a type that Delta does not have',
    source: '§Primitive Types; kernel schema',
    affects: [both(CANNOT_OPEN)],
    hint: 'Restore a version from before the column got that type.',
    breaches: ({ definition }) =>
      allFields(definition.schema).map(
        ({ name, type }) =>
          type.kind === 'unsupported' &&
          !FOREIGN_TYPE.test(type.name) &&
          `The column ${name} has the type ${type.name}.`,
      ),
  },
  {
    code: 'metadata-invalid',
    action: 'metadata',
    title: 'The partition columns do not match the schema',
    source: '§Change Metadata; kernel table_configuration',
    affects: [deltaRs(CANNOT_OPEN), spark('Cannot read the table, or cannot write to it.')],
    breaches({ definition }) {
      const [given, right] = [definition.metadata.partitionColumns, partitionNames(definition)];
      return [
        given.join() !== right.join() &&
          `They are ${given.join(', ')}, and the schema has ${right.join(', ')}.`,
      ];
    },
    repair: ({ definition }) => ({
      grade: 'lossless',
      summary: 'Name each partition column once, as the schema spells it.',
      changes: {
        metadata: { ...definition.metadata, partitionColumns: partitionNames(definition) },
      },
    }),
  },
  {
    code: 'metadata-invalid',
    action: 'metadata',
    title: 'The partition columns are not those of the files',
    source: '§Consistency Between Table Metadata and Data Files',
    affects: [everyEngine('Read nulls in place of the values of those columns, or fail.')],
    breaches(table) {
      const [given, logged] = [partitionNames(table.definition), loggedPartitioning(table)];
      const list = (names: string[]) => names.join(', ') || 'none';
      return [
        given.join() !== logged.join() &&
          `The metadata has ${list(given)}, and the files have values for ${list(logged)}.`,
      ];
    },
    repair: (table) => ({
      grade: 'inferred',
      summary: 'Partition the table as its files are.',
      changes: {
        metadata: { ...table.definition.metadata, partitionColumns: loggedPartitioning(table) },
      },
    }),
  },
  {
    code: 'columns-clash',
    action: 'metadata',
    title: 'Columns have the same name but for case',
    source: '§Struct Field; Spark SchemaMergingUtils.checkColumnNameDuplication; kernel schema',
    affects: [both('Cannot tell the columns apart, and refuse the table.')],
    hint: 'The data files hold the same names, so they must be rewritten. Salvage does, and numbers the later names.',
    breaches: ({ definition }) =>
      clashes(definition.schema).map(({ name, first }) => `${name} repeats the name ${first}.`),
    repair({ definition: { schema, metadata, mappingMode } }) {
      if (mappingMode === 'none') return null;
      const renames = clashes(schema)
        .map(({ name, renamed }) => `${name} to ${renamed}`)
        .join(', ');
      const newNames = distinctNames(schema.map(({ name }) => name));
      const partitionColumns = metadata.partitionColumns.map(
        (column) => newNames[schema.findIndex(({ name }) => name === column)] ?? column,
      );
      const message = `Queries, constraints and writers must use the new names: ${renames}.`;
      return {
        grade: 'inferred',
        summary: `Rename ${renames}. No data file changes.`,
        risks: [warning('column-renamed', message)],
        changes: { metadata: { ...withTypes(metadata, withDistinctNames), partitionColumns } },
      };
    },
  },
];

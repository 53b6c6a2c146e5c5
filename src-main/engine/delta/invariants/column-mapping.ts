import { member, parseJson, stringifyJson } from '../../codecs/json';
import { groupsByKey } from '../../util/collections';
import type { DeltaDefinition } from '../definition';
import type { Metadata } from '../log/actions';
import { MAPPING_MODE, mapsColumns } from '../property-names';
import { COLUMN_ID, PHYSICAL_NAME, rawFields, type RawField } from '../schema';
import { parseStatistics } from '../statistics';
import { MAX_COLUMN_ID } from '../write/settled-metadata';
import { CANNOT_OPEN, CANNOT_READ, deltaRs, everyEngine, spark } from './invariant';
import { withProperties, type TableInvariant, type TableState } from './table-state';

const columnIds = ({ rawFields: fields }: DeltaDefinition) =>
  fields.map(({ metadata }) => Number(member(metadata, COLUMN_ID)));

const highestId = (definition: DeltaDefinition) =>
  columnIds(definition).reduce((highest, id) => Math.max(highest, id), 0);

const recordedMaxId = (definition: DeltaDefinition) =>
  Number(definition.property(MAX_COLUMN_ID)) || 0;

function withDistinctIds(definition: DeltaDefinition): Metadata {
  const schema = parseJson(definition.metadata.schemaString ?? '');
  const seen = new Set<unknown>();
  let highest = Math.max(highestId(definition), recordedMaxId(definition));
  for (const { metadata } of rawFields(schema)) {
    if (seen.has(metadata[COLUMN_ID])) metadata[COLUMN_ID] = ++highest;
    seen.add(metadata[COLUMN_ID]);
  }
  const configuration = { ...definition.metadata.configuration, [MAX_COLUMN_ID]: String(highest) };
  return { ...definition.metadata, schemaString: stringifyJson(schema), configuration };
}

/** A table that only inherited physical names from another's schema has no files that use them. */
function wasMapped({ definition, contents: { files } }: TableState): boolean {
  if (definition.supports('columnMapping') && recordedMaxId(definition) > 0) return true;
  const counted = files && member(parseStatistics(files.sample), 'nullCount');
  return definition.rawFields.some(
    ({ name, metadata: { [PHYSICAL_NAME]: physical } }) =>
      typeof physical === 'string' && physical !== name && member(counted, physical) !== undefined,
  );
}

/** The name that a data file has for the column's id, where that file lacks its physical name. */
function trueName(
  { definition, contents: { storedNames } }: TableState,
  { metadata }: RawField,
): string | undefined {
  const stored = storedNames?.get(Number(metadata[COLUMN_ID]));
  if (definition.mappingMode !== 'name' || stored === undefined) return undefined;
  // A converted file can have field ids of its own, under the names of other columns.
  const isClaimed = definition.rawFields.some((field) => field.metadata[PHYSICAL_NAME] === stored);
  const isStored = [...(storedNames?.values() ?? [])].includes(metadata[PHYSICAL_NAME] as string);
  return isClaimed || isStored || !/^col-[\da-f]{8}-/.test(stored) ? undefined : stored;
}

export const MAPPING_INVARIANTS: TableInvariant[] = [
  {
    code: 'column-mapping-invalid',
    action: 'metadata',
    title: 'Column mapping is on, and the columns have no physical names',
    source: '§Column Mapping; Spark DeltaColumnMapping',
    affects: [spark(CANNOT_READ)],
    breaches: ({ definition }) => [
      mapsColumns(definition.metadata.configuration) &&
        definition.rawFields.some(({ metadata }) => !(PHYSICAL_NAME in metadata)) &&
        `${MAPPING_MODE} is set, without the protocol or the schema that it needs.`,
    ],
    repair: ({ definition }) =>
      definition.rawFields.some(({ metadata }) => PHYSICAL_NAME in metadata)
        ? null
        : {
            grade: 'lossless',
            summary: `Remove ${MAPPING_MODE}: the files hold each column under its own name.`,
            changes: withProperties(definition, { [MAPPING_MODE]: undefined }),
          },
  },
  {
    code: 'column-mapping-invalid',
    action: 'metadata',
    title: 'The columns have physical names, and column mapping is off',
    source: '§Reader Requirements for Column Mapping; kernel table_features::column_mapping',
    affects: [everyEngine('Read nulls in place of the values of those columns.')],
    breaches: (table) =>
      mapsColumns(table.definition.metadata.configuration) || !wasMapped(table)
        ? []
        : table.definition.rawFields.map(
            ({ name, metadata: { [PHYSICAL_NAME]: physical = name } }) =>
              typeof physical === 'string' &&
              physical !== name &&
              `The column ${name} is stored as ${physical}.`,
          ),
    repair: ({ definition }) =>
      definition.supports('columnMapping') &&
      definition.rawFields.every(
        ({ metadata }) => PHYSICAL_NAME in metadata && COLUMN_ID in metadata,
      )
        ? {
            grade: 'inferred',
            summary: `Set ${MAPPING_MODE} to name.`,
            changes: withProperties(definition, { [MAPPING_MODE]: 'name' }),
          }
        : null,
  },
  {
    code: 'column-mapping-invalid',
    action: 'metadata',
    title: "A column's physical name is not the one in the files",
    source: '§Writer Requirements for Column Mapping: a physical name never changes',
    affects: [{ engines: ['Spark', 'Lakewright'], effect: 'Read nulls in place of its values.' }],
    breaches: (table) =>
      table.definition.rawFields.map((field) => {
        const stored = trueName(table, field);
        return stored !== undefined && `A data file has the id of ${field.name} under ${stored}.`;
      }),
    repair(table) {
      const { metadata } = table.definition;
      const schema = parseJson(metadata.schemaString ?? '');
      for (const field of rawFields(schema))
        field.metadata[PHYSICAL_NAME] = trueName(table, field) ?? field.metadata[PHYSICAL_NAME];
      return {
        grade: 'inferred',
        summary: 'Take the physical names from the files.',
        changes: { metadata: { ...metadata, schemaString: stringifyJson(schema) } },
      };
    },
  },
  {
    code: 'column-mapping-invalid',
    action: 'metadata',
    title: 'Columns share an id',
    source:
      '§Column Mapping; Spark DeltaColumnMapping.checkColumnIdAndPhysicalNameAssignments; kernel table_features::column_mapping',
    affects: [
      deltaRs(CANNOT_OPEN),
      spark('Cannot change the schema. In id mode, reads the wrong column.'),
    ],
    hint: 'The files are read by id, so a new one would hide values. Restore a version from before.',
    breaches: ({ definition }) =>
      definition.mappingMode === 'none'
        ? []
        : [
            ...groupsByKey(definition.rawFields, ({ metadata }) => metadata[COLUMN_ID] as number),
          ].map(
            ([id, fields]) =>
              fields.length > 1 &&
              `${fields.map(({ name }) => name).join(' and ')} have the id ${id}.`,
          ),
    repair: ({ definition }) =>
      definition.mappingMode === 'id'
        ? null
        : {
            grade: 'lossless',
            summary: 'Give the later columns new ids. The files are read by physical name.',
            changes: { metadata: withDistinctIds(definition) },
          },
  },
  {
    code: 'column-mapping-invalid',
    action: 'metadata',
    title: 'The highest column id is recorded too low',
    source: '§Writer Requirements for Column Mapping; Spark DeltaColumnMapping',
    affects: [spark("May give a new column a dropped one's id.")],
    isAdvice: true,
    breaches: ({ definition }) => [
      definition.mappingMode !== 'none' &&
        recordedMaxId(definition) < highestId(definition) &&
        `${MAX_COLUMN_ID} is below the id ${highestId(definition)} in the schema.`,
    ],
    repair: ({ definition }) => ({
      grade: 'lossless',
      summary: `Raise it to ${highestId(definition)}.`,
      changes: withProperties(definition, { [MAX_COLUMN_ID]: String(highestId(definition)) }),
    }),
  },
];

import {
  invalidInput,
  messageOf,
  refuse,
  unsafe,
  type LakewrightError,
} from '../../../contract/errors';
import type { Risk } from '../../../contract/plans';
import { stringifyJson } from '../../codecs/json';
import type { EngineContext } from '../../context';
import type { NewTableSpec, TableDefinition } from '../../model/creation';
import { allFields, childrenOf, type Schema } from '../../model/schema';
import { DeltaDefinition } from '../definition';
import {
  checkProperty,
  requireNoFeedColumns,
  requireStatisticsColumns,
  STATISTICS_COLUMNS,
  unstoredNote,
} from '../evolution/properties';
import { FEATURES, lowestProtocol } from '../features';
import type { Metadata, Protocol } from '../log/actions';
import { CONSTRAINT_PREFIX, constraintName, MAPPING_MODE, mapsColumns } from '../property-names';
import { COLUMN_ID, NEEDS_MAPPING, PHYSICAL_NAME, serialiseType } from '../schema';
import { MAX_COLUMN_ID } from './settled-metadata';

interface FirstProperties {
  properties: Record<string, string>;
  features: string[];
  notes: Risk[];
}

function mappingMode(value: string): string {
  if (/^(none|name|id)$/i.test(value)) return value.toLowerCase();
  throw unsafe(`${MAPPING_MODE} cannot be "${value}".`, 'It must be none, name or id.');
}

/**
 * A new table's properties, checked and spelt as by `alter`. Unlike an old table it can take any
 * mapping mode, and constraints that its rows are checked against as they are written.
 */
export function firstProperties(plan: NewTableSpec): FirstProperties {
  const { schema, partitioning = [], adopts } = plan;
  const entries: [string, string][] = [];
  const features: string[] = [];
  const notes: Risk[] = [];
  for (const [written, value] of Object.entries(plan.properties ?? {})) {
    const constraint = adopts ? undefined : constraintName(written);
    if (constraint) entries.push([CONSTRAINT_PREFIX + constraint.toLowerCase(), value]);
    else if (written.toLowerCase() === MAPPING_MODE.toLowerCase())
      entries.push([MAPPING_MODE, mappingMode(value)]);
    else {
      const { key, feature } = checkProperty(written, value);
      if (feature) features.push(feature);
      if (key !== null) entries.push([key, value]);
      else if (!feature) notes.push(unstoredNote(written));
    }
  }
  const properties = Object.fromEntries(entries);
  const listed = properties[STATISTICS_COLUMNS];
  if (listed !== undefined) {
    const terms = schema
      .filter(({ name }) => partitioning.includes(name))
      .map(({ name, identity }) => ({ name, transform: 'identity', source: [identity] }));
    requireStatisticsColumns({ schema, partitioning: terms }, listed);
  }
  requireNoFeedColumns({ schema, properties });
  return { properties, features, notes };
}

function invalid(reason: string): LakewrightError {
  return invalidInput(`Cannot create the table: ${reason}.`, 'Nothing was written.');
}

function requireSoundNames(schema: Schema, isMapped: boolean): void {
  for (const siblings of [schema, ...allFields(schema).map((field) => childrenOf(field.type))]) {
    const names = siblings.map((field) => field.name.toLowerCase());
    const repeated = names.find((name, index) => names.indexOf(name) !== index);
    if (repeated !== undefined) throw invalid(`two columns are called ${repeated}, ignoring case`);
    const awkward = siblings.find((field) => NEEDS_MAPPING.test(field.name));
    if (awkward && !isMapped) throw invalid(`the name "${awkward.name}" needs column mapping`);
  }
}

function newMetadata(
  context: EngineContext,
  { schema, partitioning = [], properties = {}, description }: TableDefinition,
  keepsNames: boolean,
): Metadata {
  const isMapped = mapsColumns(properties);
  requireSoundNames(schema, isMapped);
  if (partitioning.length >= schema.length)
    throw invalid('it needs a column that is not a partition column');
  let lastId = 0;
  const mapping = (name: string) =>
    isMapped
      ? { [COLUMN_ID]: ++lastId, [PHYSICAL_NAME]: keepsNames ? name : `col-${context.newId()}` }
      : {};
  const schemaString = stringifyJson(serialiseType({ kind: 'struct', fields: schema }, mapping));
  return {
    id: context.newId(),
    description,
    format: { provider: 'parquet', options: {} },
    schemaString,
    partitionColumns: partitioning,
    configuration: {
      ...properties,
      ...(isMapped && { [MAX_COLUMN_ID]: String(lastId) }),
    },
    createdTime: Math.floor(context.now()),
  };
}

/** The lowest protocol that supports what the metadata calls for, and the `others` too. */
export function protocolFor(metadata: Metadata, others: string[] = []): Protocol {
  const bare = new DeltaDefinition(lowestProtocol([]), metadata);
  const called = [...FEATURES]
    .filter(([name, { usage }]) => usage && !name.endsWith('-preview') && bare.calls(usage))
    .flatMap(([name]) =>
      ['rowTracking', 'collations'].includes(name) ? [name, 'domainMetadata'] : [name],
    );
  return lowestProtocol([...new Set([...called, ...others])]);
}

function define(metadata: Metadata): DeltaDefinition {
  try {
    return new DeltaDefinition(protocolFor(metadata), metadata);
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

/** `keepsNames` is for files that exist already, and hold each column under its own name. */
export function newDefinition(
  context: EngineContext,
  table: TableDefinition,
  keepsNames = false,
): DeltaDefinition {
  const definition = define(newMetadata(context, table, keepsNames));
  refuse(definition.writeRefusal());
  return definition;
}

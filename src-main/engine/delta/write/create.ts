import { LakewrightError, messageOf, refuse } from '../../../contract/errors';
import { stringifyJson } from '../../codecs/json';
import type { EngineContext } from '../../context';
import type { TableDefinition } from '../../model/format';
import { allFields, childrenOf, type Schema } from '../../model/schema';
import { DeltaDefinition } from '../definition';
import { FEATURES, lowestProtocol } from '../features';
import { type Metadata, type Protocol } from '../log/actions';
import { mapsColumns } from '../property-names';
import { COLUMN_ID, NEEDS_MAPPING, PHYSICAL_NAME, serialiseType } from '../schema';
import { MAX_COLUMN_ID } from './settled-metadata';

function invalid(reason: string): LakewrightError {
  return new LakewrightError('invalid-input', `Cannot create the table: ${reason}.`, {
    hint: 'Nothing was written.',
  });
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

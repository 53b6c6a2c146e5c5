import { hasCode, LakewrightError, messageOf } from '../../../contract/errors';
import type { CommitOptions } from '../../model/change';
import type { EngineContext } from '../../model/context';
import type { TableDefinition } from '../../model/format';
import { stringifyJson } from '../../model/json';
import { allFields, childrenOf, type Schema } from '../../model/schema';
import { Definition } from '../definition';
import { FEATURES, lowestProtocol } from '../features';
import { type Metadata, type Protocol } from '../log/actions';
import { DeltaLog } from '../log/log';
import { mapsColumns } from '../property-names';
import { COLUMN_ID, NEEDS_MAPPING, PHYSICAL_NAME, serialiseType } from '../schema';
import { buildCommit, publishCommit } from './commit';
import { MAX_COLUMN_ID, ROW_TRACKING_COLUMNS } from './settled-metadata';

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
  const hiddenColumns = /^true$/i.test(properties['delta.enableRowTracking'] ?? '')
    ? ROW_TRACKING_COLUMNS
    : [];
  return {
    id: context.newId(),
    description,
    format: { provider: 'parquet', options: {} },
    schemaString,
    partitionColumns: partitioning,
    configuration: {
      ...properties,
      ...(isMapped && { [MAX_COLUMN_ID]: String(lastId) }),
      ...Object.fromEntries(hiddenColumns.map((key) => [key, `_row-tracking-${context.newId()}`])),
    },
    createdTime: Math.floor(context.now()),
  };
}

/** The lowest protocol that supports what the metadata calls for, and the `others` too. */
export function protocolFor(metadata: Metadata, others: string[] = []): Protocol {
  const bare = new Definition(lowestProtocol([]), metadata);
  const called = [...FEATURES]
    .filter(([name, { usage }]) => usage && !name.endsWith('-preview') && bare.calls(usage))
    .flatMap(([name]) =>
      ['rowTracking', 'collations'].includes(name) ? [name, 'domainMetadata'] : [name],
    );
  return lowestProtocol([...new Set([...called, ...others])]);
}

function define(metadata: Metadata): Definition {
  try {
    return new Definition(protocolFor(metadata), metadata);
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

/** `keepsNames` is for files that exist already, and hold each column under its own name. */
export function newDefinition(
  context: EngineContext,
  table: TableDefinition,
  keepsNames = false,
): Definition {
  const definition = define(newMetadata(context, table, keepsNames));
  const refusal = definition.writeRefusal();
  if (refusal) throw refusal;
  return definition;
}

export async function createTable(
  context: EngineContext,
  root: string,
  table: TableDefinition,
  options?: CommitOptions,
): Promise<void> {
  const definition = newDefinition(context, table);
  const occupied = new LakewrightError(
    'unsafe-operation',
    `Cannot create a table in ${root}: the folder is not empty.`,
    {
      path: root,
      hint: 'Choose a new folder.',
    },
  );
  const children = await context.storage.list(root).catch((error: unknown) => {
    if (hasCode(error, 'not-found')) return [];
    throw error;
  });
  if (children.length > 0) throw occupied;
  const parameters = {
    partitionBy: JSON.stringify(table.partitioning ?? []),
    properties: JSON.stringify(table.properties ?? {}),
  };
  const draft = {
    operation: 'CREATE TABLE',
    parameters,
    metrics: {},
    isBlindAppend: true,
    definition,
    adds: [],
    removes: [],
    domains: [],
  };
  const result = await publishCommit(
    new DeltaLog(context, root),
    await buildCommit(context, null, draft, options),
  );
  if (result.outcome === 'conflicted') throw occupied;
  if (result.outcome === 'unknown')
    throw new LakewrightError('storage-failed', result.message, { hint: result.hint });
}

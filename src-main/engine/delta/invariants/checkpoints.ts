import { DuckDBTypeId } from '@duckdb/node-api';
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, jsonText, member, parseJson, type Json } from '../../codecs/json';
import { orUndefined } from '../../util/or-undefined';
import { membersOf, type Members } from '../log/checkpoint-source';
import type { Checksum } from '../log/checksum';
import type { LogState } from '../log/state';
import { both, CANNOT_OPEN, CANNOT_WRITE, deltaRs, spark, type Invariant } from './invariant';

const { BIGINT, BLOB, BOOLEAN, INTEGER, LIST, MAP, SMALLINT, SQLNULL, TINYINT, VARCHAR } =
  DuckDBTypeId;

/** Readers widen a narrower integer, and convert nothing else. */
const ACCEPTED = {
  int: [TINYINT, SMALLINT, INTEGER],
  long: [TINYINT, SMALLINT, INTEGER, BIGINT],
  string: [VARCHAR, BLOB],
  boolean: [BOOLEAN],
  list: [LIST],
  map: [MAP],
};

interface Shape {
  [field: string]: keyof typeof ACCEPTED | Shape;
}

const FILE: Shape = {
  path: 'string',
  partitionValues: 'map',
  size: 'long',
  dataChange: 'boolean',
  stats: 'string',
  baseRowId: 'long',
  defaultRowCommitVersion: 'long',
  deletionVector: {
    storageType: 'string',
    pathOrInlineDv: 'string',
    offset: 'int',
    sizeInBytes: 'int',
    cardinality: 'long',
  },
};

const CHECKPOINT: Shape = {
  add: {
    ...FILE,
    modificationTime: 'long',
    partitionValues_parsed: {},
    stats_parsed: { numRecords: 'long', minValues: {}, maxValues: {}, nullCount: {} },
  },
  remove: { ...FILE, deletionTimestamp: 'long', extendedFileMetadata: 'boolean' },
  txn: { appId: 'string', version: 'long', lastUpdated: 'long' },
  metaData: {
    id: 'string',
    schemaString: 'string',
    partitionColumns: 'list',
    configuration: 'map',
    createdTime: 'long',
  },
  protocol: {
    minReaderVersion: 'int',
    minWriterVersion: 'int',
    readerFeatures: 'list',
    writerFeatures: 'list',
  },
  domainMetadata: { domain: 'string', configuration: 'string', removed: 'boolean' },
};

function mistyped(columns: Members, shape: Shape, parent = ''): string[] {
  return Object.entries(shape).flatMap(([name, expected]) => {
    const type = columns.get(name);
    if (!type || type.typeId === SQLNULL) return [];
    const isStruct = typeof expected !== 'string';
    if (isStruct && type.typeId === DuckDBTypeId.STRUCT)
      return mistyped(membersOf(type), expected, `${parent}${name}.`);
    return !isStruct && ACCEPTED[expected].includes(type.typeId)
      ? []
      : [
          `Its ${parent}${name} is stored as ${type.toString()}, and must be of type ${isStruct ? 'struct' : expected}.`,
        ];
  });
}

export const CHECKPOINT_TYPES: Invariant<Members> = {
  code: 'checkpoint-types',
  title: 'has fields of the wrong type',
  source: '§Checkpoint Schema; kernel engine::ensure_data_types',
  affects: [
    deltaRs(CANNOT_OPEN),
    spark('Cannot open the table, unless only the width of an integer is wrong.'),
  ],
  breaches: (columns) => mistyped(columns, CHECKPOINT),
};

/** `hasCommit` is whether the log has a commit file for the newest version. */
export const NEWEST_COMMIT: Invariant<{ version: number; hasCommit: boolean }> = {
  code: 'commit-missing',
  title: 'is missing beside its checkpoint',
  source: '§Metadata Cleanup; Spark SnapshotManagement; kernel log_segment',
  affects: [spark(CANNOT_OPEN), deltaRs(CANNOT_WRITE)],
  breaches: ({ version, hasCommit }) => [
    !hasCommit &&
      `The checkpoint holds all of version ${version}, but engines want its commit too.`,
  ],
};

const namesIn = (list: Json | undefined) => (Array.isArray(list) ? list.map(jsonText).sort() : []);

function gistOfProtocol(protocol: Json | undefined): unknown {
  return [
    ...['minReaderVersion', 'minWriterVersion'].map((key) => member(protocol, key)),
    ...['readerFeatures', 'writerFeatures'].map((key) => namesIn(member(protocol, key))),
  ];
}

function gistOfMetadata(metadata: Json | undefined): unknown {
  const configuration = member(metadata, 'configuration');
  return [
    orUndefined(() => parseJson(jsonText(member(metadata, 'schemaString') ?? ''))),
    namesIn(member(metadata, 'partitionColumns')),
    Object.entries(isJsonObject(configuration) ? configuration : {})
      .flatMap(([key, value = null]) => (value === null ? [] : `${key}=${jsonText(value)}`))
      .sort(),
  ];
}

/** Whether a list in a checksum, if it has one, gives a key another value than the log does. */
function contradicts(list: Json | undefined, [key, value]: string[], logged: Map<string, string>) {
  return (Array.isArray(list) ? list : []).some((action) => {
    const [name, recorded] = [key, value].map((part) => jsonText(member(action, part ?? '') ?? ''));
    return (logged.get(name ?? '') ?? recorded) !== recorded;
  });
}

export const CHECKSUM_CONTENTS: Invariant<{ checksum: Checksum; state: LogState }> = {
  code: 'checksum-stale',
  title: 'does not match the log',
  source: '§Version Checksum File; Spark Snapshot; kernel crc',
  affects: [
    both('Take the schema, the protocol and stream markers from it, and not from the log.'),
  ],
  breaches({ checksum, state }) {
    const differs = (recorded: Json | undefined, logged: unknown, gist: typeof gistOfProtocol) =>
      isJsonObject(recorded) && !isDeepStrictEqual(gist(recorded), gist(logged as Json));
    const { id } = state.metadata ?? {};
    if ((member(checksum.metadata, 'id') ?? id) !== id) return ['It is of another table.'];
    return [
      differs(checksum.protocol, state.protocol, gistOfProtocol) &&
        'It records another protocol than the log.',
      differs(checksum.metadata, state.metadata, gistOfMetadata) &&
        'It records another schema or other properties than the log.',
      contradicts(checksum.setTransactions, ['appId', 'version'], state.transactions) &&
        "It records another version of a stream's marker than the log.",
      contradicts(checksum.domainMetadata, ['domain', 'configuration'], state.domains) &&
        'It records another configuration of a domain than the log.',
    ];
  },
};

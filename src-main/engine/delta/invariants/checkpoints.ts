import { DuckDBTypeId, type DuckDBType } from '@duckdb/node-api';
import { jsonText, member, type Json } from '../../codecs/json';
import { isPrimitive, typeName, type Field } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import type { Transaction } from '../log/actions';
import { membersOf, type Members } from '../log/checkpoint-source';
import { both, CANNOT_OPEN, CANNOT_WRITE, deltaRs, spark, type Invariant } from './invariant';

const { BIGINT, BLOB, BOOLEAN, INTEGER, LIST, MAP, SMALLINT, SQLNULL, TINYINT, VARCHAR } =
  DuckDBTypeId;

/** Readers widen a narrower integer, and convert nothing else. */
const ACCEPTED = {
  int: [TINYINT, SMALLINT, INTEGER],
  long: [TINYINT, SMALLINT, INTEGER, BIGINT],
  string: [VARCHAR, BLOB],
  boolean: [BOOLEAN],
  'list of strings': [LIST],
  'map of strings': [MAP],
};

function holdsOnlyText(type: DuckDBType): boolean {
  const isText = ({ typeId }: DuckDBType) => [SQLNULL, ...ACCEPTED.string].includes(typeId);
  if (type.typeId === MAP) return isText(type.keyType) && isText(type.valueType);
  return type.typeId !== LIST || isText(type.valueType);
}

interface Shape {
  [field: string]: keyof typeof ACCEPTED | Shape;
}

const FILE: Shape = {
  path: 'string',
  partitionValues: 'map of strings',
  size: 'long',
  dataChange: 'boolean',
  stats: 'string',
  tags: 'map of strings',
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
    clusteringProvider: 'string',
    partitionValues_parsed: {},
    stats_parsed: {
      numRecords: 'long',
      minValues: {},
      maxValues: {},
      nullCount: {},
      tightBounds: 'boolean',
    },
  },
  remove: { ...FILE, deletionTimestamp: 'long', extendedFileMetadata: 'boolean' },
  txn: { appId: 'string', version: 'long', lastUpdated: 'long' },
  metaData: {
    id: 'string',
    name: 'string',
    description: 'string',
    format: { provider: 'string', options: 'map of strings' },
    schemaString: 'string',
    partitionColumns: 'list of strings',
    configuration: 'map of strings',
    createdTime: 'long',
  },
  protocol: {
    minReaderVersion: 'int',
    minWriterVersion: 'int',
    readerFeatures: 'list of strings',
    writerFeatures: 'list of strings',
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
    return !isStruct && ACCEPTED[expected].includes(type.typeId) && holdsOnlyText(type)
      ? []
      : [
          `Its ${parent}${name} is stored as ${type.toString()}, and must be of type ${isStruct ? 'struct' : expected}.`,
        ];
  });
}

export const mistypedColumns = (columns: Members) => mistyped(columns, CHECKPOINT);

const VECTOR_SIZES = ['sizeInBytes', 'cardinality'];

/** Spark cannot read a struct that lacks one of these columns, even if no row has the struct. */
const REQUIRED_COLUMNS = {
  add: ['size', 'modificationTime', 'dataChange'],
  'add.deletionVector': VECTOR_SIZES,
  remove: ['dataChange'],
  'remove.deletionVector': VECTOR_SIZES,
  txn: ['version'],
  domainMetadata: ['removed'],
};

function absentColumns(columns: Members): string[] {
  return Object.entries(REQUIRED_COLUMNS).flatMap(([struct, names]) => {
    const members = struct.split('.').reduce((outer, name) => membersOf(outer.get(name)), columns);
    return names
      .filter((name) => members.size > 0 && !members.has(name))
      .map((name) => `It has no column ${struct}.${name}.`);
  });
}

/** Writers differ in the width and unit that they store a value with, so only its family counts. */
const FAMILIES: [kinds: RegExp, stored: RegExp][] = [
  [/^(?:byte|short|int|long)$/, /^U?(?:TINYINT|SMALLINT|INTEGER|BIGINT)$/],
  [
    /^(?:float|double|decimal)$/,
    /^(?:FLOAT|DOUBLE|DECIMAL|U?(?:TINYINT|SMALLINT|INTEGER|BIGINT)$)/,
  ],
  [/^(?:string|binary)$/, /^(?:VARCHAR|BLOB)$/],
  [/^struct$/, /^STRUCT/],
  [/^boolean$/, /^BOOLEAN$/],
  [/^date$/, /^DATE$/],
  [/^timestamp$/, /^(?:TIMESTAMP|DATE$)/],
];

/** The members of a parsed struct that cannot hold their columns' values, or their counts. */
function mistypedValues(type: DuckDBType | undefined, fields: Field[], parent: string): string[] {
  const members = membersOf(type);
  const isCount = parent.startsWith('add.stats_parsed.nullCount');
  return fields.flatMap(({ identity, type: own }) => {
    const stored = members.get(identity);
    if (!stored || stored.typeId === SQLNULL) return [];
    const name = `${parent}.${identity}`;
    if (own.kind === 'struct' && stored.typeId === DuckDBTypeId.STRUCT)
      return mistypedValues(stored, own.fields, name);
    const kind = isCount && isPrimitive(own) ? 'long' : own.kind;
    const [, accepted] = FAMILIES.find(([kinds]) => kinds.test(kind)) ?? [];
    return accepted?.test(stored.toString()) === false
      ? `Its ${name} is stored as ${stored.toString()}, and the column is of type ${typeName(own)}.`
      : [];
  });
}

function mistypedParsed(columns: Members, definition: DeltaDefinition): string[] {
  const add = membersOf(columns.get('add'));
  const statistics = membersOf(add.get('stats_parsed'));
  return [
    ...mistypedValues(
      add.get('partitionValues_parsed'),
      definition.partitionFields,
      'add.partitionValues_parsed',
    ),
    ...['minValues', 'maxValues', 'nullCount'].flatMap((part) =>
      mistypedValues(statistics.get(part), definition.schema, `add.stats_parsed.${part}`),
    ),
  ];
}

export interface CheckpointContents {
  columns: Members;
  /** As of the checkpoint's own version. */
  definition?: DeltaDefinition;
  /** The required fields that some tombstone or domain lacks. */
  lacked: string[];
}

export const CHECKPOINT_TYPES: Invariant<CheckpointContents> = {
  code: 'checkpoint-types',
  title: 'has fields that are absent or of the wrong type',
  source: '§Checkpoint Schema; kernel engine::ensure_data_types',
  affects: [
    deltaRs(CANNOT_OPEN),
    spark('Cannot open the table, unless only the width of an integer is wrong.'),
  ],
  breaches: ({ columns, definition, lacked }) => [
    ...mistypedColumns(columns),
    ...absentColumns(columns),
    ...(definition ? mistypedParsed(columns, definition) : []),
    ...lacked.map((field) => `One of its rows has no ${field}.`),
  ],
};

/** The subject is the paths of the live files that also have a tombstone. */
export const RECONCILED: Invariant<string[]> = {
  code: 'actions-contradict',
  title: 'contradicts itself',
  source: '§Checkpoints, §Action Reconciliation; Spark InMemoryLogReplay',
  affects: [spark('Takes the last of the actions, and so may read the table without the file.')],
  breaches: (paths) => paths.map((path) => `It both adds and removes ${path}.`),
};

/** The type of a field in a struct that is given as a schema. */
function fieldType(struct: Json | undefined, name: string): Json | undefined {
  const fields = member(struct, 'fields');
  const named = Array.isArray(fields) ? fields.find((one) => member(one, 'name') === name) : null;
  return member(named, 'type');
}

const isStruct = (type: Json | undefined) =>
  member(type, 'type') === 'struct' && Array.isArray(member(type, 'fields'));

/** The subject is the `checkpointSchema` of `_last_checkpoint`. Spark goes by it, if it parses. */
export const POINTER_SCHEMA: Invariant<Json | undefined> = {
  code: 'last-checkpoint-invalid',
  title: 'The pointer to the last checkpoint is wrong',
  source: '§Last Checkpoint File Schema; Spark CheckpointProvider',
  affects: [spark(CANNOT_OPEN)],
  breaches(schema) {
    if (!isStruct(schema)) return [];
    const add = fieldType(schema, 'add');
    const parsed = fieldType(add, 'stats') === undefined && fieldType(add, 'stats_parsed');
    return [
      !isStruct(add) && 'Its schema of the checkpoint has no struct add.',
      !!parsed &&
        !isStruct(parsed) &&
        'In its schema of the checkpoint, stats_parsed is no struct.',
    ];
  },
};

export const STREAM_MARKERS: Invariant<Transaction[]> = {
  code: 'action-invalid',
  title: "has a stream's marker without a version",
  source: '§Transaction Identifiers; kernel actions::SetTransaction',
  affects: [both('Cannot tell which batches the table has, so the stream fails or repeats them.')],
  hint: 'Have the stream commit its next batch, and then write a checkpoint.',
  breaches: (markers) =>
    markers.map(
      ({ appId, version }) =>
        !/^-?\d+$/.test(jsonText(version ?? '')) && `That of ${appId} is not a whole number.`,
    ),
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

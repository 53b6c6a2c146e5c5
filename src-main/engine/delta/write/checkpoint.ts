import { open, readFile, rm } from 'node:fs/promises';
import { LakewrightError } from '../../../contract/errors';
import type { Task } from '../../model/context';
import { jsonNumber, stringifyJson } from '../../model/json';
import { FEATURES, NAMED_WRITER } from '../features';
import { commitName } from '../log/listing';
import type { DeltaSnapshot } from '../snapshot';
import { addAgain } from './file-actions';

const TEXT_MAP = 'MAP(VARCHAR, VARCHAR)';
const FILE = `path VARCHAR, partitionValues ${TEXT_MAP}, size BIGINT, dataChange BOOLEAN, baseRowId BIGINT, defaultRowCommitVersion BIGINT,
  deletionVector STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INTEGER, sizeInBytes INTEGER, cardinality BIGINT)`;
const COLUMNS = {
  txn: 'appId VARCHAR, version BIGINT, lastUpdated BIGINT',
  add: `${FILE}, modificationTime BIGINT, stats VARCHAR, tags ${TEXT_MAP}, clusteringProvider VARCHAR`,
  remove: `${FILE}, deletionTimestamp BIGINT, extendedFileMetadata BOOLEAN`,
  metaData: `id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options ${TEXT_MAP}),
    schemaString VARCHAR, partitionColumns VARCHAR[], configuration ${TEXT_MAP}, createdTime BIGINT`,
  protocol:
    'minReaderVersion INTEGER, minWriterVersion INTEGER, readerFeatures VARCHAR[], writerFeatures VARCHAR[]',
  domainMetadata: 'domain VARCHAR, configuration VARCHAR, removed BOOLEAN',
};
const V2_COLUMNS = {
  checkpointMetadata: `version BIGINT, tags ${TEXT_MAP}`,
  sidecar: `path VARCHAR, sizeInBytes BIGINT, modificationTime BIGINT, tags ${TEXT_MAP}`,
};
const LONGEST_ACTION_BYTES = 2 ** 27;

/** A checkpoint that is ready to be put in the log. */
export interface BuiltCheckpoint {
  /** Its file's name in the log. */
  name: string;
  bytes: Uint8Array;
  /** The content of a `_last_checkpoint` that names it. */
  pointer: Uint8Array;
}

export function checkpointName(version: number): string {
  return commitName(version).replace(/json$/, 'checkpoint.parquet');
}

/** A feature that we do not know may keep state that a checkpoint of ours would drop. */
export function checkpointRefusal({ definition }: DeltaSnapshot): LakewrightError | undefined {
  const unknown = definition.features().find(({ name }) => !FEATURES.has(name));
  if (!unknown && definition.protocol.minWriterVersion <= NAMED_WRITER) return undefined;
  return new LakewrightError(
    'unsupported',
    'The table needs a writer feature that Lakewright does not know.',
    {
      hint: 'Write the checkpoint with an engine that supports it.',
    },
  );
}

async function* actionsOf(
  snapshot: DeltaSnapshot,
  expiredBefore: number,
  task: Task,
): AsyncGenerator<object[]> {
  const { state, definition } = snapshot;
  const { protocol, metadata } = definition;
  yield [
    ...(definition.supports('v2Checkpoint')
      ? [{ checkpointMetadata: { version: state.version } }]
      : []),
    { protocol },
    {
      metaData: {
        ...metadata,
        format: { provider: 'parquet', options: metadata.format?.options ?? {} },
      },
    },
    ...[...state.transactions].map(([appId, version]) => ({
      txn: { appId, version: jsonNumber(version) },
    })),
    ...[...state.domains].map(([domain, configuration]) => ({
      domainMetadata: { domain, configuration, removed: false },
    })),
  ];
  for await (const files of snapshot.files(task))
    yield files.map((file) => ({
      add: { modificationTime: 0, ...addAgain(file), dataChange: false },
    }));
  for await (const removes of state.tombstones(task)) {
    yield removes
      .filter(({ deletionTimestamp: at }) => (typeof at === 'number' ? at : 0) >= expiredBefore)
      .map((remove) => ({ remove: { ...remove, dataChange: false } }));
  }
}

/**
 * One Parquet file under the classic name, which every reader finds, also on tables with V2
 * checkpoints. Statistics are JSON. Tombstones from before `expiredBefore` are left out.
 */
export async function buildCheckpoint(
  snapshot: DeltaSnapshot,
  task: Task,
  expiredBefore = 0,
): Promise<BuiltCheckpoint> {
  const refusal = checkpointRefusal(snapshot);
  if (refusal) throw refusal;
  const { database } = snapshot.log.context;
  const { version } = snapshot.state;
  const [lines, parquet] = [await database.scratchPath(), await database.scratchPath()];
  const columns = Object.entries({
    ...COLUMNS,
    ...(snapshot.definition.supports('v2Checkpoint') && V2_COLUMNS),
  })
    .map(([kind, fields]) => `${kind}: 'STRUCT(${fields})'`)
    .join(', ');
  const file = await open(lines, 'wx');
  try {
    let size = 0;
    for await (const actions of actionsOf(snapshot, expiredBefore, task)) {
      await file.appendFile(actions.map((action) => `${stringifyJson(action)}\n`).join(''));
      size += actions.length;
    }
    await database.withSession(task, async (session) => {
      const source = `read_json($1, format = 'newline_delimited', hive_partitioning = false, maximum_object_size = ${LONGEST_ACTION_BYTES}, columns = {${columns}})`;
      await session.run(`COPY (FROM ${source}) TO $2 (FORMAT parquet, COMPRESSION snappy)`, [
        lines,
        parquet,
      ]);
    });
    const bytes = await readFile(parquet);
    const { files: numOfAddFiles } = await snapshot.state.sums(task);
    const pointer = JSON.stringify({ version, size, sizeInBytes: bytes.length, numOfAddFiles });
    return { name: checkpointName(version), bytes, pointer: Buffer.from(`${pointer}\n`) };
  } finally {
    await file.close();
    await Promise.all([lines, parquet].map((path) => rm(path, { force: true })));
  }
}

import { open, readFile, rm } from 'node:fs/promises';
import { type LakewrightError, notSupported, refuse } from '../../../contract/errors';
import { stringifyJson } from '../../codecs/json';
import { codecAskedFor } from '../../model/write-properties';
import { PROLEPTIC_CALENDAR } from '../../scan/legacy-calendar';
import type { Task } from '../../util/task';
import { compressionSql } from '../../writer/parquet-files';
import type { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import { FEATURES, NAMED_WRITER } from '../features';
import { withoutMistyped } from '../log/action-fields';
import { checkpointName } from '../log/listing';
import { escapedPath } from '../log/paths';
import type { DeltaSnapshot } from '../snapshot';
import { CheckpointColumns } from './checkpoint-columns';
import { addAgain } from './file-actions';
import { ParsedColumns } from './parsed-columns';
import { CODEC } from './properties';

const LONGEST_ACTION_BYTES = 2 ** 27;

/** A checkpoint that is ready to be put in the log. */
export interface BuiltCheckpoint {
  /** Its file's name in the log. */
  name: string;
  bytes: Uint8Array;
  /** The content of a `_last_checkpoint` that names it. */
  pointer: Uint8Array;
}

/** A feature that we do not know may keep state that a checkpoint of ours would drop. */
export function checkpointRefusal({ definition }: DeltaSnapshot): LakewrightError | undefined {
  const unknown = definition.features().find(({ name }) => !FEATURES.has(name));
  if (!unknown && definition.protocol.minWriterVersion <= NAMED_WRITER) return undefined;
  return notSupported(
    'The table needs a writer feature that Lakewright does not know.',
    'Write the checkpoint with an engine that supports it.',
  );
}

/** Actions from before these times have expired, and are left out. */
export interface Cutoffs {
  tombstones?: number;
  transactions?: number;
}

/** What the table's properties ask of a checkpoint. */
function formOf(definition: DeltaDefinition) {
  const setting = (name: string) => definition.property(`delta.${name}`)?.toLowerCase();
  const asJson = setting('checkpoint.writeStatsAsJson') !== 'false';
  const struct = setting('checkpoint.writeStatsAsStruct');
  return {
    asJson,
    // Unless the table asks for it, `stats_parsed` is written only where there are no JSON
    // statistics.
    asStruct: struct === undefined ? !asJson : struct === 'true',
    isV2: definition.supports('v2Checkpoint') && setting('checkpointPolicy') === 'v2',
  };
}

async function* actionsOf(
  snapshot: DeltaSnapshot,
  { tombstones = 0, transactions = 0 }: Cutoffs,
  task: Task,
): AsyncGenerator<{ action: object; file?: DeltaFile }[]> {
  const { state, definition } = snapshot;
  const { protocol, metadata } = definition;
  const format = {
    ...metadata.format,
    provider: 'parquet',
    options: metadata.format?.options ?? {},
  };
  yield [
    ...(formOf(definition).isV2 ? [{ checkpointMetadata: { version: state.version } }] : []),
    { protocol },
    { metaData: { ...withoutMistyped(metadata), format } },
    ...[...state.transactionActions.values()]
      .filter(({ lastUpdated: at }) => typeof at !== 'number' || at >= transactions)
      .map((txn) => ({ txn: withoutMistyped(txn) })),
    ...[...state.domainActions.values()].map((domain) => ({
      domainMetadata: { ...domain, configuration: domain.configuration ?? '', removed: false },
    })),
  ].map((action) => ({ action }));
  for await (const files of snapshot.filesNamed(undefined, task))
    yield files.map((file) => ({
      action: { ...addAgain(file), dataChange: false },
      file,
    }));
  for await (const removes of state.tombstones(task)) {
    yield removes
      .filter(({ deletionTimestamp: at }) => (typeof at === 'number' ? at : 0) >= tombstones)
      .map((remove) => ({
        action: {
          remove: { ...withoutMistyped(remove), path: escapedPath(remove.path), dataChange: false },
        },
      }));
  }
}

/** One Parquet file under the classic name, which every reader finds, also of a V2 checkpoint. */
export async function buildCheckpoint(
  snapshot: DeltaSnapshot,
  task: Task,
  cutoffs: Cutoffs = {},
): Promise<BuiltCheckpoint> {
  refuse(checkpointRefusal(snapshot));
  const { definition, state } = snapshot;
  const { database } = snapshot.log.context;
  const { version } = state;
  const { asJson, asStruct, isV2 } = formOf(definition);
  const columns = new CheckpointColumns(isV2, state.checkpoint?.columns);
  const parsed = asStruct ? new ParsedColumns(definition) : undefined;
  const [lines, parquet] = [await database.scratchPath(), await database.scratchPath()];
  const output = await open(lines, 'wx');
  try {
    let size = 0;
    for await (const actions of actionsOf(snapshot, cutoffs, task)) {
      const texts = actions.map(({ action, file }) => {
        const line = file ? { add: action } : action;
        columns.admit(line);
        return `${stringifyJson(file && parsed ? { add: { ...action, ...parsed.of(file) } } : line)}\n`;
      });
      await output.appendFile(texts.join(''));
      size += actions.length;
    }
    if (!asJson) for (const kind of ['add', 'remove']) columns.set(kind, 'stats', undefined);
    columns.set('add', 'partitionValues_parsed', parsed?.partitionType);
    columns.set('add', 'stats_parsed', parsed?.statisticsType);
    await database.withSession(task, async (session) => {
      const compression = compressionSql({ codec: codecAskedFor(definition.property(CODEC)) });
      const types = columns.types();
      const list = types.map(([kind], index) => `"${kind}": $${index + 3}`).join(', ');
      const source = `read_json($1, format = 'newline_delimited', hive_partitioning = false, maximum_object_size = ${LONGEST_ACTION_BYTES}, columns = {${list}})`;
      const options = `FORMAT parquet, ${compression}, ${PROLEPTIC_CALENDAR}`;
      await session.run(`COPY (FROM ${source}) TO $2 (${options})`, [
        lines,
        parquet,
        ...types.map(([, type]) => type),
      ]);
    });
    const bytes = await readFile(parquet);
    const { files: numOfAddFiles } = await state.sums(task);
    const pointer = JSON.stringify({ version, size, sizeInBytes: bytes.length, numOfAddFiles });
    return { name: checkpointName(version), bytes, pointer: Buffer.from(`${pointer}\n`) };
  } finally {
    await output.close();
    await Promise.all([lines, parquet].map((path) => rm(path, { force: true })));
  }
}

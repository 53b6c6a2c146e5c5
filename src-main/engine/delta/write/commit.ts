import { LakewrightError } from '../../../contract/errors';
import { PRODUCT_VERSION } from '../../../contract/product';
import type { CommitOptions, CommitOutcome } from '../../model/change';
import { UNATTENDED } from '../../model/context';
import { conflictWith, tableReplaced } from '../../model/outcomes';
import { stringifyJson } from '../../model/json';
import { join } from '../../storage/locations';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import type { Definition } from '../definition';
import { commitsAfter } from '../history';
import type { Add, Domain, FileAction } from '../log/actions';
import { commitName } from '../log/listing';
import type { DeltaLog } from '../log/log';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';
import { withoutNulls } from './file-actions';

/** A commit, but for its clock readings and its id. */
export interface Draft {
  operation: string;
  parameters: Record<string, string>;
  metrics: Record<string, number>;
  /** Only where nothing was read to decide what to write. */
  isBlindAppend?: boolean;
  /** The table's definition afterwards. */
  definition: Definition;
  adds: Add[];
  removes: FileAction[];
  domains: Domain[];
}

function definitionActions(
  { definition }: Draft,
  base: DeltaSnapshot | null,
  extraProperties = {},
): object[] {
  const { protocol, metadata } = definition;
  const configuration = { ...metadata.configuration, ...extraProperties };
  return [
    ...(protocol === base?.definition.protocol ? [] : [{ protocol: withoutNulls(protocol) }]),
    ...(metadata === base?.definition.metadata
      ? []
      : [{ metaData: withoutNulls({ ...metadata, configuration }) }]),
  ];
}

export function* fingerprint(draft: Draft, base: DeltaSnapshot): Generator<string> {
  const byPath = (left: FileAction, right: FileAction) => (left.path < right.path ? -1 : 1);
  // Only what identifies a file: a checkpoint in between respells its other fields.
  const identify = ({ path, size, deletionVector }: FileAction) =>
    stringifyJson([path, size, deletionVector?.pathOrInlineDv, deletionVector?.offset]);
  const { protocol, metadata } = draft.definition;
  yield stringifyJson([
    base.token,
    protocol.minWriterVersion,
    metadata.schemaString,
    draft.domains,
  ]);
  for (const add of draft.adds.toSorted(byPath)) yield `add ${identify(add)}`;
  for (const remove of draft.removes.toSorted(byPath)) yield `remove ${identify(remove)}`;
}

/** An in-commit timestamp must exceed the time of the commit before it, whatever our clock says. */
async function commitTime(
  log: DeltaLog,
  base: DeltaSnapshot | null,
  draft: Draft,
): Promise<number> {
  const now = Math.floor(log.context.now());
  const previous = draft.definition.uses('inCommitTimestamp') ? await base?.timestamp() : undefined;
  return Math.max(now, (previous ?? -Infinity) + 1);
}

async function serialise(
  log: DeltaLog,
  base: DeltaSnapshot | null,
  draft: Draft,
  txnId: string,
  options: CommitOptions,
): Promise<Uint8Array> {
  const timestamp = await commitTime(log, base, draft);
  const recordsTime = draft.definition.uses('inCommitTimestamp');
  const enablesTimes = recordsTime && base !== null && !base.definition.uses('inCommitTimestamp');
  const commitInfo = {
    inCommitTimestamp: recordsTime ? timestamp : undefined,
    timestamp,
    userName: options.writer,
    operation: draft.operation,
    operationParameters: draft.parameters,
    readVersion: base?.state.version,
    isolationLevel: 'Serializable',
    isBlindAppend: draft.isBlindAppend ?? false,
    operationMetrics: Object.fromEntries(
      Object.entries(draft.metrics).map(([name, value]) => [name, String(value)]),
    ),
    tags: draft.definition.uses('rowTracking')
      ? { 'delta.rowTracking.preserved': 'true' }
      : undefined,
    engineInfo: `Lakewright/${PRODUCT_VERSION}`,
    txnId,
  };
  const enablement = enablesTimes
    ? {
        [ENABLEMENT_VERSION]: String(base.state.version + 1),
        [ENABLEMENT_TIMESTAMP]: String(timestamp),
      }
    : {};
  const actions = [
    { commitInfo },
    ...definitionActions(draft, base, enablement),
    ...draft.domains.map((domainMetadata) => ({ domainMetadata })),
    ...draft.removes.map((remove) => ({ remove: { ...remove, deletionTimestamp: timestamp } })),
    ...draft.adds.map((add) => ({ add })),
  ];
  return Buffer.concat(actions.map((action) => Buffer.from(`${stringifyJson(action)}\n`)));
}

async function lostTo(log: DeltaLog, version: number): Promise<CommitOutcome> {
  return conflictWith(await commitsAfter(await Versions.list(log), version - 1, UNATTENDED));
}

/** Writes version `base + 1` unless it exists. Nothing is ever sent twice. */
export async function publish(
  log: DeltaLog,
  base: DeltaSnapshot | null,
  draft: Draft,
  options: CommitOptions = {},
): Promise<CommitOutcome> {
  const version = (base?.state.version ?? -1) + 1;
  const path = log.commitPath(version);
  const txnId = log.context.newId();
  const result = await log.context.storage.write(
    path,
    await serialise(log, base, draft, txnId, options),
    'create-if-absent',
  );
  // Even "exists" can be our own commit, where a reply was lost on the way.
  const landed =
    result === 'written' ||
    (await log.commit(version).then(
      ({ commitInfo }) => commitInfo?.txnId === txnId,
      () => undefined,
    ));
  if (landed) return { outcome: 'committed', version: String(version) };
  if (landed === false) return lostTo(log, version);
  return {
    outcome: 'unknown',
    message: `Lakewright could not find out whether version ${version} was written.`,
    hint: `Do not repeat the change yet. It landed if ${path} exists and has the txnId ${txnId}.`,
  };
}

/** A plan may have sat open for days, and after a drop or a log clean-up a free number proves nothing. */
export async function commitOnto(
  base: DeltaSnapshot,
  draft: Draft,
  options?: CommitOptions,
): Promise<CommitOutcome> {
  const { log } = base;
  const versions = await Versions.list(log);
  const latest = await versions.latest(UNATTENDED);
  if (latest.tableId !== base.tableId || latest.state.version < base.state.version)
    throw tableReplaced(log.root);
  const version = base.state.version + 1;
  if (latest.state.version >= version) return lostTo(log, version);
  const leftover = `.${commitName(version)}.crc`;
  // Hadoop writes this just before or after the commit itself, so only a lasting one is stale.
  if (
    versions.listing.names.has(leftover) &&
    !(await log.context.storage.stat(log.commitPath(version)))
  ) {
    throw new LakewrightError(
      'unsafe-operation',
      `The log has a checksum for version ${version}, and no such commit.`,
      {
        path: join(log.folder, leftover),
        hint: `Spark would reject a new commit ${version}. Find out what happened to the old one, then move ${leftover} out of the log.`,
      },
    );
  }
  return publish(log, base, draft, options);
}

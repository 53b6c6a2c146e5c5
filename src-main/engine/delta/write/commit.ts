import { PRODUCT_VERSION } from '../../../contract/product';
import { PLAN_KEY, type CommitOptions, type CommitOutcome } from '../../model/change';
import { UNATTENDED } from '../../model/context';
import type { Reads } from '../../model/footprint';
import { conflictWith } from '../../model/outcomes';
import { stringifyJson } from '../../model/json';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import { tipOf, type Tip } from '../conflicts/arrivals';
import { LEVEL_NAMES, tableLevel } from '../conflicts/checker';
import type { Definition } from '../definition';
import { commitsAfter } from '../history';
import type { Add, Domain, FileAction } from '../log/actions';
import type { DeltaLog } from '../log/log';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';
import { withoutNulls } from './file-actions';

/** A commit, but for its clock readings and its id. */
export interface Draft {
  operation: string;
  parameters: Record<string, string>;
  metrics: Record<string, number>;
  /** What was read to decide what to write. Without it, any commit in between is a conflict. */
  reads?: Reads;
  /** Only where nothing was read, and files are only added. */
  isBlindAppend?: boolean;
  /** The table's definition afterwards. */
  definition: Definition;
  adds: Add[];
  removes: FileAction[];
  /** `cdc` actions. */
  changeData?: FileAction[];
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
async function commitTime(log: DeltaLog, tip: Tip | null, draft: Draft): Promise<number> {
  const now = Math.floor(log.context.now());
  const previous = draft.definition.uses('inCommitTimestamp') ? await tip?.timestamp() : undefined;
  return Math.max(now, (previous ?? -Infinity) + 1);
}

/** The version that a draft was worked out on, and the one that it goes on top of. */
interface Place {
  log: DeltaLog;
  base: DeltaSnapshot | null;
  tip: Tip | null;
}

const versionAfter = (tip: Tip | null): number => (tip?.version ?? -1) + 1;

async function serialise(
  { log, base, tip }: Place,
  draft: Draft,
  txnId: string,
  options: CommitOptions,
): Promise<Uint8Array> {
  const timestamp = await commitTime(log, tip, draft);
  const recordsTime = draft.definition.uses('inCommitTimestamp');
  const enablesTimes = recordsTime && base !== null && !base.definition.uses('inCommitTimestamp');
  const tags = {
    ...(draft.definition.uses('rowTracking') && { 'delta.rowTracking.preserved': 'true' }),
    ...(options.planId !== undefined && { [PLAN_KEY]: options.planId }),
  };
  const commitInfo = {
    inCommitTimestamp: recordsTime ? timestamp : undefined,
    timestamp,
    userName: options.writer,
    operation: draft.operation,
    operationParameters: draft.parameters,
    readVersion: base?.state.version,
    isolationLevel: LEVEL_NAMES[base ? tableLevel(base) : 'serializable'],
    isBlindAppend: draft.isBlindAppend ?? false,
    operationMetrics: Object.fromEntries(
      Object.entries(draft.metrics).map(([name, value]) => [name, String(value)]),
    ),
    tags: Object.keys(tags).length > 0 ? tags : undefined,
    engineInfo: `Lakewright/${PRODUCT_VERSION}`,
    txnId,
  };
  const enablement = enablesTimes
    ? {
        [ENABLEMENT_VERSION]: String(versionAfter(tip)),
        [ENABLEMENT_TIMESTAMP]: String(timestamp),
      }
    : {};
  const actions = [
    { commitInfo },
    ...definitionActions(draft, base, enablement),
    ...draft.domains.map((domainMetadata) => ({ domainMetadata })),
    ...draft.removes.map((remove) => ({ remove: { ...remove, deletionTimestamp: timestamp } })),
    ...draft.adds.map((add) => ({ add })),
    ...(draft.changeData ?? []).map((cdc) => ({ cdc })),
  ];
  return Buffer.concat(actions.map((action) => Buffer.from(`${stringifyJson(action)}\n`)));
}

/** Writes the version after the tip. Null if another writer has it. Nothing is ever sent twice. */
export async function claim(
  place: Place,
  draft: Draft,
  options: CommitOptions,
): Promise<CommitOutcome | null> {
  const { log, tip } = place;
  const version = versionAfter(tip);
  const path = log.commitPath(version);
  const txnId = log.context.newId();
  const result = await log.context.storage.write(
    path,
    await serialise(place, draft, txnId, options),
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
  if (landed === false) return null;
  return {
    outcome: 'unknown',
    message: `Lakewright could not find out whether version ${version} was written.`,
    hint: `Do not repeat the change yet. It landed if ${path} exists and has the txnId ${txnId}.`,
  };
}

/** Writes version `base + 1` unless it exists, with no check and no second try. */
export async function publish(
  log: DeltaLog,
  base: DeltaSnapshot | null,
  draft: Draft,
  options: CommitOptions = {},
): Promise<CommitOutcome> {
  const tip = base && tipOf(base);
  return (
    (await claim({ log, base, tip }, draft, options)) ??
    conflictWith(await commitsAfter(await Versions.list(log), tip?.version ?? -1, UNATTENDED))
  );
}

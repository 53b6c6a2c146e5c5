import { hasCode } from '../../../contract/errors';
import { PRODUCT_VERSION } from '../../../contract/product';
import { stringifyJson } from '../../codecs/json';
import type { EngineContext } from '../../context';
import { type CommitOptions, type CommitOutcome, PLAN_KEY } from '../../model/commit';
import { conflictWith } from '../../model/outcomes';
import type { Reads } from '../../model/read-write-set';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import { LEVEL_NAMES, tableLevel } from '../conflicts/rules';
import { DeltaDefinition } from '../definition';
import { requireValidCommit, requireValidTable } from '../invariants';
import { noContents, noteFile } from '../invariants/table-state';
import { withoutMistyped } from '../log/action-fields';
import {
  noActions,
  type Add,
  type Domain,
  type FileAction,
  type Transaction,
} from '../log/actions';
import type { DeltaLog } from '../log/log';
import { actionKey } from '../log/paths';
import { domainsAfter, type LogTip } from '../tip';
import { assignRowIds, withoutNulls } from './file-actions';

/**
 * The one writer of Delta commits. `buildCommit` settles a commit to the byte, and `publishCommit`
 * makes one attempt to put it in the log. An ordinary commit retries around both (`rebase.ts`). A
 * repair journals what was built, and publishes it from the journal.
 */

/** A commit without its timestamps and its id, which `buildCommit` adds. */
export interface CommitDraft {
  operation: string;
  parameters: Record<string, string>;
  metrics: Record<string, number>;
  /** What was read to decide what to write. Without it, any commit in between is a conflict. */
  reads?: Reads;
  /** Only where nothing was read, and files are only added. */
  isBlindAppend?: boolean;
  /** The table's definition afterwards. */
  definition: DeltaDefinition;
  adds: Add[];
  removes: FileAction[];
  /** `cdc` actions. */
  changeData?: FileAction[];
  domains: Domain[];
  /** Streaming markers, which `buildCommit` gives their time. */
  transactions?: Transaction[];
  /** A repair may leave damage that it does not mend, and its undo brings damage back. */
  isRepair?: boolean;
  /** Set when rebuilding a lost commit, whose row ids and timestamp are already fixed. */
  rebuilt?: { inCommitTimestamp: number; otherActions: object[] };
}

/** The version that a draft read, and the one that it goes on top of. Null for a new table. */
export type CommitPosition = { base: Pick<LogTip, 'version' | 'definition'>; tip: LogTip } | null;

export interface BuiltCommit {
  version: number;
  content: Buffer;
}

/** Row ids follow the version that a commit lands on, not the one that it read. */
export function withRowIds(place: CommitPosition, draft: CommitDraft): CommitDraft {
  if (!place || draft.rebuilt) return draft;
  const { base, tip } = place;
  const { definition } = draft.definition.protocol === base.definition.protocol ? tip : draft;
  const isSuspended = draft.definition.property('delta.rowTrackingSuspended') === 'true';
  if (!definition.supports('rowTracking') || isSuspended) return draft;
  const marked = { version: tip.version, domains: domainsAfter(tip.domains, draft.domains) };
  const { adds, domains } = assignRowIds(marked, draft.adds, draft.removes);
  const others = draft.domains.filter(({ domain }) => domains[0]?.domain !== domain);
  return { ...draft, adds, domains: [...others, ...domains] };
}

/** Refuses a draft, before it has row ids, whose definition or domains break an invariant. */
export function requireValidDefinition(place: CommitPosition, draft: CommitDraft): void {
  const contents = noContents();
  const tip = place?.tip;
  if (tip?.definition.supports('rowTracking'))
    for (const add of tip.recentAdds()) noteFile(contents, add);
  contents.hasVectors = draft.adds.some(({ deletionVector }) => deletionVector);
  const before = place?.base.definition;
  // Whatever the draft leaves alone is as the commits in between have left it.
  const part = <Key extends 'protocol' | 'metadata'>(key: Key) =>
    (tip && draft.definition[key] === before?.[key] ? tip : draft).definition[key];
  requireValidTable(tip && { ...tip, contents }, {
    definition: new DeltaDefinition(part('protocol'), part('metadata')),
    domains: domainsAfter(tip?.domains ?? new Map<string, string>(), draft.domains),
    contents,
  });
}

/** An in-commit timestamp must exceed the time of the commit before it, whatever our clock says. */
async function commitTime(
  now: number,
  place: CommitPosition,
  { definition }: CommitDraft,
): Promise<number> {
  const previous = definition.uses('inCommitTimestamp') ? await place?.tip.timestamp() : null;
  return Math.max(now, (previous ?? -Infinity) + 1);
}

/** `enablement` is recorded if this commit turns in-commit timestamps on in an existing table. */
function definitionActions(
  before: DeltaDefinition | undefined,
  after: DeltaDefinition,
  enablement: Record<string, string>,
): object[] {
  const { protocol, metadata } = after;
  const enables = after.uses('inCommitTimestamp') && before?.uses('inCommitTimestamp') === false;
  const configuration = { ...metadata.configuration, ...(enables && enablement) };
  return [
    ...(protocol === before?.protocol ? [] : [{ protocol: withoutNulls(protocol) }]),
    ...(metadata === before?.metadata && !enables
      ? []
      : [{ metaData: withoutNulls({ ...withoutMistyped(metadata), configuration }) }]),
  ];
}

/** Every commit passes through here, and is checked against the invariants. Nothing is written. */
export async function buildCommit(
  context: EngineContext,
  place: CommitPosition,
  given: CommitDraft,
  options: CommitOptions = {},
): Promise<BuiltCommit> {
  if (!given.isRepair) requireValidDefinition(place, given);
  const draft = withRowIds(place, given);
  const { definition, rebuilt } = draft;
  const before = place?.base.definition;
  const version = (place?.tip.version ?? -1) + 1;
  const timestamp = await commitTime(Math.floor(context.now()), place, draft);
  const tags = {
    ...(definition.uses('rowTracking') && { 'delta.rowTracking.preserved': 'true' }),
    ...(options.planId !== undefined && { [PLAN_KEY]: options.planId }),
  };
  const commitInfo = {
    inCommitTimestamp: definition.uses('inCommitTimestamp')
      ? (rebuilt?.inCommitTimestamp ?? timestamp)
      : undefined,
    timestamp,
    userName: options.writer,
    operation: draft.operation,
    operationParameters: draft.parameters,
    readVersion: rebuilt ? undefined : place?.base.version,
    isolationLevel: LEVEL_NAMES[tableLevel({ properties: before?.metadata.configuration ?? {} })],
    isBlindAppend: draft.isBlindAppend ?? false,
    operationMetrics: Object.fromEntries(
      Object.entries(draft.metrics).map(([name, value]) => [name, String(value)]),
    ),
    tags: Object.keys(tags).length > 0 ? tags : undefined,
    engineInfo: `Lakewright/${PRODUCT_VERSION}`,
    txnId: context.newId(),
  };
  if (!draft.isRepair) {
    const { adds, removes, domains } = draft;
    const info = { inCommitTimestamp: commitInfo.inCommitTimestamp };
    const actions = { ...noActions(), adds, removes, domains, commitInfo: info };
    requireValidCommit({ actions, definition, keyOf: (action) => actionKey('/', action) });
  }
  const actions = [
    { commitInfo },
    ...definitionActions(before, definition, {
      [ENABLEMENT_VERSION]: String(version),
      [ENABLEMENT_TIMESTAMP]: String(timestamp),
    }),
    ...(rebuilt?.otherActions ?? []),
    ...(draft.transactions ?? []).map((txn) => ({ txn: { ...txn, lastUpdated: timestamp } })),
    ...draft.domains.map((domainMetadata) => ({ domainMetadata })),
    ...draft.removes.map((remove) => ({ remove: { ...remove, deletionTimestamp: timestamp } })),
    ...draft.adds.map((add) => ({ add })),
    ...(draft.changeData ?? []).map((cdc) => ({ cdc })),
  ];
  const lines = actions.map((action) => Buffer.from(`${stringifyJson(action)}\n`));
  return { version, content: Buffer.concat(lines) };
}

/** Whether the log holds exactly this commit. Null if it is absent, or only partly written. */
export async function hasLanded(log: DeltaLog, commit: BuiltCommit): Promise<boolean | null> {
  try {
    const found = await log.context.storage.read(log.commitPath(commit.version));
    if (!commit.content.subarray(0, found.length).equals(found)) return false;
    return found.length === commit.content.length ? true : null;
  } catch (error) {
    if (hasCode(error, 'not-found')) return null;
    throw error;
  }
}

/** Writes the commit unless its version exists. Nothing is ever sent twice. */
export async function publishCommit(log: DeltaLog, commit: BuiltCommit): Promise<CommitOutcome> {
  const { version, content } = commit;
  const path = log.commitPath(version);
  const result = await log.context.storage.write(path, content, 'create-if-absent');
  // Even "exists" can be our own commit, where a reply was lost on the way.
  const landed = result === 'written' || (await hasLanded(log, commit).catch(() => null));
  if (landed) return { outcome: 'committed', version: String(version) };
  if (landed === false) return conflictWith([]);
  const commitInfo = content.subarray(0, content.indexOf('\n')).toString();
  const [, txnId = ''] = /"txnId":"([^"]*)"/.exec(commitInfo) ?? [];
  return {
    outcome: 'unknown',
    message: `Lakewright could not find out whether version ${version} was written.`,
    hint: `Do not repeat the change yet. It landed if ${path} exists and has the txnId ${txnId}.`,
  };
}

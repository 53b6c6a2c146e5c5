import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, stringifyJson, type Json } from '../../codecs/json';
import { rethrowPastLimit } from '../../util/limits';
import { collectAction, noActions, type Actions } from '../log/actions';
import { checksumName, type Checksum } from '../log/checksum';
import { parseCompaction } from '../log/commit-reader';
import { LogState } from '../log/state';
import { withoutNulls } from '../write/file-actions';
import { laterEvidence, type LostCommit, type Reconstruction } from './lost-commit';
import { readIfPresent, type LogSurvey } from './survey';

/** A checksum or log compaction that records the table's state at some version. */
export interface StateRecord {
  name: string;
  version: number;
  state: LogState;
}

/** The actions that a checksum repeats. Those that are not valid are left out. */
export function checksumActions(checksum: Checksum): Actions {
  const actions = noActions();
  const sections = {
    protocol: [checksum.protocol],
    metaData: [checksum.metadata],
    add: checksum.allFiles,
    txn: checksum.setTransactions,
    domainMetadata: checksum.domainMetadata,
  };
  for (const [kind, bodies] of Object.entries(sections)) {
    for (const body of Array.isArray(bodies) ? (bodies as (Json | undefined)[]) : []) {
      try {
        if (isJsonObject(body)) collectAction(actions, kind, body);
      } catch {
        // An invalid action is skipped. The caller checks that it has the actions it needs.
      }
    }
  }
  return actions;
}

async function checksumRecord(
  survey: LogSurvey,
  version: number,
  txnId: Json | undefined,
): Promise<StateRecord | null> {
  const checksum = await survey.checksum(version);
  if (!checksum || !Array.isArray(checksum.allFiles)) return null;
  if (txnId !== undefined && checksum.txnId !== txnId) return null;
  const actions = checksumActions(checksum);
  if (actions.adds.length !== checksum.numFiles || !actions.protocol || !actions.metadata)
    return null;
  const state = new LogState(survey.log.root, version, null);
  state.apply(actions);
  return { name: checksumName(version), version, state };
}

export async function readCompaction(survey: LogSurvey, name: string): Promise<Actions | Error> {
  const bytes = await readIfPresent(survey.context, survey.inLog(name));
  try {
    return parseCompaction(survey.log.root, bytes ?? new Uint8Array());
  } catch (error) {
    rethrowPastLimit(error, 'log compaction', survey.inLog(name));
    return error as Error;
  }
}

/** The nearest checksum that lists every file, or a log compaction that spans the commit. */
export async function findStateRecord(
  survey: LogSurvey,
  version: number,
  partial: Actions,
): Promise<StateRecord | null> {
  for (const { name, start, end } of survey.listing.compactions) {
    const state = start <= version && version <= end ? survey.stateAt(start - 1) : null;
    const actions = state && (await readCompaction(survey, name));
    if (!state || !actions || actions instanceof Error) continue;
    state.apply(actions);
    return { name, version: end, state };
  }
  for (let each = version; each <= survey.latest; each++) {
    const { commitInfo } = each === version ? partial : (survey.commits.get(each) ?? noActions());
    const stateRecord = await checksumRecord(survey, each, commitInfo?.txnId);
    if (stateRecord) return stateRecord;
    if (each > version && survey.commits.has(each)) break;
  }
  return null;
}

/** Rebuilds the commit that, with the later ones, leads exactly to the recorded state. */
export async function statedCommit(
  lost: LostCommit,
  { name, version: end, state }: StateRecord,
): Promise<Reconstruction> {
  const { survey, version, before, live, partial } = lost;
  const { keyOf } = survey;
  const { added, touched, outlived } = laterEvidence(lost, end);
  const target = await survey.liveAdds(state);
  const [had, has] = [new Set(live.map(keyOf)), new Set(target.map(keyOf))];
  const later = [...survey.commits]
    .filter(([each]) => each > version && each <= end)
    .map(([, actions]) => actions);
  const changed = (kind: 'protocol' | 'metadata') =>
    !later.some((actions) => actions[kind]) &&
    stringifyJson(state[kind]) !== stringifyJson(before[kind]);
  const kept = (kind: 'protocol' | 'metadata') =>
    partial.actions[kind] ?? (changed(kind) || !before[kind] ? state[kind] : undefined);
  const [protocol, metaData] = [kept('protocol'), kept('metadata')];
  const isLater = (key: string) =>
    later.some(
      ({ transactions, domains }) =>
        transactions.some(({ appId }) => appId === key) ||
        domains.some(({ domain }) => domain === key),
    );
  const news = <T extends object>(now: Map<string, T>, then: Map<string, T>) =>
    [...now].flatMap(([key, action]) => {
      const isSame = isDeepStrictEqual(withoutNulls(action), withoutNulls(then.get(key) ?? {}));
      return isSame || isLater(key) ? [] : [withoutNulls(action)];
    });
  const early = partial.actions.adds.filter((add) => touched.has(keyOf(add)));
  return {
    grade: 'lossless',
    summary: `Rebuild it from ${name}, which states the table's files exactly.`,
    adds: [
      ...early,
      ...added,
      ...target.filter((add) => !had.has(keyOf(add)) && !touched.has(keyOf(add))),
    ],
    removes: live.filter((add) => !has.has(keyOf(add)) && !outlived.has(keyOf(add))),
    others: [
      ...(protocol ? [{ protocol: withoutNulls(protocol) }] : []),
      ...(metaData ? [{ metaData: withoutNulls(metaData) }] : []),
      ...news(state.transactionActions, before.transactionActions).map((txn) => ({ txn })),
      ...news(state.domainActions, before.domainActions).map((domain) => ({
        domainMetadata: { configuration: '', ...domain, removed: false },
      })),
    ],
    adopted: [],
    losses: [],
    risks: [],
  };
}

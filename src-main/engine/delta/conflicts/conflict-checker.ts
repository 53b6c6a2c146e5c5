import type { Isolation } from '../../../contract/conflicts';
import { member, type Json } from '../../codecs/json';
import { pastReads } from '../../conflicts/past-reads';
import type { ConflictChecker } from '../../model/conflict-checker';
import type { Snapshot } from '../../model/snapshot';
import type { Task } from '../../util/task';
import type { DeltaLog } from '../log/log';
import { unreadableAsNull, Versions } from '../versions';
import { DELTA_ERRORS, deltaClues } from './errors';
import { commitLabel, readWriteSetOf } from './read-write-sets';
import { checkDelta, tableLevel } from './rules';
import { tracesOf } from './traces';

/** Writers record a predicate as text, or as a JSON list of the terms that it joins with AND. */
function recordedPredicate(parameters: Json | undefined): string | null {
  const text = member(parameters, 'predicate');
  if (typeof text !== 'string') return null;
  try {
    const terms: unknown = JSON.parse(text);
    if (!Array.isArray(terms)) return text;
    return terms.length > 1 ? `(${terms.join(') AND (')})` : String(terms[0] ?? 'true');
  } catch {
    return text;
  }
}

export class DeltaConflictChecker implements ConflictChecker {
  readonly check = checkDelta;
  readonly isolationLevels: Isolation[] = ['serializable', 'write-serializable'];
  readonly rowDeletesName = 'deletion vectors';
  readonly errorPatterns = DELTA_ERRORS;
  readonly cluesIn = deltaClues;

  constructor(private readonly log: DeltaLog) {}

  settings(base: Snapshot): ReturnType<ConflictChecker['settings']> {
    const deletionVectors =
      base.properties['delta.enableDeletionVectors']?.toLowerCase() === 'true';
    return { isolation: tableLevel(base), deletionVectors };
  }

  async baseAt(token: string, task: Task): Promise<Snapshot | null> {
    const version = /@(\d+)$/.exec(token)?.[1];
    if (version === undefined) return null;
    const base = await Versions.recent(this.log)
      .then((versions) => versions.at(version, task))
      .catch(unreadableAsNull);
    return base?.token === token ? base : null;
  }

  async past(reference: string, task: Task): ReturnType<ConflictChecker['past']> {
    const versions = await Versions.list(this.log);
    const after = await versions.at(reference, task);
    const { version } = after.state;
    const before = version === 0 ? after : await versions.snapshot(version - 1, task);
    const actions = await this.log.commit(version);
    const written = readWriteSetOf(this.log, before.definition, actions, version);
    const predicate = recordedPredicate(actions.commitInfo?.operationParameters);
    return {
      label: commitLabel(actions, version, await after.timestamp()),
      ...pastReads(written, predicate, before.schema),
    };
  }

  async traces(
    { until, limit }: { until?: string; limit: number },
    task: Task,
  ): ReturnType<ConflictChecker['traces']> {
    const versions = await Versions.list(this.log);
    const newest = until === undefined ? Infinity : (await versions.at(until, task)).state.version;
    const commits = versions.listing.commits.filter((version) => version <= newest);
    const traces = await tracesOf(versions, commits.slice(-limit), task);
    return { traces, hasMore: commits.length > limit };
  }
}

import type { ErrorData } from '../../../contract/errors';
import { withParts, hinted } from '../../../contract/hints';
import { FLOOR_HOURS, MAX_RETAIN_HOURS } from '../../../contract/maintenance';
import { CATALOG_MANAGED } from '../../model/format';
import { HOUR, type Retention } from '../../model/maintenance';
import type { Task } from '../../util/task';
import { CommitTimes } from '../commit-times';
import type { DeltaDefinition } from '../definition';
import { CHECKPOINT_PROTECTION, PROTECTED_BEFORE } from '../evolution/removable-features';
import { commitSteps, type LogListing } from '../log/listing';
import type { DeltaLog } from '../log/log';
import { parseInterval } from '../write/retention';

export const DAY = 24 * HOUR;
const LOG_RETENTION = 'delta.logRetentionDuration';
const LOG_CLEANUP = 'delta.enableExpiredLogCleanup';
const CATALOG_FEATURES = [...CATALOG_MANAGED, 'coordinatedCommits-preview'];

/** The protocol measures retention in whole days, from midnight UTC. */
export const midnightBefore = (time: number) => Math.floor(time / DAY) * DAY;

function statedRetention(definition: DeltaDefinition): number | null {
  const text = definition.property(LOG_RETENTION);
  return text === undefined ? 30 * DAY : parseInterval(text);
}

/** The version before which checkpoints are protected. NaN if the table garbles it. */
export function protectedBefore(definition: DeltaDefinition): number {
  if (!definition.supports(CHECKPOINT_PROTECTION)) return 0;
  const text = definition.property(PROTECTED_BEFORE) ?? '0';
  return /^\d+$/.test(text) ? Number(text) : NaN;
}

function refusalOf(definition: DeltaDefinition): ErrorData | null {
  const unsafe = (message: string, step: string): ErrorData => ({
    code: 'unsafe-operation',
    message,
    ...hinted(withParts`${step} with ${{ action: 'alter' }} first.`),
  });
  if (CATALOG_FEATURES.some((feature) => definition.supports(feature))) {
    return {
      code: 'unsupported',
      message: "A catalog manages this table's log, and only the catalog may clean it up.",
      hint: "Use the catalog's own maintenance.",
    };
  }
  const refusal = definition.writeRefusal();
  if (refusal) return refusal.data;
  if ((definition.property(LOG_CLEANUP)?.toLowerCase() ?? 'true') !== 'true')
    return unsafe(`The table keeps its whole log, by ${LOG_CLEANUP}.`, 'Set that to true');
  if (statedRetention(definition) === null) {
    const message = `The table's ${LOG_RETENTION} is not an interval such as "interval 30 days".`;
    return unsafe(message, 'Correct the property');
  }
  if (!Number.isNaN(protectedBefore(definition))) return null;
  return {
    code: 'unsafe-operation',
    message: `The table's ${PROTECTED_BEFORE} is not a version.`,
    hint: 'Correct the property with the engine that set it.',
  };
}

export function logRetention(definition: DeltaDefinition): Retention {
  const stated = Math.ceil((statedRetention(definition) ?? 30 * DAY) / HOUR);
  const hours = Math.max(FLOOR_HOURS, Math.min(MAX_RETAIN_HOURS, stated));
  return {
    hours,
    floorHours: hours,
    ...(hours > FLOOR_HOURS && { floorSetting: LOG_RETENTION }),
    refusal: refusalOf(definition),
  };
}

export interface LogAt {
  log: DeltaLog;
  /** Of the whole log. */
  listing: LogListing;
  /** The latest version's. */
  definition: DeltaDefinition;
}

/**
 * The versions that the log may start from, newest first. Each has a checkpoint and its commit, and
 * was committed by the cut-off. Whether a checkpoint is sound or protected is not looked at.
 */
export async function expiredCheckpoints(
  { log, listing, definition }: LogAt,
  cutoff: number,
  task: Task,
): Promise<number[]> {
  const times = new CommitTimes(log, listing, definition, task);
  const checkpointed = new Set(listing.checkpoints.map(({ version }) => version));
  // Readers follow the pointer first, so the checkpoint that it names must stay.
  const last = listing.hint?.version ?? Infinity;
  const found: number[] = [];
  for (const { version, entry } of await log.filesOf(commitSteps(listing), listing, task)) {
    // Spark goes by a file's time even where commits state their own, so both must have expired.
    const modified = entry?.modified ?? 0;
    if (version > last || modified <= 0 || modified > cutoff) break;
    if (!checkpointed.has(version)) continue;
    const time = (await times.of(version)) ?? Infinity;
    if (time > cutoff) break;
    // A time that was adjusted to follow an earlier commit would change once that commit is gone.
    if (time === modified || times.isInCommit(version)) found.unshift(version);
  }
  return found;
}

/** How many commits a clean-up by the table's own retention would delete, going by names and times. */
export async function expiredCommits(at: LogAt, task: Task): Promise<number> {
  const { hours, refusal } = logRetention(at.definition);
  if (refusal) return 0;
  const cutoff = midnightBefore(at.log.context.now() - hours * HOUR);
  const [start = 0] = await expiredCheckpoints(at, cutoff, task);
  if (start < protectedBefore(at.definition)) return 0;
  return at.listing.commits.filter((version) => version < start).length;
}

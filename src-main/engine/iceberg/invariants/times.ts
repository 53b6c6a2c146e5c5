import { warning } from '../../../contract/plans';
import { jsonNumber, type JsonObject } from '../../codecs/json';
import { formatInstant } from '../../model/temporal';
import { TOLERATED_SKEW_MS } from '../catalogs/metadata/clock';
import { longAt, numberAt } from '../catalogs/metadata/fields';
import { currentSnapshotId } from '../catalogs/metadata/state';
import {
  cannotOpen,
  effect,
  inferred,
  JAVA,
  objectsAt,
  withEach,
  type MetadataInvariant,
} from './invariant';
import { snapshotsById } from './snapshots';

const TIME = 'timestamp-ms';
const UPDATED = 'last-updated-ms';
const LOGS = ['snapshot-log', 'metadata-log'];
/** No clock is this far out by drift or by its time zone. */
const DAY_MS = 86_400_000;

const TIME_TRAVEL = warning(
  'times-changed',
  'A read as of a time near the changed entries may give another snapshot than before.',
);

/** A log's times, and then the time of the file itself. */
function timesOf(json: JsonObject, log: string): number[] {
  const times = objectsAt(json, log).map((entry) => numberAt(entry, TIME) ?? 0);
  return [...times, numberAt(json, UPDATED) ?? times.at(-1) ?? 0];
}

function stepsBack(times: number[]): number[] {
  return times.flatMap((time, index) =>
    time - (times[index - 1] ?? time) < -TOLERATED_SKEW_MS ? index : [],
  );
}

/** Raises the times after a step back, or lowers those before it: whichever changes fewer. */
function inOrder(times: number[]): number[] {
  let [most, least] = [-Infinity, Infinity];
  const raised = times.map((time) => (most = Math.max(most, time)));
  const lowered = times
    .toReversed()
    .map((time) => (least = Math.min(least, time)))
    .reverse();
  const changes = (some: number[]) => some.filter((time, index) => time !== times[index]).length;
  return changes(lowered) < changes(raised) ? lowered : raised;
}

function ordered(json: JsonObject, log: string): JsonObject {
  const entries = objectsAt(json, log);
  const logged = timesOf(json, log);
  const suspects = new Set(stepsBack(logged).flatMap((index) => [index - 1, index]));
  if (suspects.size === 0) return json;
  // A snapshot becomes current when it is made, unless the table went back to it.
  const witnessed = logged.map((time, index) => {
    const snapshot = snapshotsById(json).get(longAt(entries[index], 'snapshot-id'));
    return suspects.has(index) ? (numberAt(snapshot, TIME) ?? time) : time;
  });
  const times = stepsBack(witnessed).length === 0 ? witnessed : inOrder(logged);
  return {
    ...json,
    [log]: entries.map((entry, index) => ({ ...entry, [TIME]: times[index] })),
    [UPDATED]: times.at(-1),
  };
}

const logsInOrder: MetadataInvariant = {
  code: 'times-out-of-order',
  source: "Java's TableMetadata, which allows times to run back by one minute",
  affects: cannotOpen(JAVA),
  check(json) {
    const evidence = LOGS.flatMap((log) => {
      const times = timesOf(json, log);
      return stepsBack(times).map((index) => {
        const later = index === times.length - 1 ? UPDATED : `entry ${index + 1}`;
        const seconds = Math.round(((times[index - 1] ?? 0) - (times[index] ?? 0)) / 1000);
        return `Entry ${index} of ${log} is ${seconds} seconds after ${later}.`;
      });
    });
    if (evidence.length === 0) return null;
    return {
      title: 'Times in the metadata run backwards',
      evidence,
      repair: inferred('Put the times in order.', LOGS.reduce(ordered, json), TIME_TRAVEL),
    };
  },
};

const logEndsAtCurrent: MetadataInvariant = {
  code: 'times-out-of-order',
  source: "Java's TableMetadata.Builder.updateSnapshotLog",
  affects: effect(JAVA, 'Give another snapshot for the present time, and cannot expire snapshots.'),
  check(json) {
    const log = objectsAt(json, 'snapshot-log');
    const [current, last] = [currentSnapshotId(json), longAt(log.at(-1), 'snapshot-id')];
    if (current === undefined || last === undefined || last === current) return null;
    const time = Math.max(...timesOf(json, 'snapshot-log').slice(-2));
    const entry = { [TIME]: time, 'snapshot-id': jsonNumber(current) };
    return {
      title: 'The snapshot log does not end at the current snapshot',
      evidence: [`It ends at ${last}, and the current snapshot is ${current}.`],
      isAdvice: true,
      repair: inferred('Add the current snapshot to the log.', {
        ...json,
        'snapshot-log': [...log, entry],
      }),
    };
  },
};

/** `written` is the later of now and the file's time in storage, since either clock may be slow. */
export function notInFuture(written: number): MetadataInvariant {
  return {
    code: 'times-out-of-order',
    source: "Java's TableMetadata: a commit may not be older than the one before",
    affects: effect([...JAVA, 'Lakewright'], 'Cannot commit until that time.'),
    check(json) {
      const updated = numberAt(json, UPDATED) ?? 0;
      if (updated <= written + DAY_MS) return null;
      const capped = (item: JsonObject) =>
        (numberAt(item, TIME) ?? 0) > written ? { ...item, [TIME]: written } : item;
      const mended = [...LOGS, 'snapshots'].reduce<JsonObject>(
        (some, list) => withEach(some, list, capped),
        { ...json, [UPDATED]: written },
      );
      return {
        title: 'The last change is dated in the future',
        evidence: [
          `${UPDATED} is ${Math.floor((updated - written) / DAY_MS)} days or more after ${formatInstant(written)}.`,
        ],
        repair: inferred(
          'Set the later times back to when the file was written.',
          mended,
          TIME_TRAVEL,
        ),
      };
    },
  };
}

export const TIME_INVARIANTS = [logsInOrder, logEndsAtCurrent];

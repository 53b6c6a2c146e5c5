import type { Json, JsonObject } from '../../../codecs/json';
import { listAt, longAt } from './fields';

/** Takes snapshots out of raw metadata, with all that describes them. */
export function removeSnapshots(metadata: JsonObject, ids: Set<bigint | undefined>): void {
  const goes = (entry: Json) => ids.has(longAt(entry, 'snapshot-id'));
  for (const key of ['snapshots', 'statistics', 'partition-statistics'])
    if (key in metadata) metadata[key] = listAt(metadata, key).filter((entry) => !goes(entry));
  // With a hole in the log, time travel into it would give the snapshot before: a wrong answer.
  const log = listAt(metadata, 'snapshot-log');
  metadata['snapshot-log'] = log.slice(log.findLastIndex(goes) + 1);
}

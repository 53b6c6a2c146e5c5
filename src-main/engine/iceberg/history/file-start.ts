import type { Json, JsonObject } from '../../codecs/json';
import { longAt, numberAt } from '../catalogs/metadata/fields';
import type { SnapshotRecord, TableMetadata } from '../metadata/table-metadata';
import { beforeSnapshots, refIds, type Skimmed } from './skim';

/**
 * Java writes a metadata file's snapshots after all that an outline needs. If none has expired since
 * the file was written, the current metadata has them too, so only the file's start need be read.
 */

export const START_BYTES = 2 ** 17;
/** With fewer, the whole file is not much longer than its start. */
const MANY_SNAPSHOTS = 500;

/** A writer that has not put one of these first may have put it last. */
const OUTLINED = [
  ...['format-version', 'table-uuid', 'location', 'last-updated-ms', 'last-sequence-number'],
  ...['schemas', 'current-schema-id', 'partition-specs', 'default-spec-id'],
  ...['sort-orders', 'default-sort-order-id', 'properties', 'current-snapshot-id', 'refs'],
];

/** Completes the starts of a table's earlier metadata files from its current one. */
export class FileStarts {
  readonly #times: number[];

  private constructor(
    private readonly current: TableMetadata,
    private readonly snapshots: SnapshotRecord[],
  ) {
    this.#times = snapshots.map(({ timestamp }) => timestamp);
  }

  /** Undefined unless the snapshots are many, and are listed in order with no number missing. */
  static of(current: TableMetadata): FileStarts | undefined {
    const snapshots = [...current.snapshots.values()];
    const first = current.lastSequenceNumber - snapshots.length + 1;
    // Every snapshot from format version 1 has the number 0, so a lost one would leave no gap.
    const isUnbroken =
      first > 0 &&
      snapshots.length === (current.json.snapshots as Json[] | undefined)?.length &&
      snapshots.every(({ sequenceNumber }, index) => sequenceNumber === first + index);
    return isUnbroken && snapshots.length >= MANY_SNAPSHOTS
      ? new FileStarts(current, snapshots)
      : undefined;
  }

  /** Undefined if only the whole file can tell. */
  complete(start: Uint8Array): Skimmed | undefined {
    const found = beforeSnapshots(start);
    const [oldest] = this.snapshots;
    if (!found || !oldest || !OUTLINED.every((key) => key in found.json)) return undefined;
    const { json, firstSnapshot } = found;
    if (String(longAt(firstSnapshot, 'snapshot-id')) !== oldest.id) return undefined;
    const count = (numberAt(json, 'last-sequence-number') ?? 0) - oldest.sequenceNumber + 1;
    const places = [...refIds(json)].map(
      (id) => (this.current.snapshots.get(id)?.sequenceNumber ?? Infinity) - oldest.sequenceNumber,
    );
    if (count < 2 || count > this.snapshots.length || places.some((place) => place >= count))
      return undefined;
    const all = this.current.json.snapshots as JsonObject[];
    const snapshots = places.map((place) => all[place] ?? null);
    return { json: { ...json, snapshots }, times: this.#times.slice(0, count) };
  }
}

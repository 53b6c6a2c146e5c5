import { mapBounded } from '../../../util/concurrency';
import { TOLERATED_SKEW_MS } from '../../catalogs/metadata/clock';
import { unreachableAs } from '../../damage';
import type { TableState } from '../../state';

/** How many of the newest metadata files and manifest lists are compared. */
const WITNESSES = 4;
/** A metadata file is written within this long of its commit's manifest list. */
const COMMIT_MS = 2000;

/** When the lost metadata file was written, as far as anything says. */
export interface LostTimes {
  /** The torn file's time in storage. It is later than its commit if it was cut afterwards. */
  modified: number | undefined;
  /** Its own `last-updated-ms`, by its writer's clock. */
  recorded: number | undefined;
}

/** Where a file's time in storage places it among the lost commits. */
export interface CommitWindow {
  /** When the last sound metadata file was written. */
  start: number;
  /** False where the file was written before the last sound metadata file, or after the lost one. */
  admits(modified: number): boolean;
  /** Whether the lost file was written straight after this one. */
  isJustBefore(modified: number): boolean;
  /** Whether the lost file says that it was written long after this one. */
  isLongBefore(modified: number): boolean;
  /** False where storage's times are those of a copy. They then say nothing. */
  isDated: boolean;
}

/**
 * When the state's metadata file was written. Null unless storage's times agree with those in the
 * metadata, in value and in order: a copy resets them.
 */
async function writtenAt({ metadata, locations, services }: TableState): Promise<number | null> {
  const timeOf = (location: string) =>
    services.storage.stat(location).then((entry) => entry?.modified, unreachableAs(undefined));
  const own = await timeOf(metadata.file);
  if (!own || Math.abs(own - metadata.lastUpdated) > TOLERATED_SKEW_MS) return null;
  const dated = async (files: { path: string; timestamp: number }[]) =>
    (
      await mapBounded(files.slice(-WITNESSES), async ({ path, timestamp }) => {
        const modified = await timeOf(locations.resolve(path));
        return modified ? [{ timestamp, modified }] : [];
      })
    ).flat();
  const files = [
    ...(await dated(metadata.metadataLog)),
    { timestamp: metadata.lastUpdated, modified: own },
  ];
  const lists = await dated(
    [...metadata.snapshots.values()].flatMap(({ manifests: path, timestamp }) =>
      typeof path === 'string' ? { path, timestamp } : [],
    ),
  );
  const all = [...files, ...lists];
  const isInOrder = all.every((a) =>
    all.every((b) => a.timestamp >= b.timestamp || a.modified <= b.modified),
  );
  return isInOrder ? own : null;
}

export async function commitWindow(earlier: TableState, lost: LostTimes): Promise<CommitWindow> {
  const { lastUpdated } = earlier.metadata;
  const start = await writtenAt(earlier);
  if (start === null) {
    const never = () => false;
    return {
      start: lastUpdated,
      admits: () => true,
      isJustBefore: never,
      isLongBefore: never,
      isDated: false,
    };
  }
  const modified = lost.modified !== undefined && lost.modified >= start ? lost.modified : Infinity;
  // By storage's clock, if the lost file's writer had the same clock as the one before.
  const recorded = (lost.recorded ?? Infinity) + Math.max(0, start - lastUpdated) + 1;
  const end = Math.min(modified, recorded + TOLERATED_SKEW_MS);
  const moment = modified - recorded > COMMIT_MS || modified === Infinity ? recorded : modified;
  return {
    start,
    admits: (time) => time >= start && time <= end,
    isJustBefore: (time) => time <= moment && moment - time <= COMMIT_MS,
    isLongBefore: (time) => recorded !== Infinity && recorded - time > TOLERATED_SKEW_MS,
    isDated: true,
  };
}

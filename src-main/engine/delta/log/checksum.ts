import { count, plural } from '../../../contract/text';
import { isJsonObject, jsonText, member, type JsonObject } from '../../codecs/json';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import type { Actions } from './actions';
import { escapesChecksum, isVouchedFor, shortfall } from './completeness';
import { commitName, type LogListing } from './listing';
import type { LogFiles } from './log-files';
import { resolvePath } from './paths';
import { LogState } from './state';

/** An `N.crc`: what its writer knew the table to hold at that version. */
export interface Checksum extends JsonObject {
  numFiles: number;
  tableSizeBytes: number;
}

export function checksumName(version: number): string {
  return commitName(version).replace(/json$/, 'crc');
}

/** Null if there is none, or none that parses. */
export async function readChecksum(
  log: LogFiles,
  listing: LogListing,
  version: number,
): Promise<Checksum | null> {
  if (!listing.names.has(checksumName(version))) return null;
  const json = await log.optionalJson(checksumName(version));
  const isSound =
    isJsonObject(json) &&
    typeof json.numFiles === 'number' &&
    typeof json.tableSizeBytes === 'number';
  return isSound ? (json as Checksum) : null;
}

/** How a checksum differs from the log, as a clause; null if it does not. */
export async function disagreement(
  checksum: Checksum,
  state: LogState,
  task: Task,
): Promise<string | null> {
  const { files, bytes } = await state.sums(task);
  if (files === checksum.numFiles && bytes === checksum.tableSizeBytes) return null;
  return `${checksumName(state.version)} records ${plural(checksum.numFiles, 'file')} of ${count(checksum.tableSizeBytes)} bytes, and the log gives ${count(files)} of ${count(bytes)}`;
}

/** Whether the checksum was written by that very transaction. */
export function isChecksumOf({ txnId }: Checksum, commit: Actions | undefined): boolean {
  return typeof txnId === 'string' && txnId === commit?.commitInfo?.txnId;
}

/** Whether none of a checksum's files is in storage. It is then no evidence against the log. */
async function listsPhantoms(
  { context, root }: LogFiles,
  { allFiles }: Checksum,
): Promise<boolean> {
  const paths = Array.isArray(allFiles)
    ? allFiles.map((add) => jsonText(member(add, 'path') ?? ''))
    : [];
  const entries = await mapBounded(paths, (path) => context.storage.stat(resolvePath(root, path)));
  return paths.length > 0 && entries.every((entry) => entry === null);
}

export interface ShortCommit {
  version: number;
  /** The evidence of truncation, as a clause for a message. */
  reason: string;
}

/**
 * The first commit that was cut at a line end, by its own metrics or by a checksum. `tail` holds
 * the commits that were replayed into `state`, by version.
 */
export async function findShortCommit(
  log: LogFiles,
  listing: LogListing,
  state: LogState,
  tail: Map<number, Actions>,
  task: Task,
): Promise<ShortCommit | null> {
  const shorts = [...tail].flatMap(([version, actions]) => {
    const reason = shortfall(actions, version);
    return reason === null ? [] : [{ version, reason, escapes: escapesChecksum(actions, version) }];
  });
  const [short = null] = shorts;
  const suspects = [...tail]
    .filter(([, actions]) => !isVouchedFor(actions))
    .map(([version]) => version);
  if (!short && suspects.length === 0) return null;
  const checksum = await readChecksum(log, listing, state.version);
  if (!checksum) return short;
  const reason = await disagreement(checksum, state, task);
  if (reason === null) return shorts.find(({ escapes }) => escapes) ?? null;
  // A checksum of another transaction is merely stale.
  if (short || !isChecksumOf(checksum, tail.get(state.version))) return short;
  if (await listsPhantoms(log, checksum)) return null;

  const disagreesAt = async (version: number) => {
    const earlier = new LogState(log.root, version, state.checkpoint);
    for (const [each, actions] of tail) if (each <= version) earlier.apply(actions);
    const recorded = await readChecksum(log, listing, version);
    return recorded !== null && (await disagreement(recorded, earlier, task)) !== null;
  };
  for (const version of suspects) {
    if ((await disagreesAt(version)) && !(await disagreesAt(version - 1)))
      return { version, reason };
  }
  return null;
}

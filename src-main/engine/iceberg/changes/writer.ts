import { hasCode, unsafe } from '../../../contract/errors';
import type { JsonObject } from '../../codecs/json';
import type { CommitOutcome } from '../../model/commit';
import { UNATTENDED } from '../../util/task';
import {
  requirementsFor,
  type CommitRequest,
  type SwapOutcome,
  type TablePointer,
  type Update,
} from '../catalogs';
import { MetadataDraft, StaleUpdate } from '../catalogs/metadata/draft';
import { nextMetadata } from '../catalogs/metadata/next';
import { requireSoundBase, requireSoundResult } from '../invariants';
import { stateOf, type TableState } from '../state';
import type { Prepared } from './attempt';

/**
 * The one writer of Iceberg commits. `buildCommit` settles a commit, and `publishCommit` makes one
 * attempt to swap it in. An ordinary commit retries around both (`commit.ts`). A repair journals
 * its updates, or the metadata file that they lead to, and publishes them from the journal.
 */

const UNKNOWN_HINT =
  "Look for the change in the table's history before making it again. None of its files has been deleted.";

/** The metadata as the updates leave it. Null if they are stale, which the catalog will say. */
function drafted(base: TableState, updates: Update[]): JsonObject | null {
  const draft = new MetadataDraft(base.metadata.json);
  try {
    draft.apply(updates);
  } catch (error) {
    if (error instanceof StaleUpdate) return null;
    throw error;
  }
  return draft.metadata;
}

/**
 * Every commit passes through here, with the state that it goes on top of. Nothing is written.
 * It is refused if the base or the result breaks an invariant.
 * `refs` are those that were read, and must not move.
 */
export function buildCommit(
  base: TableState,
  updates: Update[],
  { refs = [], isRepair = false }: { refs?: string[]; isRepair?: boolean } = {},
): CommitRequest {
  if (!isRepair) requireSoundBase(base.metadata, true);
  const next = drafted(base, updates);
  if (next) requireSoundResult(base.metadata, next, isRepair);
  return { requirements: requirementsFor(base.metadata.json, updates, refs), updates };
}

/** The content of the next metadata file, for a caller that puts that file in place itself. */
export function metadataAfter(
  base: TableState,
  updates: Update[],
  options?: { isRepair: boolean },
): JsonObject {
  const { metadata, locations, services } = base;
  const request = buildCommit(base, updates, options);
  const next = nextMetadata(
    metadata.json,
    locations.record(metadata.file),
    request,
    services.now(),
  );
  if ('metadata' in next) return next.metadata;
  throw unsafe(next.conflict, 'Nothing was changed. Make a new plan.');
}

/** It throws, or gives `conflicted`, only where the commit has certainly not landed. */
export async function publishCommit(
  pointer: TablePointer,
  base: TableState,
  request: CommitRequest,
  expected: Omit<Prepared, 'updates'>,
  signal?: AbortSignal,
): Promise<CommitOutcome> {
  /** Null if the table cannot be read to find out. */
  const hasLanded = async (): Promise<boolean | null> => {
    try {
      const later = stateOf(base.services, await pointer.load(UNATTENDED));
      return later.tableId === base.tableId && expected.hasLanded(later);
    } catch {
      return null;
    }
  };
  const committed = { outcome: 'committed', version: expected.version } as const;
  // A gateway can resend a request that succeeded, and pass on the second try's failure.
  let swap: SwapOutcome;
  try {
    swap = await pointer.commit(request, signal);
  } catch (error) {
    if (hasCode(error, 'catalog-failed', 'access-denied') && (await hasLanded())) return committed;
    throw error;
  }
  if (swap.outcome === 'committed') return committed;
  const landed = await hasLanded();
  if (landed) return committed;
  // Not finding a commit whose reply was lost proves nothing: it may land yet.
  return swap.outcome === 'unknown' || landed === null
    ? { outcome: 'unknown', message: swap.message, hint: UNKNOWN_HINT }
    : { outcome: 'conflicted', message: swap.message, winners: [] };
}

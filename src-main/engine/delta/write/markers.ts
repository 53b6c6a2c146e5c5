import { invalidInput, unsafe } from '../../../contract/errors';
import { warning, type PlanItem, type Risk } from '../../../contract/plans';
import { listed } from '../../../contract/text';
import { jsonInteger, jsonNumber } from '../../codecs/json';
import type { Task } from '../../util/task';
import { LogDamage } from '../log/damage';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';

/** The batch that a commit sets each application's `txn` marker to. */
export type MarkerMoves = Map<string, bigint>;

/** No action removes a marker. Spark takes an application without one to be at this batch. */
const NO_BATCH = -1n;

const MOVERS = new Set<unknown>(['RESTORE', 'REVERT']);

const batchAt = ({ state }: DeltaSnapshot, appId: string) =>
  jsonInteger(state.transactionActions.get(appId)?.version) ?? NO_BATCH;

export const batchText = (batch: bigint | string) =>
  String(batch) === String(NO_BATCH) ? 'No batch' : `Batch ${batch}`;

/** Sets the named markers to what they were at `target`. */
export function markersAt(base: DeltaSnapshot, target: DeltaSnapshot, ids: string[]): MarkerMoves {
  const known = [...base.state.transactions.keys()].sort();
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined) {
    throw invalidInput(
      `The table has no streaming marker for ${unknown}.`,
      known.length > 0 ? `It has markers for ${listed(known)}.` : 'Restore without a marker.',
    );
  }
  const moved = ids.filter((id) => batchAt(base, id) !== batchAt(target, id));
  return new Map(moved.map((id) => [id, batchAt(target, id)]));
}

/**
 * Takes back what restores and reverts from `first` to `last` did to markers. Batches that return
 * to the table must be marked again, or their stream could write them a second time.
 */
export async function markersUndone(
  base: DeltaSnapshot,
  first: number,
  last: number,
  task: Task,
): Promise<MarkerMoves> {
  const moves: MarkerMoves = new Map();
  if (base.state.transactionActions.size === 0) return moves;
  const versions = await (await Versions.recent(base.log, task)).reaching(first - 1);
  const run = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const ids = (await base.log.commits(run, task, versions.listing)).flatMap((actions) =>
    actions instanceof LogDamage || !MOVERS.has(actions.commitInfo?.operation)
      ? []
      : actions.transactions.map(({ appId }) => appId),
  );
  if (ids.length === 0) return moves;
  const [parent, commit] = [
    await versions.snapshot(first - 1, task),
    await versions.snapshot(last, task),
  ];
  for (const id of ids) {
    const [before, after, now] = [batchAt(parent, id), batchAt(commit, id), batchAt(base, id)];
    if (now === after && now !== before) moves.set(id, before);
    // Resent batches need not be cut as the first ones were, so no marker fits the mixture.
    else if (after < now && now < before) {
      throw unsafe(
        `Cannot revert version ${first}: it set the marker of ${id} back from batch ${before}, and that writer has since reached batch ${now}.`,
        `Let the writer catch up, or restore version ${first - 1}, which undoes the later commits too.`,
      );
    }
  }
  return moves;
}

export function markerActions(moves: MarkerMoves) {
  return [...moves].map(([appId, batch]) => ({ appId, version: jsonNumber(batch) }));
}

export function markerItems(base: DeltaSnapshot, moves: MarkerMoves): PlanItem[] {
  return [...moves].map(([key, batch]) => ({
    topic: 'streaming',
    key,
    before: batchText(batchAt(base, key)),
    after: batchText(batch),
  }));
}

export function markerRisks(base: DeltaSnapshot, moves: MarkerMoves): Risk[] {
  return [...moves].map(([id, batch]) => {
    if (batch > batchAt(base, id)) {
      return warning(
        'marker-set-forward',
        `The table will skip the batches of ${id} up to ${batch} again. If you set that writer's checkpoint back, put it as it was, or new rows in those batches are lost.`,
      );
    }
    const [which, files] =
      batch === NO_BATCH
        ? ['every batch', 'all the files']
        : [`the batches after ${batch}`, `the files numbered above ${batch}`];
    return warning(
      'marker-set-back',
      `The table will take ${which} of ${id} again. Stop that writer first. A Spark stream sends them only once you remove ${files} from offsets/ and commits/ in its checkpoint.`,
    );
  });
}

/** `streams` are the applications whose batches a change undoes. */
export function unsentBatchRisks(streams: string[], moves: MarkerMoves): Risk[] {
  const staying = streams.filter((id) => !moves.has(id));
  const message = `The markers of ${staying.join(', ')} stay where they are, so the undone batches will not be sent again.`;
  return staying.length > 0 ? [warning('batches-not-resent', message)] : [];
}

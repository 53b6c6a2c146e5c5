import { LakewrightError } from '../../../contract/errors';
import type { CommitOptions, CommitOutcome, StagedChange } from '../../model/commit';
import { isInside, relativeTo } from '../../storage/locations';
import type { Task } from '../../util/task';
import { DeltaDefinition } from '../definition';
import { vectorLocation } from '../deletion-vectors';
import type { FileAction } from '../log/actions';
import { encodePath, resolvePath } from '../log/paths';
import { takeCheckpoint } from '../maintenance/checkpoints';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';
import type { CommitDraft } from '../write/commit';
import { stage } from '../write/staging';
import { removalOf, withoutProperties } from './removable-features';

/**
 * Dropping a reader feature, in Spark's order. Commits under the old protocol turn the feature off
 * and get a checkpoint each. Only then is the protocol lowered, so a reader that lacks the feature
 * never replays a commit that used it. The table is sound after each of these steps.
 */

/** Spark falls back at most two checkpoints from one that it cannot read. */
export const BARRIER_COMMITS = 3;

const NOTHING: Pick<StagedChange, 'files' | 'items' | 'risks'> = {
  files: { added: [], removed: [] },
  items: [],
  risks: [],
};

/** A vacuum that knows no deletion vectors keeps their files only if tombstones name them. */
async function vectorTombstones(
  { state, log: { root } }: DeltaSnapshot,
  task: Task,
): Promise<FileAction[]> {
  const [vectors, named] = [new Set<string>(), new Set<string>()];
  for await (const removes of state.tombstones(task)) {
    for (const { path, deletionVector } of removes) {
      const location = deletionVector && vectorLocation(root, deletionVector);
      if (location) vectors.add(location);
      else if (!deletionVector) named.add(resolvePath(root, path));
    }
  }
  return [...vectors]
    .filter((location) => !named.has(location) && isInside(root, location))
    .map((location) => ({ path: encodePath(relativeTo(root, location)), dataChange: false }));
}

function switchedOff(definition: DeltaDefinition, dropped: string[]): DeltaDefinition {
  const { protocol, metadata } = definition;
  const switches = dropped.flatMap((name) => removalOf(name)?.switches ?? []);
  const configuration = withoutProperties(metadata.configuration, switches);
  const isSame = Object.keys(configuration).length === Object.keys(metadata.configuration).length;
  return isSame ? definition : new DeltaDefinition(protocol, { ...metadata, configuration });
}

async function checkpointed({ log, state }: DeltaSnapshot, task: Task): Promise<DeltaSnapshot> {
  const next = async () => (await Versions.list(log)).snapshot(state.version + 1, task);
  const snapshot = await next();
  if (snapshot.state.checkpoint?.version !== snapshot.state.version)
    await takeCheckpoint(snapshot, task);
  return next();
}

const unfinished = (base: DeltaSnapshot) =>
  `The feature was not dropped. The commits after version ${base.version} that prepared for it only turned it off, and changed no row.`;

function explained(error: unknown, base: DeltaSnapshot): unknown {
  if (!(error instanceof LakewrightError)) return error;
  return LakewrightError.from({ ...error.data, message: `${error.message} ${unfinished(base)}` });
}

/** Commits `draft` as version `base + BARRIER_COMMITS + 1`, or not at all. */
export async function commitBehindBarrier(
  base: DeltaSnapshot,
  draft: CommitDraft,
  dropped: string[],
  task: Task,
  options: CommitOptions = {},
): Promise<CommitOutcome> {
  let tip = base;
  const commit = async (next: CommitDraft, given: CommitOptions) => {
    const staged = stage(tip, { ...next, reads: { kind: 'pinned' } }, NOTHING);
    const outcome = await staged.commit(task, given).catch((error: unknown) => {
      throw tip === base ? error : explained(error, base);
    });
    return tip !== base && outcome.outcome === 'conflicted'
      ? {
          ...outcome,
          message: `${outcome.message} ${unfinished(base)} Pause other writers, and drop it again.`,
        }
      : outcome;
  };
  for (let count = 0; count < BARRIER_COMMITS; count++) {
    const isFirst = count === 0;
    const outcome = await commit(
      {
        operation: 'PREPARE DROP FEATURE',
        parameters: { featureName: dropped.join() },
        metrics: {},
        definition: switchedOff(tip.definition, dropped),
        adds: [],
        removes:
          isFirst && dropped.includes('deletionVectors') ? await vectorTombstones(tip, task) : [],
        domains: [],
      },
      { writer: options.writer },
    );
    if (outcome.outcome === 'unknown')
      return {
        ...outcome,
        hint: 'That commit only prepared the drop, and changes no row. Drop the feature again.',
      };
    if (outcome.outcome !== 'committed') return outcome;
    tip = await checkpointed(tip, task).catch((error: unknown) => {
      throw explained(error, base);
    });
  }
  const outcome = await commit(draft, options);
  // It serves readers that check every protocol which they replay. The drop stands without it.
  if (outcome.outcome === 'committed') await checkpointed(tip, task).catch(() => undefined);
  return outcome;
}

import type { StagedChange } from '../../model/commit';
import type { Task } from '../../util/task';
import { changedFiles } from '../changed-files';
import { CLUSTERING_DOMAIN } from '../domains';
import type { DeltaSnapshot } from '../snapshot';
import { markersAt } from './markers';
import { vacuumRisks } from './retention';
import { stageRollback, streamsBetween } from './rollback';
import { settleDefinition } from './settled-metadata';

export async function stageRestore(
  base: DeltaSnapshot,
  target: DeltaSnapshot,
  markers: string[],
  task: Task,
): Promise<StagedChange> {
  const files = await changedFiles(base, target, task);
  return stageRollback(base, {
    operation: 'RESTORE',
    parameters: { version: target.version },
    definition: settleDefinition(
      base.definition,
      target.definition,
      `restore version ${target.version}`,
    ),
    files,
    clustering: target.state.domains.get(CLUSTERING_DOMAIN),
    markers: markersAt(base, target, markers),
    undoneStreams: streamsBetween(target, base),
    risks: await vacuumRisks(base, target, files),
  });
}

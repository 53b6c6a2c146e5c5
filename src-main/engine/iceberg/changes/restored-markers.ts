import { invalidInput } from '../../../contract/errors';
import type { PlanItem } from '../../../contract/plans';
import { listed } from '../../../contract/text';
import type { SnapshotRecord, TableMetadata } from '../metadata/table-metadata';
import type { BranchHead } from './attempt';

/** The summary keys of a writer's id and of its progress, and what it calls a step. */
const WRITERS = [
  ['spark.sql.streaming.queryId', 'spark.sql.streaming.epochId', 'Batch'],
  ['flink.job-id', 'flink.max-committed-checkpoint-id', 'Checkpoint'],
] as const;

/** Each writer's marker as the writer finds it: in its newest snapshot among the ancestors. */
function markersAt(metadata: TableMetadata, head: SnapshotRecord | null): Map<string, string> {
  const markers = new Map<string, string>();
  for (const { summary } of metadata.ancestry(head)) {
    for (const [idKey, progressKey, step] of WRITERS) {
      const [id, progress] = [summary[idKey], summary[progressKey]];
      if (id !== undefined && progress !== undefined && !markers.has(id))
        markers.set(id, `${step} ${progress}`);
    }
  }
  return markers;
}

/** Moving the branch moves these markers by itself, so the plan only has to show where to. */
export function markerItems(base: BranchHead, target: SnapshotRecord, ids: string[]): PlanItem[] {
  if (ids.length === 0) return [];
  const { metadata } = base.state;
  const [now, then] = [markersAt(metadata, base.record), markersAt(metadata, target)];
  return ids.map((key) => {
    const [before, after] = [now.get(key), then.get(key)];
    if (before ?? after)
      return { topic: 'streaming', key, before: before ?? 'None', after: after ?? 'None' };
    throw invalidInput(
      `The branch has no marker of a Spark query or a Flink job with the id ${key}.`,
      now.size > 0
        ? `It has markers for ${listed([...now.keys()])}.`
        : 'Restore without a marker. Other writers keep their progress outside the table too, and must be set back there.',
    );
  });
}

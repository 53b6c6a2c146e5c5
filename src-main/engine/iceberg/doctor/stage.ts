import { stringifyJson } from '../../codecs/json';
import type { RepairStep, AcceptedFixes } from '../../model/doctor';
import { isInside, isUrl } from '../../storage/locations';
import { CommitAttempt } from '../changes/attempt';
import { SnapshotProducer } from '../changes/new-snapshot';
import { metadataAfter } from '../changes/writer';
import type { SchemaJson } from '../metadata/shapes';
import { TableState } from '../state';
import type { RepairedHead } from './manifest-fixes';
import { nextFileSteps } from './pointers';
import { commitStep, updatesOf, type RepairCommit } from './publish-steps';
import { repairEdit, type Put, type RepairedTable } from './repair-edit';
import type { RepairOverlay } from './repair-overlay';

/** The head as a parent: no repeated manifests, and no summary totals if manifests were dropped. */
function asParent({ record, manifests, isReduced }: RepairedHead) {
  const once = new Map(manifests.map((manifest) => [manifest.manifest_path, manifest]));
  return { record: isReduced ? { ...record, summary: {} } : record, manifests: [...once.values()] };
}

/**
 * Stages all of a repair's changes as one. Where we can move a catalog's pointer, this is a new
 * metadata file and a swap, which can be undone exactly. Otherwise it is a commit that another
 * commit undoes, since version numbers are never reused and a REST catalog does not accept a
 * metadata file.
 */
export async function stageRepair(
  overlay: RepairOverlay,
  repaired: RepairedTable,
  accepted: AcceptedFixes,
  schema: SchemaJson | null,
): Promise<RepairStep[]> {
  const { state, pointerStore, head, duplicates } = repaired;
  const { metadata } = state;
  const from = metadata.current?.id ?? null;
  const commit: RepairCommit = {
    kind: 'commit',
    from,
    to: head?.record.id ?? from,
    tags: {},
    untag: [],
  };
  if (schema) commit.schema = stringifyJson(schema);
  const attempt = new CommitAttempt(new TableState(overlay.real, state.loaded), {});
  const isCommit = pointerStore.kind === 'server' || (pointerStore.kind === 'hint' && !schema);
  const writes: RepairStep[] = [];
  const put: Put = async (location, content) => {
    // A file from a bucket may have left the cache by the time that a step is taken.
    const mayVanish = 'localFile' in content && isUrl(location);
    if (isCommit || mayVanish || !isInside(state.loaded.location, location))
      return attempt.put(location, content);
    writes.push({ kind: 'write', location, content });
  };
  const { added, removed } = accepted.files;
  if (
    head &&
    (head.isReduced ||
      duplicates.size + added.length + removed.length + accepted.corrected.length > 0)
  ) {
    const edit = await repairEdit(
      { ...repaired, head },
      accepted,
      put,
      overlay.examineOptions.task,
    );
    const producer = new SnapshotProducer({ state, options: {}, put }, asParent(head), edit);
    const { id, snapshot } = await producer.apply();
    Object.assign(commit, { to: id, snapshot: stringifyJson(snapshot) });
  }
  if (commit.to === from && !schema) return [];
  if (isCommit) return [commitStep(commit)];
  await attempt.checkClock();
  const next = metadataAfter(state, updatesOf(metadata, commit));
  return [...writes, ...(await nextFileSteps(pointerStore, state, next))];
}

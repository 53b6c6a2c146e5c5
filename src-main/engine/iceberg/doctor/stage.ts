import { stringifyJson, type JsonObject } from '../../codecs/json';
import type { RepairStep, AcceptedFixes } from '../../model/doctor';
import { isInside, isUrl } from '../../storage/locations';
import { encodeMetadata } from '../catalogs/metadata/file';
import { CommitAttempt } from '../changes/attempt';
import { SnapshotProducer } from '../changes/new-snapshot';
import { metadataAfter } from '../changes/writer';
import { TableState } from '../state';
import type { RepairedHead } from './manifest-fixes';
import { nextFileSteps } from './pointers';
import { commitStep, updatesOf, type RepairCommit } from './publish-steps';
import { repairEdit, type Put, type RepairedTable } from './repair-edit';
import { writeStep, type RepairOverlay } from './repair-overlay';

/** The head as a parent: no repeated manifests, and no summary totals if manifests were dropped. */
function asParent({ record, manifests, isReduced }: RepairedHead) {
  const once = new Map(manifests.map((manifest) => [manifest.manifest_path, manifest]));
  return { record: isReduced ? { ...record, summary: {} } : record, manifests: [...once.values()] };
}

/**
 * Stages all of a repair's changes as one. Where we can move a catalog's pointer, this is a new
 * metadata file and a swap, which can be undone exactly. Otherwise it is a commit that another
 * commit undoes, since version numbers are never reused and a REST catalog does not accept a
 * metadata file. `mended` is content that no commit could give the metadata file. It is written
 * in place where no other file can be made current.
 */
export async function stageRepair(
  overlay: RepairOverlay,
  repaired: RepairedTable,
  accepted: AcceptedFixes,
  { mended, mayCommit }: { mended: JsonObject | null; mayCommit: boolean },
): Promise<RepairStep[]> {
  const { pointerStore, head } = repaired;
  const state = mended ? repaired.state.withJson(mended) : repaired.state;
  const { metadata } = state;
  const isCommit = pointerStore.kind === 'server' || (pointerStore.kind === 'hint' && !mended);
  const inPlace = mended ? [writeStep(metadata.file, encodeMetadata(mended, metadata.file))] : [];
  if (!mayCommit) return inPlace;

  const from = metadata.current?.id ?? null;
  const to = head?.record.id ?? from;
  const commit: RepairCommit = { kind: 'commit', from, to, tags: {}, untag: [] };
  const attempt = new CommitAttempt(new TableState(overlay.real, state.loaded), {});
  const writes: RepairStep[] = [];
  const put: Put = async (location, content) => {
    // A file from a bucket may have left the cache by the time that a step is taken.
    const mayVanish = 'localFile' in content && isUrl(location);
    if (isCommit || mayVanish || !isInside(state.loaded.location, location))
      return attempt.put(location, content);
    writes.push({ kind: 'write', location, content });
  };
  const { files, corrected, fixes } = accepted;
  const changes = files.added.length + files.removed.length + corrected.length;
  if (head && (head.isReduced || changes > 0 || fixes.some((fix) => head.fixes.has(fix)))) {
    for (const [location, bytes] of head.unwritten) await put(location, bytes);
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
  if (isCommit) return commit.to === from ? inPlace : [...inPlace, commitStep(commit)];
  if (commit.to === from && !mended) return [];
  await attempt.checkClock();
  const next = metadataAfter(state, updatesOf(metadata, commit), { isRepair: true });
  return [...writes, ...(await nextFileSteps(pointerStore, state, next))];
}

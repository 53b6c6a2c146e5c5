import type { Adoption } from '../../../../contract/doctor';
import { sum } from '../../../model/file-sets';
import { countEntries } from '../../manifests/entry';
import {
  Content,
  holdsDeletes,
  liveFileCount,
  liveRowCount,
  Status,
  type ManifestFile,
} from '../../manifests/layout';
import { assignRowIds, authorOf } from '../../manifests/row-ids';
import { fileCount, recordCount, withCounts } from '../../manifests/snapshot-manifests';
import { encodeManifestList, summaries } from '../../manifests/write';
import { summaryNumber, type SnapshotRecord } from '../../metadata/table-metadata';
import type { TableState } from '../../state';
import {
  commitUuid,
  readManifests,
  type ReadManifest,
  type ReadableManifests,
} from '../readable-manifests';

interface Candidate extends ReadManifest {
  reason: string;
}

/** The row of a list for a manifest that a snapshot wrote. */
function rowFor(
  state: TableState,
  { manifest, entries }: ReadManifest,
  author: SnapshotRecord,
): ManifestFile {
  const spec = state.specOf(manifest);
  const ages = entries
    .filter(({ status }) => status !== Status.deleted)
    // Read without a list, an entry that inherits its number has 0.
    .map(({ status, sequenceNumber }) =>
      status === Status.added && sequenceNumber === 0 ? Infinity : sequenceNumber,
    );
  const partitions = () =>
    summaries(
      spec,
      entries.map((entry) => ({ partition: entry.partition(spec) })),
    );
  return {
    ...manifest,
    ...countEntries(entries),
    content: entries.some(({ content }) => content !== Content.data) ? 1 : 0,
    sequence_number: author.sequenceNumber,
    min_sequence_number: ages.reduce((least, age) => Math.min(least, age), author.sequenceNumber),
    added_snapshot_id: BigInt(author.id),
    partitions: spec.fields.every(({ transform }) => transform) ? partitions() : null,
  };
}

function isWrittenBy(snapshot: SnapshotRecord, { manifest, entries }: ReadManifest): boolean {
  const uuid = typeof snapshot.manifests === 'string' && commitUuid(snapshot.manifests);
  if (uuid && commitUuid(manifest.manifest_path) === uuid) return true;
  return entries.some(
    ({ status, snapshotId }) => status !== Status.existing && String(snapshotId) === snapshot.id,
  );
}

/** Of manifests that name the same file, the first supersedes the others. */
function unsuperseded(candidates: Candidate[]): Candidate[] {
  const named = new Set<string>();
  return candidates.filter(({ entries }) => {
    const isFresh = entries.every(({ key, isLive }) => !isLive || !named.has(key));
    for (const { key } of entries) named.add(key);
    return isFresh;
  });
}

/** Checks a list against the summary's totals or, since those drift, the change from the parent. */
function addsUp(
  snapshot: SnapshotRecord,
  manifests: ManifestFile[],
  parent?: ManifestFile[],
): boolean {
  const counts = [
    { name: 'data-files', removed: 'deleted', of: (all: ManifestFile[]) => fileCount(all, 'data') },
    {
      name: 'delete-files',
      removed: 'removed',
      of: (all: ManifestFile[]) => fileCount(all, 'delete'),
    },
    { name: 'records', removed: 'deleted', of: recordCount },
  ];
  return counts.every(({ name, removed, of }) => {
    const recorded = (prefix: string) => summaryNumber(snapshot, `${prefix}-${name}`);
    const change = (recorded('added') ?? 0) - (recorded(removed) ?? 0);
    const found = of(manifests);
    const total =
      recorded('total') ?? (name === 'delete-files' || snapshot.parentId === null ? change : null);
    return found !== null && (found === total || found === sum(parent ? of(parent) : null, change));
  });
}

/** The manifests that each ancestor wrote, back to one whose list survives, and then that list. */
async function lineage(
  survivors: ReadableManifests,
  snapshot: SnapshotRecord,
  pool: ReadManifest[],
): Promise<Candidate[]> {
  const { state } = survivors;
  const candidates: Candidate[] = [];
  for (const ancestor of state.metadata.ancestry(snapshot)) {
    const list = ancestor === snapshot ? undefined : survivors.lists.get(ancestor);
    if (list) {
      const reason = `Snapshot ${ancestor.id} has it, and no later manifest names its files.`;
      const counted = await withCounts(state, list, ancestor.id);
      const read = new Map(
        (await readManifests(state, counted)).map((one) => [one.manifest, one.entries]),
      );
      const kept = counted.filter((manifest) => liveFileCount(manifest) !== 0);
      return [
        ...candidates,
        ...kept.map((manifest) => ({ manifest, entries: read.get(manifest) ?? [], reason })),
      ];
    }
    // A writer that merges manifests may leave the smaller ones behind.
    const own = pool
      .filter((one) => isWrittenBy(ancestor, one))
      .sort(
        (a, b) =>
          b.entries.length - a.entries.length ||
          a.manifest.manifest_path.localeCompare(b.manifest.manifest_path),
      );
    const reason = `Its name or its entries show that snapshot ${ancestor.id} wrote it.`;
    candidates.push(
      ...own.map((one) => ({ ...one, manifest: rowFor(state, one, ancestor), reason })),
    );
  }
  return candidates;
}

/**
 * A snapshot's list holds the manifests that it wrote, and those of its parent that they did not
 * replace. Null unless the result has the numbers of files and rows that the snapshot records.
 */
export async function rebuildList(
  survivors: ReadableManifests,
  snapshot: SnapshotRecord,
): Promise<{ bytes: Buffer; adopted: Adoption[] } | null> {
  const { state } = survivors;
  const { metadata } = state;
  const listed = [...survivors.listed.values()].map(({ manifest }) => manifest);
  const unlisted = (await survivors.unlistedManifests()).filter(({ manifest }) =>
    metadata.specs.has(manifest.partition_spec_id),
  );
  const inChildren = await readManifests(
    state,
    listed.filter((one) => String(one.added_snapshot_id) === snapshot.id),
  );
  const known = await lineage(survivors, snapshot, [...inChildren, ...unlisted]);

  const claimed = new Set(known.map(({ manifest }) => manifest.manifest_path));
  const reason = 'No snapshot has it, and the totals of the lost list need it.';
  const others = unlisted
    .filter(({ manifest }) => !claimed.has(manifest.manifest_path))
    .map((one) => ({ ...one, manifest: rowFor(state, one, snapshot), reason }));
  const anonymous = others.filter(({ entries }) =>
    entries.every(({ snapshotId }) => snapshotId === null),
  );
  // Manifests of expired snapshots have lost their sequence numbers, which only deletes depend on.
  const undated = [...known, ...others].some(({ manifest }) => holdsDeletes(manifest))
    ? []
    : [[...known, ...others]];

  const parent = metadata.parentOf(snapshot);
  const chosen = [known, [...anonymous, ...known], ...undated].map(unsuperseded).find((some) =>
    addsUp(
      snapshot,
      some.map(({ manifest }) => manifest),
      parent && survivors.lists.get(parent),
    ),
  );
  if (!chosen) return null;
  const author = authorOf(state, snapshot);
  const complete = await withCounts(
    state,
    chosen.map(({ manifest }) => manifest),
    snapshot.id,
  );
  return {
    bytes: encodeManifestList(assignRowIds(complete, author).manifests, author),
    adopted: chosen.map(({ manifest, reason: why }) => ({
      path: state.shownPath(manifest.manifest_path),
      rows: liveRowCount(manifest),
      reason: why,
    })),
  };
}

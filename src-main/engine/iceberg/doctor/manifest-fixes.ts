import type { Loss } from '../../../contract/doctor';
import { note } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Fix } from '../../model/doctor';
import { baseName, join, parentOf } from '../../storage/locations';
import { padContainer } from '../avro/container';
import { summaryBounds } from '../files/ranges';
import { holdsDeletes, liveRowCount, type ManifestFile } from '../manifests/layout';
import { authorOf } from '../manifests/row-ids';
import { manifestsOf, withCounts } from '../manifests/snapshot-manifests';
import { encodeManifest, encodeManifestList, type NewSnapshotInfo } from '../manifests/write';
import type { SchemaJson } from '../metadata/shapes';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import type { ReadableManifests } from './readable-manifests';
import { rebuildManifest, type RebuiltManifest } from './rebuild/manifest';
import { writing, type RepairOverlay } from './repair-overlay';

/** What the main branch holds once the fixes are applied. */
export interface RepairedHead {
  record: SnapshotRecord;
  manifests: ManifestFile[];
  /** Whether some of the snapshot's manifests are left out, which takes a new snapshot. */
  isReduced: boolean;
  /** The other fixes that take a new snapshot. */
  fixes: Set<Fix>;
  /** Those of `manifests` that are written only along with a new snapshot, by location. */
  unwritten: Map<string, Uint8Array>;
  /** The paths of those that a new snapshot must write again, for their Avro schema. */
  malformed: Set<string>;
}

function twinOf(location: string): string {
  return join(parentOf(location), `rebuilt-${baseName(location)}`);
}

/** The loss of these many of a manifest's rows, somewhere in its partitions. */
function lossIn(state: TableState, lost: ManifestFile, rows: number | null): Loss {
  const ranges = state.specOf(lost).fields.flatMap(({ name, transform }, index): Loss['ranges'] => {
    if (!transform) return [];
    const { min, max } = summaryBounds(transform.resultType, lost.partitions?.[index]);
    if (min === undefined || max === undefined) return [];
    return [{ column: name, min: transform.format(min), max: transform.format(max) }];
  });
  return { path: state.shownPath(lost.manifest_path), rows, partition: '', ranges };
}

/** The fix that keeps those of a lost manifest's files that are found, in a new snapshot. */
function inPart(
  overlay: RepairOverlay,
  state: TableState,
  head: RepairedHead,
  lost: ManifestFile,
  { entries, adopted }: RebuiltManifest,
  { schema, author }: { schema: SchemaJson; author: NewSnapshotInfo },
): Fix {
  const twin = twinOf(state.locations.resolve(lost.manifest_path));
  const table = { schema, spec: state.specOf(lost) };
  const { bytes, manifest } = encodeManifest(state.locations.record(twin), entries, table, author);
  overlay.put(twin, bytes);
  head.unwritten.set(twin, bytes);
  head.manifests = head.manifests.map((one) => (one === lost ? manifest : one));
  head.isReduced = true;
  const rows = (liveRowCount(lost) ?? 0) - (liveRowCount(manifest) ?? 0);
  return {
    grade: 'lossy',
    summary: `Keep the ${plural(entries.length, 'file')} of the manifest that can be found, and give up its other ${plural(rows, 'row')}.`,
    adopted,
    losses: [lossIn(state, lost, rows)],
  };
}

/**
 * The fix that rebuilds a lost manifest and updates `head`. Java trusts the length in a manifest
 * list, so a manifest of the old length repairs every snapshot that has it.
 */
export async function rebuiltManifest(
  overlay: RepairOverlay,
  survivors: ReadableManifests,
  head: RepairedHead,
  lost: ManifestFile,
  { whole = false } = {},
): Promise<Fix | null> {
  const { state } = survivors;
  const location = state.locations.resolve(lost.manifest_path);
  const rebuilt = await rebuildManifest(survivors, head, lost);
  if (!rebuilt || (whole && rebuilt.isPartial)) return null;
  const { entries, adopted, isExact } = rebuilt;
  const owner = authorOf(state, head.record);
  const author = {
    ...owner,
    snapshotId: lost.added_snapshot_id ?? owner.snapshotId,
    sequenceNumber: lost.sequence_number ?? 0,
  };
  const schema = state.metadata.schemaOf(head.record) ?? state.metadata.currentSchema;
  if (rebuilt.isPartial) return inPart(overlay, state, head, lost, rebuilt, { schema, author });
  const { bytes } = encodeManifest(
    lost.manifest_path,
    entries,
    { schema, spec: state.specOf(lost) },
    author,
  );
  const padded = padContainer(bytes, lost.manifest_length);
  const files = new Map([[location, padded ?? bytes]]);
  if (!padded) {
    if (typeof head.record.manifests !== 'string') return null;
    const twin = twinOf(location);
    const row = {
      ...lost,
      manifest_path: state.locations.record(twin),
      manifest_length: bytes.length,
    };
    head.manifests = head.manifests.map((manifest) => (manifest === lost ? row : manifest));
    const listed = (await manifestsOf(state, head.record)).map((one) =>
      one.manifest_path === lost.manifest_path ? row : one,
    );
    files.clear();
    files
      .set(twin, bytes)
      .set(
        state.locations.resolve(head.record.manifests),
        encodeManifestList(await withCounts(state, listed, head.record.id), owner),
      );
  }
  for (const [at, content] of files) overlay.put(at, content);
  const message =
    'Adopted files get no column statistics, so queries cannot skip them until they are compacted.';
  return {
    grade: isExact ? 'lossless' : 'inferred',
    summary: `Rebuild the manifest from ${plural(entries.length, 'file')} that ${isExact ? 'earlier manifests list' : 'add up to its recorded counts'}.`,
    adopted: isExact ? [] : adopted,
    risks: entries.some(({ file }) => !file.value_counts) ? [note('no-statistics', message)] : [],
    steps: writing(files),
  };
}

/** The fix that drops a lost manifest. Not for delete manifests: deleted rows would come back. */
export function withoutManifest(
  state: TableState,
  head: RepairedHead,
  lost: ManifestFile,
): Fix | null {
  if (holdsDeletes(lost)) return null;
  head.manifests = head.manifests.filter((manifest) => manifest !== lost);
  head.isReduced = true;
  const rows = liveRowCount(lost);
  return {
    grade: 'lossy',
    summary: `Give up the manifest's ${rows === null ? 'rows' : plural(rows, 'row')}: no single choice of surviving files matches it.`,
    losses: [lossIn(state, lost, rows)],
  };
}

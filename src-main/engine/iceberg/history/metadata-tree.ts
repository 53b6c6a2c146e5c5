import { LakewrightError } from '../../../contract/errors';
import type { MetadataNode, MetadataPage } from '../../../contract/history';
import { partitionLabel } from '../../../contract/text';
import type { Page } from '../../model/snapshot';
import { formatInstant } from '../../model/temporal';
import { relativeTo } from '../../storage/locations';
import { unreachableAs } from '../damage';
import { factsOf } from '../describe';
import type { ManifestEntry } from '../manifests/entry';
import { Content, holdsDeletes, type ManifestFile } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import { describeSpec } from '../metadata/partition-spec';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';

const ROOT = 'metadata';
const LIST = 'list';
const MANIFEST = 'manifest:';
const STATUS_NAMES = ['Existing', 'Added', 'Deleted'];

/** A REST catalog can hand over metadata whose file is out of our reach. */
async function sizeOf(state: TableState, location: string): Promise<number | null> {
  return (await state.services.storage.stat(location).catch(unreachableAs(null)))?.size ?? null;
}

async function rootNode(state: TableState, snapshot: SnapshotRecord | null): Promise<MetadataNode> {
  const { metadata, loaded } = state;
  return {
    id: ROOT,
    kind: 'Metadata file',
    path: relativeTo(loaded.location, metadata.file),
    bytes: await sizeOf(state, metadata.file),
    facts: factsOf({
      'Format version': metadata.formatVersion,
      Written: formatInstant(metadata.lastUpdated),
      Snapshots: metadata.snapshots.size,
      Schemas: metadata.schemas.size,
      'Partition specs': metadata.specs.size,
    }),
    hasChildren: snapshot !== null,
  };
}

async function listNode(
  state: TableState,
  snapshot: SnapshotRecord,
  path: string,
): Promise<MetadataNode> {
  return {
    id: LIST,
    kind: 'Manifest list',
    path: state.shownPath(path),
    bytes: await sizeOf(state, state.locations.resolve(path)),
    facts: factsOf({
      Snapshot: snapshot.id,
      'Sequence number': snapshot.sequenceNumber,
      Operation: snapshot.summary.operation,
    }),
    hasChildren: true,
  };
}

function manifestNode(state: TableState, manifest: ManifestFile): MetadataNode {
  return {
    id: MANIFEST + manifest.manifest_path,
    kind: holdsDeletes(manifest) ? 'Delete manifest' : 'Manifest',
    path: state.shownPath(manifest.manifest_path),
    bytes: manifest.manifest_length,
    facts: factsOf({
      'Added files': manifest.added_files_count,
      'Existing files': manifest.existing_files_count,
      'Deleted files': manifest.deleted_files_count,
      Partitioning: describeSpec(state.specOf(manifest)).join(', '),
      'Sequence number': manifest.sequence_number,
      'Added by snapshot': manifest.added_snapshot_id?.toString(),
    }),
    hasChildren: true,
  };
}

function entryKind(entry: ManifestEntry): string {
  if (entry.content === Content.data) return 'Data file';
  if (entry.content === Content.equalityDeletes) return 'Equality deletes';
  return entry.isVector ? 'Deletion vector' : 'Position deletes';
}

function entryNode(state: TableState, entry: ManifestEntry): MetadataNode {
  const { file, source } = entry;

  return {
    id: `${source.manifest.manifest_path}:${entry.status}:${entry.key}`,
    kind: entryKind(entry),
    path: state.shownPath(file.file_path),
    bytes: file.content_size_in_bytes ?? file.file_size_in_bytes,
    facts: factsOf({
      Status: STATUS_NAMES[entry.status],
      Records: file.record_count,
      Format: file.file_format.toUpperCase(),
      Partition: partitionLabel(state.partitionOf(entry)),
      'Sequence number': entry.isLive ? entry.sequenceNumber : null,
      'Applies to': file.referenced_data_file && state.shownPath(file.referenced_data_file),
    }),
    hasChildren: false,
  };
}

/** From the metadata file to the snapshot's manifest list, its manifests and their files. */
export async function metadataChildren(
  state: TableState,
  snapshot: SnapshotRecord | null,
  parent: string | undefined,
  { offset, limit }: Page,
): Promise<MetadataPage> {
  const pageOf = <T>(items: T[], toNode: (item: T) => MetadataNode): MetadataPage => ({
    nodes: items.slice(offset, offset + limit).map(toNode),
    total: items.length,
  });
  if (parent === undefined) return pageOf([await rootNode(state, snapshot)], (node) => node);
  if (parent === ROOT && typeof snapshot?.manifests === 'string') {
    return pageOf([await listNode(state, snapshot, snapshot.manifests)], (node) => node);
  }
  const manifests = await manifestsOf(state, snapshot);
  if (parent === ROOT || parent === LIST) {
    return pageOf(manifests, (manifest) => manifestNode(state, manifest));
  }
  const manifest = manifests.find((one) => MANIFEST + one.manifest_path === parent);
  if (manifest) return pageOf(await entriesOf(state, manifest), (entry) => entryNode(state, entry));
  throw new LakewrightError('not-found', `This snapshot's metadata has no node ${parent}.`, {
    hint: 'The table may have changed. Load the tree again.',
  });
}

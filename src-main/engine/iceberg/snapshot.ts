import type { MetadataPage } from '../../contract/history';
import type { Fact, FeatureInfo, Ref, Totals } from '../../contract/tables';
import { fileKey, type DataFile, type FileChanges } from '../model/data-file';
import type { FileFilter } from '../model/file-index';
import { addFile, collectFiles, compareFiles, emptyTotals } from '../model/file-sets';
import type { Schema } from '../model/schema';
import type { Page, Snapshot } from '../model/snapshot';
import type { FileLayout, WriteOperation } from '../model/writing';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import { describeFacts, describeFeatures, describeRefs } from './describe';
import { entryOf, IcebergDataFile, MetricsReader } from './files/data-file';
import { DeleteIndex, isByEquality, listingOf, withoutSame } from './files/delete-index';
import { IcebergFileIndex } from './files/file-index';
import { keptRowIds, lineageOf } from './files/lineage';
import { fileLayout } from './files/new-files';
import { inWriteMode } from './files/row-marker';
import type { EqualityChanges } from './history/equality-history';
import { metadataChildren } from './history/metadata-tree';
import type { ManifestEntry } from './manifests/entry';
import { holdsDeletes, type ManifestFile } from './manifests/layout';
import {
  collectLiveEntries,
  liveEntries,
  liveTotals,
  manifestsOf,
  withoutShared,
} from './manifests/snapshot-manifests';
import { describeSpec } from './metadata/partition-spec';
import type { SchemaJson } from './metadata/shapes';
import type { SnapshotRecord } from './metadata/table-metadata';
import { refusalsOf, type Refusals } from './refusals';
import type { TableState } from './state';

/** One manifest can hold all of a table's files, and callers cannot pause within a batch. */
const BATCH_FILES = 2048;

/** Which deletes files are given. A history keeps equality deletes apart. */
type DeleteKinds = 'all' | 'positions';

const ofKinds = (kinds: DeleteKinds, entries: ManifestEntry[]) =>
  kinds === 'all' ? entries : entries.filter((entry) => !isByEquality(entry));

/** A snapshot, and how it was reached. */
export interface SelectedSnapshot {
  record: SnapshotRecord | null;
  /** The branch whose head it is. A branch is read with the current schema, and can be written. */
  branch: string | null;
}

export interface StepChanges {
  files: FileChanges;
  equalities: EqualityChanges;
}

export class IcebergSnapshot implements Snapshot {
  readonly record: SnapshotRecord | null;
  readonly branch: string | null;
  readonly tableId: string;
  readonly version: string | null;
  readonly token: string;
  readonly parent: string | null;
  readonly schemaJson: SchemaJson;
  readonly schema: Schema;
  readonly rowKey: string[];
  readonly partitioning: string[];
  readonly properties: Record<string, string>;
  readonly description: string | null;
  readonly protocol: string;
  readonly features: FeatureInfo[];
  readonly facts: Fact[];
  readonly refs: Ref[];
  readonly refusals: Refusals;
  readonly needsCatalog: boolean;
  readonly index: IcebergFileIndex;
  readonly #deletes = new Map<DeleteKinds, DeleteIndex>();

  private constructor(
    readonly state: TableState,
    { record, branch }: SelectedSnapshot,
    readonly manifests: ManifestFile[],
  ) {
    const { metadata } = state;
    const ownSchema = record && branch === null ? metadata.schemaOf(record) : undefined;
    this.record = record;
    this.branch = branch;
    this.tableId = state.tableId;
    this.version = record?.id ?? null;
    this.parent = record?.parentId ?? null;
    this.schemaJson = ownSchema ?? metadata.currentSchema;
    this.schema = metadata.schema(this.schemaJson);
    this.rowKey = (this.schemaJson['identifier-field-ids'] ?? []).map(String);
    this.token = [state.token, this.version, this.schemaJson['schema-id']].join(':');
    this.partitioning = describeSpec(metadata.defaultSpec);
    this.properties = metadata.properties;
    this.description = metadata.properties.comment ?? null;
    this.protocol = `Format version ${metadata.formatVersion}`;
    this.features = describeFeatures(metadata, record, this.schemaJson);
    this.facts = describeFacts(state, this.schemaJson);
    this.refs = describeRefs(metadata);
    this.refusals = refusalsOf(state, this.schemaJson);
    this.needsCatalog = state.loaded.needsCatalog;
    this.index = new IcebergFileIndex(this, (some, task) => this.#filesIn(some, task));
  }

  static async load(state: TableState, selection: SelectedSnapshot): Promise<IcebergSnapshot> {
    return new IcebergSnapshot(state, selection, await manifestsOf(state, selection.record));
  }

  get dataManifests(): ManifestFile[] {
    return this.manifests.filter((manifest) => !holdsDeletes(manifest));
  }

  get deleteManifests(): ManifestFile[] {
    return this.manifests.filter(holdsDeletes);
  }

  timestamp(): Promise<number | null> {
    return Promise.resolve(this.record?.timestamp ?? null);
  }

  /** From the manifests: a summary's totals count deleted rows, and delete files' bytes. */
  async totals(task: Task): Promise<Totals> {
    if (this.deleteManifests.length === 0) return liveTotals(this.state, this.manifests, task);
    const totals = emptyTotals();
    for await (const batch of this.files(task)) for (const file of batch) addFile(totals, file);
    return totals;
  }

  files(task: Task, filter?: FileFilter): AsyncIterable<IcebergDataFile[]> {
    return filter ? this.index.matching(filter, task) : this.#filesIn(this.dataManifests, task);
  }

  metadataChildren(parent: string | undefined, page: Page): Promise<MetadataPage> {
    return metadataChildren(this.state, this.record, parent, page);
  }

  keptRowIds(): Promise<boolean> {
    return this.record
      ? keptRowIds(this.state, this.record, this.manifests)
      : Promise.resolve(false);
  }

  layout(operation?: WriteOperation): FileLayout {
    const layout = inWriteMode(this.state, fileLayout(this.state), operation);
    const lineage = lineageOf(this.state.metadata, this.record);
    return { ...layout, writeConstraints: { ...layout.writeConstraints, lineage } };
  }

  async changesTo(other: IcebergSnapshot, task: Task): Promise<FileChanges> {
    const { before, after } = await this.#differing(other, 'all', task);
    return compareFiles(before, after);
  }

  /** The changes from `parent`, or from an empty table, as a `FileStep` has them. */
  async stepFrom(parent: IcebergSnapshot | null, task: Task): Promise<StepChanges> {
    if (!parent) {
      const files = this.#filesIn(this.dataManifests, task, 'positions');
      const deletes = await collectLiveEntries(this.state, this.deleteManifests, task);
      return {
        files: { added: await collectFiles(files), removed: [] },
        equalities: { added: deletes.filter(isByEquality), removed: [] },
      };
    }
    const { before, after, added, removed } = await parent.#differing(this, 'positions', task);
    const keyOf = (file: DataFile) => `${listingOf(entryOf(file))}\0${fileKey(file)}`;
    return {
      files: compareFiles(before, after, keyOf),
      equalities: { added: added.filter(isByEquality), removed: removed.filter(isByEquality) },
    };
  }

  /**
   * The data files that may differ, and the delete files that do. In a manifest that both sides
   * share, only a file whose deletes differ holds other rows.
   */
  async #differing(other: IcebergSnapshot, kinds: DeleteKinds, task: Task) {
    const ownDeletes = (side: IcebergSnapshot, { deleteManifests }: IcebergSnapshot) =>
      collectLiveEntries(side.state, withoutShared(side.deleteManifests, deleteManifests), task);
    const [ours, theirs] = [await ownDeletes(this, other), await ownDeletes(other, this)];
    const [removed, added] = [withoutSame(ours, theirs), withoutSame(theirs, ours)];
    const changed = [
      new DeleteIndex(this.state, this.schemaJson, ofKinds(kinds, removed)),
      new DeleteIndex(other.state, other.schemaJson, ofKinds(kinds, added)),
    ].filter(({ isEmpty }) => !isEmpty);
    const candidates = (side: IcebergSnapshot, { dataManifests }: IcebergSnapshot) => {
      const own = new Set(withoutShared(side.dataManifests, dataManifests));
      const mayDiffer = (entry: ManifestEntry, manifest: ManifestFile) =>
        own.has(manifest) || changed.some((deletes) => deletes.mayApplyTo(entry));
      const manifests = changed.length > 0 ? side.dataManifests : [...own];
      return collectFiles(side.#filesIn(manifests, task, kinds, mayDiffer));
    };
    const [before, after] = [await candidates(this, other), await candidates(other, this)];
    return { before, after, added, removed };
  }

  async *#filesIn(
    manifests: ManifestFile[],
    task: Task,
    kinds: DeleteKinds = 'all',
    isWanted?: (entry: ManifestEntry, manifest: ManifestFile) => boolean,
  ): AsyncGenerator<IcebergDataFile[]> {
    const { state } = this;
    const deletes =
      this.#deletes.get(kinds) ??
      new DeleteIndex(
        state,
        this.schemaJson,
        ofKinds(kinds, await collectLiveEntries(state, this.deleteManifests, task)),
      );
    this.#deletes.set(kinds, deletes);
    const statistics = new MetricsReader();
    for await (const { manifest, entries: live } of liveEntries(state, manifests, task)) {
      const entries = isWanted ? live.filter((entry) => isWanted(entry, manifest)) : live;
      const source = {
        manifest,
        locations: state.locations,
        spec: state.specOf(manifest),
        statistics,
      };
      for (let start = 0; start < entries.length; start += BATCH_FILES) {
        await pause(task);
        yield entries
          .slice(start, start + BATCH_FILES)
          .map((entry) => new IcebergDataFile(source, entry, deletes.forFile(entry)));
      }
    }
  }
}

export function asIceberg(snapshot: Snapshot): IcebergSnapshot {
  if (snapshot instanceof IcebergSnapshot) return snapshot;
  throw new Error('The snapshot is not of an Iceberg table.');
}

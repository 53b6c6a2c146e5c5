import { jsonNumber, type JsonObject } from '../../model/json';
import { join } from '../../storage/locations';
import { longAt } from '../catalogs/metadata/fields';
import { newSnapshotId } from '../changes/new-snapshot';
import { snapshotSummary } from '../changes/summary';
import { liveFileCount, Status, type ManifestFile } from '../manifests/layout';
import { entriesOf } from '../manifests/snapshot-manifests';
import {
  encodeManifest,
  encodeManifestList,
  manifestGroups,
  type Authorship,
  type NewEntry,
} from '../manifests/write';
import type { TableState } from '../state';
import type { Head } from './manifest-remedies';
import { assignRowIds, carried } from './row-ids';
import { listTotals, withCounts } from './totals';

/** What becomes of a live entry. An unlisted one gets no tombstone, on which expiry would delete its file. */
export type Fate = 'deleted' | 'unlisted' | { size: number };

export interface RepairEdit {
  head: Head;
  /** By the entries' places. */
  fates: Map<string, Fate>;
  added: NewEntry[];
  keepsRows: boolean;
  schemaId: number;
}

/** A snapshot in any format version, as bytes by location. Nothing is written. */
export class RepairSnapshot {
  readonly files = new Map<string, Uint8Array>();
  readonly #stem: string;
  readonly #author: Authorship;
  readonly #removed: NewEntry[] = [];

  constructor(
    private readonly state: TableState,
    private readonly edit: RepairEdit,
  ) {
    const { metadata, services } = state;
    this.#stem = services.newId();
    this.#author = {
      snapshotId: newSnapshotId(services.newId()),
      parentId: edit.head.record.id,
      sequenceNumber: metadata.formatVersion > 1 ? metadata.lastSequenceNumber + 1 : 0,
      firstRowId:
        metadata.formatVersion > 2 ? (longAt(metadata.json, 'next-row-id') ?? 0n) : undefined,
    };
  }

  async build(): Promise<{ id: string; json: JsonObject }> {
    const { state, edit } = this;
    const { snapshotId, sequenceNumber, firstRowId } = this.#author;
    const { added } = edit;
    const { manifests, assigned } = assignRowIds(
      [...this.#encode(added), ...(await this.#inherit())],
      this.#author,
    );
    const list = this.#keep(
      `snap-${snapshotId}-1-${this.#stem}.avro`,
      encodeManifestList(manifests, this.#author),
    );
    const parent = edit.head.isReduced ? { ...edit.head.record, summary: {} } : edit.head.record;
    const summary = snapshotSummary(parent, { added, removed: this.#removed }, {});
    const changesRows = !edit.keepsRows || edit.head.isReduced;
    const operation = !changesRows ? 'replace' : added.length > 0 ? 'overwrite' : 'delete';
    const json = {
      'snapshot-id': jsonNumber(snapshotId),
      'parent-snapshot-id': jsonNumber(edit.head.record.id),
      ...(state.metadata.formatVersion > 1 && { 'sequence-number': sequenceNumber }),
      'timestamp-ms': Math.max(state.services.now(), state.metadata.lastUpdated + 1),
      'manifest-list': list,
      summary: { ...summary, ...listTotals(manifests), operation, 'lakewright.repair': 'true' },
      'schema-id': edit.schemaId,
      ...(firstRowId !== undefined && {
        'first-row-id': jsonNumber(firstRowId),
        'added-rows': assigned,
      }),
    };
    return { id: String(snapshotId), json };
  }

  async #inherit(): Promise<ManifestFile[]> {
    const { state, edit } = this;
    const inherited: ManifestFile[] = [];
    const once = new Map(edit.head.manifests.map((manifest) => [manifest.manifest_path, manifest]));
    for (const manifest of [...once.values()].filter((one) => liveFileCount(one) !== 0)) {
      const entries = await entriesOf(state, manifest);
      const live = entries.filter(({ isLive }) => isLive);
      const fates = live.map((entry) => edit.fates.get(entry.place));
      if (fates.every((fate) => fate === undefined)) {
        inherited.push(...(await withCounts(state, [manifest], edit.head.record.id)));
      } else {
        const restated = (await carried(state, live)).flatMap((entry, index) =>
          this.#withFate(entry, fates[index]),
        );
        inherited.push(...this.#encode(restated));
      }
    }
    return inherited;
  }

  #withFate(entry: NewEntry, fate: Fate | undefined): NewEntry[] {
    if (fate === undefined) return [entry];
    if (typeof fate === 'object') {
      const resized = { ...entry.file, file_size_in_bytes: fate.size, split_offsets: null };
      return [{ ...entry, file: resized }];
    }
    const deleted = { ...entry, status: Status.deleted, snapshotId: null };
    this.#removed.push(deleted);
    return fate === 'deleted' ? [deleted] : [];
  }

  #encode(entries: NewEntry[]): ManifestFile[] {
    return manifestGroups(this.state.metadata, entries).map((group) => {
      const { bytes, manifest } = encodeManifest('', group.entries, group.table, this.#author);
      return {
        ...manifest,
        manifest_path: this.#keep(`${this.#stem}-m${this.files.size}.avro`, bytes),
      };
    });
  }

  /** Gives the path to record. */
  #keep(name: string, bytes: Uint8Array): string {
    const { locations } = this.state;
    const location = join(locations.folder('metadata'), name);
    this.files.set(location, bytes);
    return locations.record(location);
  }
}

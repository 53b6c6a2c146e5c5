import { refuse } from '../../../contract/errors';
import { UNATTENDED } from '../../model/context';
import { jsonNumber } from '../../model/json';
import type { Update } from '../catalogs';
import { completed, type ManifestEntry } from '../manifests/entry';
import { liveFileCount, Status, type ManifestFile } from '../manifests/layout';
import { entriesOf, liveEntries, manifestsOf } from '../manifests/snapshot-manifests';
import {
  encodeManifest,
  encodeManifestList,
  manifestGroups,
  type Authorship,
  type NewEntry,
} from '../manifests/write';
import type { SnapshotRecord } from '../metadata/table-metadata';
import { whyNoSnapshots } from '../refusals';
import type { TableState } from '../state';
import type { Attempt, Prepared } from './attempt';
import { headOf, moveBranch } from './refs';
import { snapshotSummary } from './summary';

export interface SnapshotEdit {
  branch: string;
  add: NewEntry[];
  /** The keys of the live entries to remove. */
  remove: Set<string>;
  summary?: Record<string, string>;
  /** Where the same commit changes the schema. */
  schemaId?: number;
}

/** The entry for another manifest, where nothing that it inherited can be inherited again. */
export function restated(state: TableState, entry: ManifestEntry): NewEntry {
  return {
    status: Status.existing,
    snapshotId: entry.snapshotId,
    sequenceNumber: entry.sequenceNumber,
    fileSequenceNumber: entry.fileSequenceNumber ?? entry.sequenceNumber,
    specId: entry.specId,
    partition: entry.partition(state.specOf(entry.source.manifest)),
    file: entry.details(),
  };
}

/** Positive, and as random as the UUID that it is folded from. */
export function newSnapshotId(uuid: string): bigint {
  const bits = BigInt(`0x${uuid.replaceAll('-', '')}`);
  return BigInt.asUintN(63, bits ^ (bits >> 64n));
}

class SnapshotWriter {
  readonly #stem: string;
  readonly #parent: SnapshotRecord | null;
  readonly #author: Authorship;
  readonly #removed: NewEntry[] = [];
  #manifestCount = 0;

  constructor(
    private readonly attempt: Attempt,
    private readonly edit: SnapshotEdit,
  ) {
    const { metadata, services } = attempt.state;
    this.#stem = services.newId();
    this.#parent = headOf(metadata, edit.branch);
    this.#author = {
      snapshotId: newSnapshotId(services.newId()),
      parentId: this.#parent?.id ?? null,
      sequenceNumber: metadata.lastSequenceNumber + 1,
    };
  }

  async write(): Promise<Prepared> {
    const manifests = [...(await this.#writeManifests(this.edit.add)), ...(await this.#inherit())];
    const id = String(this.#author.snapshotId);
    const name = `snap-${id}-1-${this.#stem}.avro`;
    await this.attempt.write(name, encodeManifestList(manifests, this.#author));
    return {
      version: id,
      updates: [
        this.#addSnapshot(name),
        moveBranch(this.attempt.state.metadata, this.edit.branch, id),
      ],
      hasLanded: ({ metadata }) => metadata.snapshots.has(id),
    };
  }

  #addSnapshot(listName: string): Update {
    const { state, options } = this.attempt;
    const { snapshotId, parentId, sequenceNumber } = this.#author;
    const changes = { added: this.edit.add, removed: this.#removed };
    return {
      action: 'add-snapshot',
      snapshot: {
        'snapshot-id': jsonNumber(snapshotId),
        ...(parentId !== null && { 'parent-snapshot-id': jsonNumber(parentId) }),
        'sequence-number': sequenceNumber,
        // Java refuses to load a table whose times run backwards.
        'timestamp-ms': Math.max(state.services.now(), state.metadata.lastUpdated + 1),
        'manifest-list': this.attempt.pathOf(listName),
        summary: { ...snapshotSummary(this.#parent, changes, options), ...this.edit.summary },
        'schema-id': this.edit.schemaId ?? state.metadata.currentSchema['schema-id'],
      },
    };
  }

  /** The parent's manifests, with those that hold a removed file written anew. */
  async #inherit(): Promise<ManifestFile[]> {
    if (!this.#parent) return [];
    const { state } = this.attempt;
    const manifests = await manifestsOf(state, this.#parent);
    const rewritten = await this.#rewriteAffected(this.edit.remove.size > 0 ? manifests : []);
    const inherited: ManifestFile[] = [];
    for (const manifest of manifests.filter((one) => liveFileCount(one) !== 0)) {
      inherited.push(
        ...(rewritten.get(manifest) ?? [
          await completed(manifest, this.#parent.id, () => entriesOf(state, manifest)),
        ]),
      );
    }
    return inherited;
  }

  async #rewriteAffected(manifests: ManifestFile[]): Promise<Map<ManifestFile, ManifestFile[]>> {
    const { state } = this.attempt;
    const rewritten = new Map<ManifestFile, ManifestFile[]>();
    const isRemoved = (entry: ManifestEntry): boolean => this.edit.remove.has(entry.key);
    for await (const { manifest, entries } of liveEntries(state, manifests, UNATTENDED)) {
      if (!entries.some(isRemoved)) continue;
      const restatements = entries.map((entry) => {
        if (!isRemoved(entry)) return restated(state, entry);
        const deleted = { ...restated(state, entry), status: Status.deleted, snapshotId: null };
        this.#removed.push(deleted);
        return deleted;
      });
      rewritten.set(manifest, await this.#writeManifests(restatements));
    }
    return rewritten;
  }

  async #writeManifests(entries: NewEntry[]): Promise<ManifestFile[]> {
    const { attempt } = this;
    const manifests: ManifestFile[] = [];
    for (const { entries: some, table } of manifestGroups(attempt.state.metadata, entries)) {
      const name = `${this.#stem}-m${this.#manifestCount++}.avro`;
      const { bytes, manifest } = encodeManifest(attempt.pathOf(name), some, table, this.#author);
      await attempt.write(name, bytes);
      manifests.push(manifest);
    }
    return manifests;
  }
}

/** Writes the manifests and the manifest list of a snapshot on top of a branch's head. */
export function writeSnapshot(attempt: Attempt, edit: SnapshotEdit): Promise<Prepared> {
  refuse(whyNoSnapshots(attempt.state.metadata));
  return new SnapshotWriter(attempt, edit).write();
}

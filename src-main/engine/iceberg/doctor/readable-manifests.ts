import { orElse } from '../../../contract/errors';
import { baseName } from '../../storage/locations';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { readContainer } from '../avro/container';
import { readTableFile } from '../damage';
import type { ManifestEntry } from '../manifests/entry';
import type { ManifestFile } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { outdatedCopies } from './relocate/names';
import { damageOf } from './repair-overlay';

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;

/** A commit's manifest list, manifests and sometimes data files share a UUID in their names. */
export function commitUuid(path: string): string | undefined {
  return UUID.exec(baseName(path))?.[0];
}

/** A sound Avro file in the metadata folder that no snapshot leads to. */
export interface Unlisted {
  location: string;
  size: number;
  modified: number;
  header: Map<string, string>;
  isList: boolean;
}

/** An Avro file in the metadata folder that no snapshot leads to, and that cannot be read. */
export type Torn = Pick<Unlisted, 'location' | 'modified'>;

/** A manifest list that no snapshot has, and what its header says of the snapshot that had it. */
export interface UnlistedList extends Torn {
  id: string;
  parentId: string | null;
  sequenceNumber: number;
  firstRowId: bigint | undefined;
  manifests: ManifestFile[];
}

export interface ReadManifest {
  manifest: ManifestFile;
  entries: ManifestEntry[];
}

/** Reads the manifests, and leaves out those that are damaged. */
export async function readManifests(
  state: TableState,
  manifests: ManifestFile[],
): Promise<ReadManifest[]> {
  const read = await mapBounded(manifests, async (manifest) => {
    const entries = await entriesOf(state, manifest).catch(orElse(null, 'broken-table'));
    return entries ? [{ manifest, entries }] : [];
  });
  return read.flat();
}

/** A file of a retained snapshot that cannot be read. */
export interface Gap {
  location: string;
  message: string;
  snapshots: SnapshotRecord[];
}

/** The manifest lists and manifests that can still be read, whether or not a snapshot has them. */
export class ReadableManifests {
  /** The files that cannot be read, by location. */
  readonly gaps = new Map<string, Gap>();
  readonly lists = new Map<SnapshotRecord, ManifestFile[]>();
  /** The manifests that a manifest list names, by location, with the snapshots that have each. */
  readonly listed = new Map<string, { manifest: ManifestFile; snapshots: SnapshotRecord[] }>();
  #unlisted: Promise<(Unlisted | Torn)[]> | undefined;
  #unlistedLists: Promise<UnlistedList[]> | undefined;

  private constructor(
    readonly state: TableState,
    readonly task: Task,
  ) {}

  static async read(state: TableState, task: Task): Promise<ReadableManifests> {
    const survivors = new ReadableManifests(state, task);
    const snapshots = [...state.metadata.snapshots.values()];
    const lists = await mapBounded(snapshots, async (snapshot, index) => {
      task.signal.throwIfAborted();
      task.report({ label: 'Reading manifest lists', fraction: index / snapshots.length });
      let manifests: ManifestFile[] = [];
      const damage = await damageOf(async () => (manifests = await manifestsOf(state, snapshot)));
      return { snapshot, manifests, damage };
    });
    for (const { snapshot, manifests, damage } of lists) {
      if (damage) survivors.#noteGap(damage.data, [snapshot]);
      else survivors.#noteList(snapshot, manifests);
    }
    return survivors;
  }

  /** Reads every manifest of every snapshot, and notes those that cannot be read. */
  async visitListed(visit: (read: ReadManifest) => void): Promise<void> {
    const listed = [...this.listed].flatMap(([location, one]) =>
      this.gaps.has(location) ? [] : one,
    );
    await mapBounded(listed, async ({ manifest, snapshots }, index) => {
      this.task.signal.throwIfAborted();
      this.task.report({ label: 'Reading manifests', fraction: index / listed.length });
      const damage = await damageOf(async () =>
        visit({ manifest, entries: await entriesOf(this.state, manifest) }),
      );
      if (damage) this.#noteGap(damage.data, snapshots);
    });
  }

  /** Like `readManifests`, but skips the manifests that are already known to be lost. */
  readable(manifests: ManifestFile[]): Promise<ReadManifest[]> {
    const { locations } = this.state;
    const isLost = ({ manifest_path: path }: ManifestFile) =>
      this.gaps.has(locations.resolve(path));
    return readManifests(
      this.state,
      manifests.filter((manifest) => !isLost(manifest)),
    );
  }

  /** Records that a lost manifest was repaired, in place or by one of the `current` manifests. */
  noteRepaired(location: string, current: ManifestFile[]): void {
    this.gaps.delete(location);
    for (const manifest of current) {
      const at = this.state.locations.resolve(manifest.manifest_path);
      if (!this.listed.has(at)) this.listed.set(at, { manifest, snapshots: [] });
    }
  }

  /** The Avro files that no snapshot references, newest first. */
  async unlisted(): Promise<Unlisted[]> {
    return (await (this.#unlisted ??= this.#findUnlisted())).filter((file) => 'header' in file);
  }

  async torn(): Promise<Torn[]> {
    return (await (this.#unlisted ??= this.#findUnlisted())).filter((file) => !('header' in file));
  }

  /** The lists of snapshots that expired, were lost or were never committed. Newest first. */
  unlistedLists(): Promise<UnlistedList[]> {
    return (this.#unlistedLists ??= this.#readUnlistedLists());
  }

  /** A snapshot's parent and manifests, also where it has expired and left its list behind. */
  async listOf(
    id: string | null,
  ): Promise<Pick<UnlistedList, 'parentId' | 'manifests'> | undefined> {
    const record = this.state.metadata.snapshots.get(id ?? '');
    if (!record) return (await this.unlistedLists()).find((list) => list.id === id);
    const manifests = this.lists.get(record);
    return manifests && { parentId: record.parentId, manifests };
  }

  /** The ids of snapshots that branch off the retained ones' ancestry: crashed, or rolled back. */
  async abandoned(): Promise<Set<string>> {
    const lists = new Map((await this.unlistedLists()).map((list) => [list.id, list]));
    const retained = [...this.state.metadata.snapshots.values()];
    const ancestors = new Map<string | null, { parentId: string | null }>(
      retained.map((one) => [one.id, one]),
    );
    for (const { parentId } of ancestors.values()) {
      const parent = lists.get(parentId ?? '');
      if (parent) ancestors.set(parent.id, parent);
    }
    const known = new Set([...ancestors].flatMap(([id, { parentId }]) => [id, parentId]));
    const isOff = ({ id, parentId }: UnlistedList) => !known.has(id) && known.has(parentId);
    return new Set([...lists.values()].filter(isOff).map(({ id }) => id));
  }

  /** Reads the manifests that no manifest list names. Their entries have nothing to inherit. */
  async unlistedManifests(): Promise<ReadManifest[]> {
    const files = (await this.unlisted()).filter(({ isList }) => !isList);
    return readManifests(
      this.state,
      files.map(({ location, size, header }) => ({
        manifest_path: this.state.locations.record(location),
        manifest_length: size,
        partition_spec_id: Number(header.get('partition-spec-id') ?? 0),
      })),
    );
  }

  #noteList(snapshot: SnapshotRecord, manifests: ManifestFile[]): void {
    this.lists.set(snapshot, manifests);
    for (const manifest of manifests) {
      const location = this.state.locations.resolve(manifest.manifest_path);
      const known = this.listed.get(location) ?? { manifest, snapshots: [] };
      known.snapshots.push(snapshot);
      this.listed.set(location, known);
    }
  }

  #noteGap(fault: { path?: string; message: string }, snapshots: SnapshotRecord[]): void {
    const location = fault.path ?? this.state.metadata.file;
    const earlier = this.gaps.get(location)?.snapshots ?? [];
    const all = [...new Set([...earlier, ...snapshots])];
    this.gaps.set(location, { location, message: fault.message, snapshots: all });
  }

  async #readUnlistedLists(): Promise<UnlistedList[]> {
    const { metadata, services } = this.state;
    const lists = (await this.unlisted()).filter(({ isList }) => isList);
    const read = await mapBounded(lists, async ({ location, modified, header }) => {
      const digits = (key: string) => /^-?\d+$/.exec(header.get(key) ?? '')?.[0];
      const [id, parent, first] = ['snapshot-id', 'parent-snapshot-id', 'first-row-id'].map(digits);
      if (id === undefined || metadata.snapshots.has(id)) return [];
      const manifests = await services.manifests.list(location).catch(orElse(null, 'broken-table'));
      const parentId = parent === undefined || parent === '-1' ? null : parent;
      const sequenceNumber = Number(digits('sequence-number') ?? 0);
      const firstRowId = first === undefined ? undefined : BigInt(first);
      return manifests
        ? [{ id, parentId, sequenceNumber, firstRowId, location, modified, manifests }]
        : [];
    });
    // A commit that was tried again wrote a list each time, and only its last can have landed.
    const attempts = groupsByKey(read.flat(), ({ id }) => id);
    return [...attempts.values()].flatMap((some) =>
      some.toSorted((a, b) => b.sequenceNumber - a.sequenceNumber).slice(0, 1),
    );
  }

  async #findUnlisted(): Promise<(Unlisted | Torn)[]> {
    const { locations, metadata, services } = this.state;
    const { storage } = services;
    const lists = [...metadata.snapshots.values()].flatMap(({ manifests }) =>
      typeof manifests === 'string' ? locations.resolve(manifests) : [],
    );
    const children = await storage
      .list(locations.folder('metadata'))
      .catch(orElse([], 'not-found'));
    const named = [...lists, ...this.listed.keys()];
    const outdated = outdatedCopies(this.state.loaded, [
      ...named,
      ...children.map(({ location }) => location),
    ]);
    const known = new Set([...named, ...outdated]);
    const others = children.filter(
      ({ name, location }) => name.endsWith('.avro') && !known.has(location),
    );
    const found = await mapBounded(others, async ({ location }): Promise<(Unlisted | Torn)[]> => {
      this.task.signal.throwIfAborted();
      const file = { kind: 'Avro file', location };
      const container = await readTableFile(storage, file, readContainer).catch(
        orElse(null, 'broken-table'),
      );
      const entry = await storage.stat(location);
      if (!entry) return [];
      if (!container) return [{ location, modified: entry.modified }];
      const isList = container.schema.includes('"manifest_path"');
      const { size, modified } = entry;
      return [{ location, size, modified, header: container.properties, isList }];
    });
    return found
      .flat()
      .sort((a, b) => b.modified - a.modified || a.location.localeCompare(b.location));
  }
}

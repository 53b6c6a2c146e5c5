import { hasCode } from '../../../contract/errors';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { listAt, longAt, textAt } from '../catalogs/metadata/fields';
import type { ManifestFile } from '../manifests/layout';
import { liveEntries, manifestsOf } from '../manifests/snapshot-manifests';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';

const STATISTICS = ['statistics', 'partition-statistics'];
const LISTS_AT_ONCE = 16;

/** Gathers the files that snapshots lead to. Each manifest is read once. */
export class ReachableFiles {
  readonly locations = new Set<string>();
  /** The ids of the snapshots that `addWhatCanBeRead` could not read. */
  readonly broken: string[] = [];

  /** Manifests, by their recorded paths. Each manifest list repeats most of the one before. */
  readonly #seen = new Set<string>();

  constructor(
    private readonly state: TableState,
    private readonly task: Task,
    /** Manifests that need not be opened. */
    private readonly known = new Set<string>(),
  ) {}

  async add(snapshots: SnapshotRecord[]): Promise<this> {
    const { state, task } = this;
    const unread: ManifestFile[] = [];
    await mapBounded(
      snapshots,
      async (snapshot) => {
        task.signal.throwIfAborted();
        if (typeof snapshot.manifests === 'string') this.#note(snapshot.manifests);
        for (const manifest of await manifestsOf(state, snapshot)) {
          const path = manifest.manifest_path;
          if (!this.#seen.has(path) && this.#note(path)) unread.push(manifest);
          this.#seen.add(path);
        }
      },
      LISTS_AT_ONCE,
    );
    // Only live entries count: after a rollback, a file that one manifest marks as deleted is live
    // in another. Whole files are noted, since vectors share a Puffin file.
    for await (const { entries } of liveEntries(state, unread, task))
      for (const { file } of entries) this.#note(file.file_path);
    this.#addStatistics(new Set(snapshots.map(({ id }) => id)));
    return this;
  }

  /** For expiring snapshots. The files of an unreadable one stay in place, which is harmless. */
  async addWhatCanBeRead(snapshots: SnapshotRecord[]): Promise<this> {
    for (const snapshot of snapshots) {
      await this.add([snapshot]).catch((error: unknown) => {
        if (!hasCode(error, 'broken-table')) throw error;
        this.broken.push(snapshot.id);
      });
    }
    return this;
  }

  #addStatistics(ids: Set<string>): void {
    for (const file of STATISTICS.flatMap((key) => listAt(this.state.metadata.json, key))) {
      const id = String(longAt(file, 'snapshot-id'));
      const path = textAt(file, 'statistics-path');
      if (path && (ids.has(id) || !this.state.metadata.snapshots.has(id))) this.#note(path);
    }
  }

  /** Records the file, and returns whether it had not been seen before. */
  #note(path: string): boolean {
    const location = this.state.locations.resolve(path);
    if (this.known.has(location) || this.locations.has(location)) return false;
    this.locations.add(location);
    return true;
  }
}

/** What the table needs if it keeps these snapshots. */
export async function neededBy(
  state: TableState,
  snapshots: SnapshotRecord[],
  task: Task,
): Promise<Set<string>> {
  const { locations } = await new ReachableFiles(state, task).add(snapshots);
  locations.add(state.loaded.metadataLocation);
  for (const { path } of state.metadata.metadataLog) locations.add(state.locations.resolve(path));
  return locations;
}

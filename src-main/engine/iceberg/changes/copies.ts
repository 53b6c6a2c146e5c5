import { copyName, originOf } from '../../model/copies';
import type { DataFile, PositionDeletes } from '../../model/data-file';
import { deletedIn } from '../../scan/row-masks';
import { baseName, isInside, join } from '../../storage/locations';
import { inBatch, type Content as Bytes } from '../../storage/storage';
import type { Task } from '../../util/task';
import { newDeleteFile } from '../files/new-deletes';
import type { ManifestEntry } from '../manifests/entry';
import { Status } from '../manifests/layout';
import { restated, type NewEntry } from '../manifests/write';
import type { TableState } from '../state';

/** What is needed to bring one data file back as a copy. */
export interface ReturningFile {
  /** The data file, with the deletes that must apply to it afterwards. */
  file: DataFile;
  entry: NewEntry;
  /** True if the data file is still in the table, so that only its deletes are restored. */
  isLive: boolean;
  /** The position deletes to write for it. */
  deletes: ManifestEntry[];
}

const FILES_AT_ONCE = 8;

const asAdded = (entry: NewEntry, path: string): NewEntry => ({
  ...entry,
  status: Status.added,
  snapshotId: null,
  fileSequenceNumber: null,
  file: { ...entry.file, file_path: path },
});

/**
 * Brings removed files back as copies. Java's incremental expiry deletes whatever an expired
 * ancestor removed, even if it is in use again, so the original path is not safe. A copy has the
 * same bytes, partition, statistics, row ids and data sequence number. Position deletes name paths, so they
 * are rewritten.
 */
export class Copier {
  constructor(
    private readonly state: TableState,
    private readonly put: (location: string, content: Bytes) => Promise<void>,
    private readonly task: Task,
  ) {}

  /** Gives the entries to add. When it fails, no write is still under way. */
  async write(files: ReturningFile[], equalityDeletes: ManifestEntry[]): Promise<NewEntry[]> {
    const { state, task } = this;
    const jobs = [
      ...files.map((file) => () => this.#withDeletes(file)),
      ...equalityDeletes.map((entry) => async () => [
        await this.#copy(restated(state, entry), originOf(entry.key)),
      ]),
    ];
    const added: NewEntry[] = [];
    for (let done = 0; done < jobs.length; done += FILES_AT_ONCE) {
      task.signal.throwIfAborted();
      task.report({ label: 'Copying the files that return', fraction: done / jobs.length });
      const results = await inBatch(state.services.storage, () =>
        Promise.allSettled(jobs.slice(done, done + FILES_AT_ONCE).map((job) => job())),
      );
      for (const result of results) {
        if (result.status === 'rejected') throw result.reason;
        added.push(...result.value);
      }
    }
    return added;
  }

  async #withDeletes({ file, entry, isLive, deletes }: ReturningFile): Promise<NewEntry[]> {
    const data = isLive ? entry : await this.#copy(entry, originOf(file.location));
    const added = isLive ? [] : [data];
    const [first] = deletes;
    if (first && this.state.metadata.formatVersion >= 3) {
      // One vector takes the place of all the file's position deletes. It is a copy only of a lone one.
      const isCopy = file.deletes.filter(({ kind }) => kind === 'positions').length === 1;
      const origin = originOf(isCopy ? first.key : this.state.services.newId());
      return [...added, ...(await this.#deletes(first, origin, await deletedIn(file), data))];
    }
    for (const source of deletes) {
      const rows = file.deletes.find(
        (one) => one.kind === 'positions' && one.id === source.key,
      ) as PositionDeletes;
      added.push(
        ...(await this.#deletes(source, originOf(source.key), await rows.positions(), data)),
      );
    }
    return added;
  }

  async #copy(entry: NewEntry, origin: string): Promise<NewEntry> {
    const { locations, services } = this.state;
    const original = locations.resolve(entry.file.file_path);
    const localFile = await services.storage.localPath(original, { signal: this.task.signal });
    const path = this.#pathFor(entry.file.file_path, origin);
    await this.put(locations.resolve(path), { localFile });
    return asAdded(entry, path);
  }

  async #deletes(
    source: ManifestEntry,
    origin: string,
    positions: ArrayLike<number>,
    data: NewEntry,
  ): Promise<NewEntry[]> {
    const { state, task } = this;
    // The delete file's bounds covered this data file, but none of its rows named it.
    if (positions.length === 0) return [];
    const { location, bytes, entry } = await newDeleteFile(state, data, positions, task, (ending) =>
      state.locations.resolve(
        this.#pathFor(source.file.file_path.replace(/(\.\w+)?$/, ending), origin),
      ),
    );
    await this.put(location, bytes);
    return [entry];
  }

  /** A copy lies beside the original, or in the data folder if that is outside the table. */
  #pathFor(original: string, origin: string): string {
    const { locations, services, loaded } = this.state;
    const name = copyName(baseName(original), origin, services.newId());
    const folder = locations.folder('data');
    const isOwn = [folder, loaded.location].some((own) =>
      isInside(own, locations.resolve(original)),
    );
    return isOwn
      ? original.slice(0, original.lastIndexOf('/') + 1) + name
      : locations.record(join(folder, name));
  }
}

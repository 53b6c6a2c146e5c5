import { copyName, originOf } from '../../model/copies';
import type { DataFile, PositionDeletes } from '../../model/data-file';
import { baseName, isInside, join } from '../../storage/locations';
import { inBatch, type Content as Bytes } from '../../storage/storage';
import type { Task } from '../../util/task';
import { encodePositionFile, encodeVectorFile } from '../files/new-deletes';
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

const asAdded = (entry: NewEntry, file: Partial<NewEntry['file']>): NewEntry => ({
  ...entry,
  status: Status.added,
  snapshotId: null,
  fileSequenceNumber: null,
  file: { ...entry.file, ...file },
});

/**
 * Brings removed files back as copies. Java's incremental expiry deletes whatever an expired
 * ancestor removed, even if it is in use again, so the original path is not safe. A copy has the
 * same bytes, partition, statistics and data sequence number. Position deletes name paths, so they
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
    for (const source of deletes) {
      const rows = file.deletes.find(({ id }) => id === source.key) as PositionDeletes;
      added.push(
        ...(await (source.isVector
          ? this.#vector(source, data.file.file_path)
          : this.#positions(source, rows, data))),
      );
    }
    return added;
  }

  async #copy(entry: NewEntry, origin: string): Promise<NewEntry> {
    const { locations, services } = this.state;
    const original = locations.resolve(entry.file.file_path);
    const localFile = await services.storage.localPath(original, { signal: this.task.signal });
    return asAdded(entry, {
      file_path: await this.#store(entry.file.file_path, origin, { localFile }),
    });
  }

  async #positions(
    source: ManifestEntry,
    rows: PositionDeletes,
    { specId, partition, file: { file_path: target } }: NewEntry,
  ): Promise<NewEntry[]> {
    const positions = Array.from(await rows.positions());
    // The delete file's bounds covered this data file, but none of its rows named it.
    if (positions.length === 0) return [];
    const { bytes, fields } = await encodePositionFile(this.state, target, positions, this.task);
    const path = await this.#store(source.file.file_path, originOf(source.key), bytes);
    const file = { ...fields, file_path: path };
    return [asAdded({ ...restated(this.state, source), specId, partition, file }, {})];
  }

  async #vector(source: ManifestEntry, target: string): Promise<NewEntry[]> {
    const { locations, services } = this.state;
    const { file } = source;
    const range = { offset: file.content_offset ?? 0, length: file.content_size_in_bytes ?? 0 };
    const blob = await services.storage.read(locations.resolve(file.file_path), range);
    const { bytes, fields } = encodeVectorFile(target, blob, file.record_count);
    const path = await this.#store(file.file_path, originOf(source.key), bytes);
    return [asAdded(restated(this.state, source), { ...fields, file_path: path })];
  }

  /** Writes a copy beside the original, or in the data folder if that lies outside the table. */
  async #store(original: string, origin: string, content: Bytes): Promise<string> {
    const { locations, services, loaded } = this.state;
    const name = copyName(baseName(original), origin, services.newId());
    const folder = locations.folder('data');
    const isOwn = [folder, loaded.location].some((own) =>
      isInside(own, locations.resolve(original)),
    );
    const path = isOwn
      ? original.slice(0, original.lastIndexOf('/') + 1) + name
      : locations.record(join(folder, name));
    await this.put(locations.resolve(path), content);
    return path;
  }
}

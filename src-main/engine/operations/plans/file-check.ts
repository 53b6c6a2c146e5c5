import { filesMissing, orElse } from '../../../contract/errors';
import { count } from '../../../contract/text';
import { neededByAll, type DataFile, type NeededFile } from '../../model/data-file';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { faultOf } from '../../scan/presence';
import { relativeTo } from '../../storage/locations';
import { statAll, type Entry, type Storage } from '../../storage/storage';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';

const FILES_TO_NAME = 5;
const FILES_AT_ONCE = 2048;
/** Checking more files than this takes seconds, and the results are too many to cache. */
export const MANY_FILES = 50_000;

/** What is wrong, by location. */
type Faults = Map<string, string>;

/** Checks that files are in storage and whole. Results are cached, so use one per request. */
export class FileCheck {
  readonly #entries = new Map<string, Entry | null>();
  /** Per large table, a version with no file missing. Others check only the files that they add. */
  readonly #whole = new WeakMap<Table, Snapshot>();
  #checked = 0;

  constructor(
    private readonly storage: Storage,
    private readonly task: Task,
  ) {}

  /** Checks a version's data files and their delete files. */
  async faults(table: Table, snapshot: Snapshot): Promise<Faults> {
    const added = await this.#addedToWhole(table, snapshot);
    if (added) return this.#check([neededByAll(added)]);
    const faults = await this.#check(snapshot.index.needed(this.task));
    if (faults.size === 0 && this.#entries.size >= MANY_FILES) this.#whole.set(table, snapshot);
    return faults;
  }

  /** `action` completes "Cannot …". */
  async require(table: Table, files: Snapshot | DataFile[], action: string): Promise<void> {
    const faults = [
      ...(await (Array.isArray(files)
        ? this.#check([neededByAll(files)])
        : this.faults(table, files))),
    ];
    const [first] = faults;
    if (!first) return;
    const named = faults
      .slice(0, FILES_TO_NAME)
      .map(([location, fault]) => `${relativeTo(table.location, location)} ${fault}`);
    const others =
      faults.length > FILES_TO_NAME ? `; and ${count(faults.length - FILES_TO_NAME)} more` : '';
    const lead =
      faults.length === 1
        ? 'a file that it needs is'
        : `${count(faults.length)} files that it needs are`;
    throw filesMissing(
      `Cannot ${action}: ${lead} gone or damaged. ${named.join('; ')}${others}.`,
      'Nothing was changed. A clean-up may have deleted them: put them back from a backup.',
      { path: first[0] },
    );
  }

  async #addedToWhole(table: Table, snapshot: Snapshot): Promise<DataFile[] | undefined> {
    const whole = this.#whole.get(table);
    if (whole?.tableId !== snapshot.tableId) return undefined;
    // That version may have been cleaned up since.
    const changes = table.changedFiles(whole, snapshot, this.task);
    return changes.then(({ added }) => added, orElse(undefined, 'broken-table', 'not-found'));
  }

  async #check(batches: AsyncIterable<NeededFile[]> | Iterable<NeededFile[]>): Promise<Faults> {
    const faults: Faults = new Map();
    for await (const batch of batches) {
      for (let start = 0; start < batch.length; start += FILES_AT_ONCE) {
        await pause(this.task);
        const needed = batch.slice(start, start + FILES_AT_ONCE);
        const entries = await this.#stat(needed.map(({ location }) => location));
        needed.forEach((file, index) => {
          const fault = faultOf(file, entries[index] ?? null);
          if (fault !== null) faults.set(file.location, fault);
        });
        this.task.report({ label: `Checked ${count(this.#checked)} files`, fraction: null });
      }
    }
    return faults;
  }

  async #stat(locations: string[]): Promise<(Entry | null | undefined)[]> {
    const known = this.#entries;
    if (known.size >= MANY_FILES) {
      this.#checked += locations.length;
      return statAll(this.storage, locations);
    }
    const unknown = [...new Set(locations)].filter((location) => !known.has(location));
    const entries = await statAll(this.storage, unknown);
    unknown.forEach((location, index) => known.set(location, entries[index] ?? null));
    this.#checked += unknown.length;
    return locations.map((location) => known.get(location));
  }
}

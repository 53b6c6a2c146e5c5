import { LakewrightError } from '../../../contract/errors';
import { count } from '../../../contract/text';
import type { Task } from '../../model/context';
import type { DataFile, NeededFile } from '../../model/data-file';
import { pause } from '../../model/pause';
import type { Snapshot, Table } from '../../model/table';
import { faultOf, neededFiles } from '../../scan/presence';
import { relativeTo } from '../../storage/locations';
import { statAll, type Entry, type Storage } from '../../storage/storage';

const FILES_TO_NAME = 5;
const FILES_AT_ONCE = 2048;
/** A large table's files are asked about once, and remembering them all would not fit. */
const REMEMBERED_FILES = 50_000;

/** What is wrong, by location. */
type Faults = Map<string, string>;

async function* neededBy(snapshot: Snapshot, task: Task): AsyncGenerator<NeededFile[]> {
  if (snapshot.index) yield* snapshot.index.needed(task);
  else for await (const batch of snapshot.files(task)) yield batch.flatMap(neededFiles);
}

/** Asks storage whether files are there and whole. It remembers answers, so use one for one request. */
export class FileCheck {
  readonly #entries = new Map<string, Entry | null>();
  #checked = 0;
  /** A version with too many files to remember, and what is wrong with them. */
  #large: { snapshot: Snapshot; faults: Faults } | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly task: Task,
  ) {}

  /** Of a version's data files and their delete files. */
  async faults(table: Table, snapshot: Snapshot): Promise<Faults> {
    if (this.#large?.faults.size === 0) {
      const { added } = await table.changedFiles(this.#large.snapshot, snapshot, this.task);
      return this.#check([added.flatMap(neededFiles)]);
    }
    const faults = await this.#check(neededBy(snapshot, this.task));
    if (this.#entries.size >= REMEMBERED_FILES) this.#large = { snapshot, faults };
    return faults;
  }

  /** `action` completes "Cannot …". */
  async require(table: Table, files: Snapshot | DataFile[], action: string): Promise<void> {
    const faults = [
      ...(await (Array.isArray(files)
        ? this.#check([files.flatMap(neededFiles)])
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
    throw new LakewrightError(
      'files-missing',
      `Cannot ${action}: ${lead} gone or damaged. ${named.join('; ')}${others}.`,
      {
        path: first[0],
        hint: 'Nothing was changed. A clean-up may have deleted them: put them back from a backup.',
      },
    );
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
    if (known.size >= REMEMBERED_FILES) {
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

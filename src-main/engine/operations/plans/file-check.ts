import { LakewrightError } from '../../../contract/errors';
import { count } from '../../../contract/text';
import { mapBounded } from '../../model/concurrency';
import type { Task } from '../../model/context';
import type { DataFile } from '../../model/data-file';
import type { Table } from '../../model/table';
import { faultOf, neededFiles } from '../../scan/presence';
import { relativeTo } from '../../storage/locations';
import type { Entry, Storage } from '../../storage/storage';

const FILES_TO_NAME = 5;

type Files = AsyncIterable<DataFile[]> | Iterable<DataFile[]>;

/** Asks storage whether files are there and whole. It remembers answers, so use one for one request. */
export class FileCheck {
  readonly #entries = new Map<string, Promise<Entry | null>>();

  constructor(
    private readonly storage: Storage,
    private readonly task: Task,
  ) {}

  /** What is wrong, by location, with the data files and their delete files. */
  async faults(batches: Files): Promise<Map<string, string>> {
    const faults = new Map<string, string>();
    for await (const batch of batches) {
      this.task.signal.throwIfAborted();
      const needed = batch.flatMap(neededFiles);
      const entries = await mapBounded(needed, ({ location }) => this.#stat(location));
      needed.forEach((file, index) => {
        const fault = faultOf(file, entries[index] ?? null);
        if (fault !== null) faults.set(file.location, fault);
      });
      this.task.report({ label: `Checked ${count(this.#entries.size)} files`, fraction: null });
    }
    return faults;
  }

  /** `action` completes "Cannot …". */
  async require(table: Table, batches: Files, action: string): Promise<void> {
    const faults = [...(await this.faults(batches))];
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

  #stat(location: string): Promise<Entry | null> {
    const entry = this.#entries.get(location) ?? this.storage.stat(location);
    this.#entries.set(location, entry);
    return entry;
  }
}

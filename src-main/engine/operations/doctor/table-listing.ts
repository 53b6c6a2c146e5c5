import type { Examination } from '../../model/doctor';
import { baseName } from '../../storage/locations';
import { notAmong } from '../../storage/portability';
import type { Child, Entry, Storage } from '../../storage/storage';
import { byLocation, eachVisibleFile } from '../../storage/walk';
import type { Task } from '../../util/task';

/** What the listing said of a file, until metadata is seen to name it. */
type Listed = Entry | undefined | 'named';

const folderOf = (location: string) => location.slice(0, location.lastIndexOf('/') + 1);

/** The visible files in a table's folder. There can be millions, so a folder is spelled only once. */
export class TableListing {
  count = 0;
  readonly #folders = new Map<string, Map<string, Listed>>();

  static async read(storage: Storage, root: string, task: Task): Promise<TableListing> {
    const listing = new TableListing();
    await eachVisibleFile(storage, root, task, (file) => {
      listing.#add(file);
    });
    return listing;
  }

  /** Undefined if the listing does not tell. */
  entry(location: string): Entry | undefined {
    const listed = this.#folders.get(folderOf(location))?.get(baseName(location));
    return listed === 'named' ? undefined : listed;
  }

  /** The files that metadata does not name, by location. Null if it cannot be known. */
  async unnamed({ eachReferenced }: Examination): Promise<Child[] | null> {
    if (!eachReferenced) return null;
    const unlisted = new Set<string>();
    await eachReferenced((location) => {
      const [files, name] = [this.#folders.get(folderOf(location)), baseName(location)];
      if (files?.has(name)) files.set(name, 'named');
      else unlisted.add(location);
    });
    const left: Child[] = [];
    for (const [folder, files] of this.#folders)
      for (const [name, entry] of files)
        if (entry !== 'named') left.push({ name, location: folder + name, kind: 'file', entry });
    return notAmong(left, unlisted).sort(byLocation);
  }

  #add({ name, location, entry }: Child): void {
    const folder = folderOf(location);
    const files = this.#folders.get(folder) ?? new Map<string, Listed>();
    this.#folders.set(folder, files.set(name, entry));
    this.count++;
  }
}

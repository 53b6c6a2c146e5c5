import type { ErrorData } from '../../../../contract/errors';
import { baseName, isAbsolute, join, normalise, parentOf } from '../../../storage/locations';
import type { Storage } from '../../../storage/storage';
import { unreachableAs } from '../../damage';
import { MetadataFolder } from '../folder/metadata-folder';
import { isSamePlace, liesWithin } from '../metadata/placement';
import type { MetadataTarget } from '../metadata/reader';

/** How far above a catalog file the root of its lake may be. */
const LEVELS_ABOVE = 2;

function travelled(location: string, original: string): MetadataTarget {
  const readOnly: ErrorData = {
    code: 'read-only',
    message: `The table's metadata lies in ${parentOf(location)}, but the catalog places it in ${parentOf(original)}.`,
    hint: 'A moved or copied lake is read-only. Relocate its tables, or change the original.',
    path: location,
  };
  return { location, readOnly };
}

function twinRefusal(twin: string, original: string): ErrorData {
  return {
    code: 'read-only',
    message: `The catalog file lies beside a copy of this table, in ${twin}, but points at newer metadata in ${original}. Shown here is the latter.`,
    hint: 'Change the table through its own catalog, or open the copy by its folder.',
    path: twin,
  };
}

/**
 * A SQLite catalog holds absolute paths, so after its lake is copied or moved it still points at
 * the original. This finds the files that travelled with it.
 */
export class MovedLake {
  constructor(
    private readonly storage: Storage,
    private readonly catalogFile: string,
  ) {}

  async resolve(pointer: string): Promise<MetadataTarget> {
    const location = normalise(pointer);
    const file = baseName(location);
    const twins = await this.#twinsOf(location);
    for (const twin of twins) {
      // The name holds a UUID, so an equal name is the same file.
      if (await this.#exists(join(twin, file))) return travelled(join(twin, file), location);
    }
    for (const twin of twins) {
      const names = await this.#namesIn(twin);
      if (names.length === 0) continue;
      if (!(await this.#exists(location))) return travelled(join(twin, file), location);
      const originals = new Set(await this.#namesIn(parentOf(location)));
      if (names.some((name) => originals.has(name))) {
        return { location, readOnly: twinRefusal(twin, parentOf(location)) };
      }
    }
    return { location };
  }

  /** Finds folders near the catalog file whose paths end like the folder that the pointer names. */
  async #twinsOf(location: string): Promise<string[]> {
    const original = parentOf(location);
    const parts = original.split('/').filter((part) => !/^\.{0,2}$|:$/.test(part));
    const present = await this.#exists(location);
    const twins: string[] = [];
    let root = parentOf(this.catalogFile);
    for (let level = 0; level <= LEVELS_ABOVE; level++, root = parentOf(root)) {
      // A lake that holds its own table has not moved, whatever backups lie around it.
      if (present && (await liesWithin(root, location))) break;
      // The last part alone is enough only where the catalog file lies in the table's folder.
      for (let start = 0; start < parts.length - Math.min(level, 1); start++) {
        const twin = join(root, ...parts.slice(start));
        if (!(await this.#exists(twin))) continue;
        if (present && (await isSamePlace(twin, original))) return twins;
        twins.push(twin);
      }
    }
    return twins;
  }

  async #exists(location: string): Promise<boolean> {
    if (!isAbsolute(location)) return false;
    return (await this.storage.stat(location).catch(unreachableAs(null))) !== null;
  }

  #namesIn(folder: string): Promise<string[]> {
    return new MetadataFolder(this.storage, folder).names().catch(unreachableAs([]));
  }
}

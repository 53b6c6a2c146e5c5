import { readFile } from 'node:fs/promises';
import { hasCode, notFound, orElse } from '../../../contract/errors';
import type { Original, Originals } from '../../model/doctor';
import {
  baseName,
  isInside,
  join,
  parentOf,
  relativeTo,
  toLocation,
} from '../../storage/locations';
import type { Child, Storage } from '../../storage/storage';
import type { Task } from '../../util/task';

/** Writers stage a file as `.NAME.<id>.tmp`, `NAME#1` or the like, beside it or in `.tmp`. */
function isDraftOf(name: string, child: Child): boolean {
  const bare = child.name.replace(/^[._]+/, '');
  const wanted = name.replace(/^[._]+/, '');
  return (
    child.kind === 'file' &&
    bare.startsWith(wanted) &&
    /^(?:#\d+|.*\.tmp)$/.test(bare.slice(wanted.length))
  );
}

/** The one place that knows where a table's files can be recovered from. */
export class OriginalFinder implements Originals {
  /** Places that could not be searched. */
  readonly refusals = new Set<string>();
  readonly #listings = new Map<string, Promise<Child[]>>();

  private constructor(
    private readonly storage: Storage,
    private readonly root: string,
    private readonly backup: string | undefined,
    private readonly task: Task,
  ) {}

  static async open(
    storage: Storage,
    root: string,
    backupFolder: string | undefined,
    task: Task,
  ): Promise<OriginalFinder> {
    const backup = backupFolder === undefined ? undefined : toLocation(backupFolder);
    if (backup !== undefined && (await storage.stat(backup))?.kind !== 'folder') {
      throw notFound(
        `The backup folder ${backup} is not a folder that exists.`,
        'Name a folder that holds a copy of the table, or of the lost files.',
        { path: backup },
      );
    }
    return new OriginalFinder(storage, root, backup, task);
  }

  async find(
    location: string,
    isGenuine: (candidate: Original) => Promise<boolean>,
  ): Promise<Original | null> {
    // A path in metadata must never make a repair write outside the table.
    if (!isInside(this.root, location)) return null;
    for (const search of [this.#versions, this.#backups, this.#drafts]) {
      for (const candidate of await search(location)) {
        this.task.signal.throwIfAborted();
        if (candidate.size > 0 && (await isGenuine(candidate))) return candidate;
      }
    }
    return null;
  }

  readonly #versions = async (location: string): Promise<Original[]> => {
    const versions = await this.storage.versions?.(location).catch((error: unknown) => {
      if (!hasCode(error, 'access-denied')) throw error;
      this.refusals.add('Older object versions could not be listed: access was denied.');
      return [];
    });
    return (versions ?? [])
      .filter(({ isCurrent }) => !isCurrent)
      .map(({ id, size }) => {
        const localPath = () =>
          this.storage.localPath(location, { version: id, signal: this.task.signal });
        const read = async () => readFile(await localPath());
        return { source: `its older object version ${id}`, size, localPath, read };
      });
  };

  /** The backup may be a copy of the table, of the lake around it, of one folder, or of a file. */
  readonly #backups = async (location: string): Promise<Original[]> => {
    if (this.backup === undefined) return [];
    const { backup } = this;
    const parts = [baseName(this.root), ...relativeTo(this.root, location).split('/')];
    const places = parts.map((_, index) => join(backup, ...parts.slice(index)));
    return this.#files(
      places.filter((place) => place !== location),
      'the backup',
    );
  };

  readonly #drafts = async (location: string): Promise<Original[]> => {
    const [folder, name] = [parentOf(location), baseName(location)];
    const beside = (await this.#list(folder)).filter((child) => isDraftOf(name, child));
    const below = (await this.#list(join(folder, '.tmp'))).filter((child) =>
      child.name.startsWith(name),
    );
    const drafts = [...beside, ...below].map((child) => child.location);
    // Several drafts are those of writers that raced, and nothing tells which of them won.
    const found =
      drafts.length === 1 ? await this.#files(drafts, "its writer's temporary file") : [];
    return found.map((original) => ({ ...original, isDraft: true }));
  };

  async #files(locations: string[], what: string): Promise<Original[]> {
    const found: Original[] = [];
    for (const location of locations) {
      const entry = await this.storage.stat(location);
      if (entry?.kind !== 'file') continue;
      found.push({
        source: `${what} ${relativeTo(this.root, location)}`,
        size: entry.size,
        read: () => this.storage.read(location),
        localPath: () => this.storage.localPath(location),
      });
    }
    return found;
  }

  #list(folder: string): Promise<Child[]> {
    const listing =
      this.#listings.get(folder) ??
      this.storage.list(folder).catch(orElse([], 'not-found', 'access-denied'));
    this.#listings.set(folder, listing);
    return listing;
  }
}

import { hasCode, LakewrightError, unsafe } from '../../contract/errors';
import type { LakeListing, TableEntry } from '../../contract/tables';
import type { Format } from '../model/format';
import { realLocation } from '../storage/confined';
import { baseName, isInside, isUrl, parentOf, relativeTo, toLocation } from '../storage/locations';
import type { Child } from '../storage/storage';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import type { Tables } from './tables';

const MAX_FOLDERS = 50_000;
export const NEVER_A_LAKE = /^(\..*|node_modules|__pycache__|lost\+found)$/;

export async function formatOfFolder(
  formats: Format[],
  children: Child[],
): Promise<Format | undefined> {
  for (const format of formats) if (await format.recognises(children)) return format;
  return undefined;
}

function sortKey({ parents, name }: TableEntry): string {
  return [...parents, name].join('/');
}

/** A breadth-first walk that does not enter tables. */
class Discovery {
  readonly listing: LakeListing;
  readonly #inCatalogs = new Set<string>();
  readonly #visited = new Set<string>();

  constructor(
    private readonly tables: Tables,
    private readonly root: string,
    private readonly task: Task,
  ) {
    this.listing = { root, tables: [], problems: [] };
  }

  async walk(): Promise<void> {
    let level = await this.#visit(this.root);
    while (level.length > 0 && this.#visited.size < MAX_FOLDERS) {
      this.task.report({
        label: `Looking for tables: ${this.listing.tables.length} so far`,
        fraction: null,
      });
      level = (
        await mapBounded(level, (folder) =>
          this.#visit(folder).catch((error: unknown) => this.#note(error)),
        )
      ).flat();
    }
    if (level.length > 0) {
      const hint = 'Open a folder nearer to the tables.';
      this.#note(
        new LakewrightError('invalid-input', `Stopped looking after ${MAX_FOLDERS} folders.`, {
          hint,
        }),
      );
    }
    const isListedTwice = ({ address }: TableEntry) =>
      address.catalog === undefined && this.#inCatalogs.has(address.table);
    this.listing.tables = this.listing.tables
      .filter((entry) => !isListedTwice(entry))
      .sort((left, right) => sortKey(left).localeCompare(sortKey(right), 'en', { numeric: true }));
  }

  async addCatalogTables(children: Child[]): Promise<void> {
    // A catalog file in a bucket can be neither locked nor changed in place.
    if (isUrl(this.root)) return;
    for (const format of this.tables.formats) {
      const found = await format.catalogTables?.(children, this.task);
      for (const { location, ...entry } of found?.tables ?? []) {
        if (location !== null) this.#inCatalogs.add(location);
        this.listing.tables.push(entry);
      }
      this.listing.problems.push(...(found?.problems ?? []));
    }
  }

  /** Gives the folders to visit next. */
  async #visit(folder: string): Promise<string[]> {
    this.task.signal.throwIfAborted();
    const { storage } = this.tables.context;
    // Links can lead back to a folder that has been seen, under another name.
    const identity = isUrl(folder) ? folder : ((await storage.stat(folder))?.tag ?? folder);
    if (this.#visited.has(identity)) return [];
    this.#visited.add(identity);
    const children = await storage.list(folder);
    const format = await formatOfFolder(this.tables.formats, children);
    if (!format) {
      await this.addCatalogTables(children);
      return children
        .filter(({ kind, name }) => kind === 'folder' && !NEVER_A_LAKE.test(name))
        .map(({ location }) => location);
    }
    const parents = isInside(this.root, parentOf(folder))
      ? relativeTo(this.root, parentOf(folder)).split('/').filter(Boolean)
      : [];
    this.listing.tables.push({
      address: { table: folder },
      name: baseName(folder),
      parents,
      format: format.name,
    });
    return [];
  }

  #note(error: unknown): string[] {
    if (!(error instanceof LakewrightError) || error.code === 'cancelled') throw error;
    this.listing.problems.push(error.data);
    return [];
  }
}

/** The tables beneath a folder. A table, a part of one, or a catalog file also counts as a lake. */
export async function discoverTables(
  tables: Tables,
  path: string,
  task: Task,
): Promise<LakeListing> {
  const root = toLocation(path);
  const discovery = new Discovery(tables, root, task);
  const entry = await tables.context.storage.stat(root);
  if (entry?.kind === 'folder') await discovery.walk();
  else if (entry)
    await discovery.addCatalogTables([{ name: baseName(root), location: root, kind: 'file' }]);
  const { listing } = discovery;
  if (listing.tables.length + listing.problems.length > 0) return listing;
  try {
    const { address, name, format } = await tables.open({ table: root }, task);
    return { ...listing, tables: [{ address, name, format, parents: [] }] };
  } catch (error) {
    if (entry?.kind === 'folder' && hasCode(error, 'not-a-table')) return listing;
    throw error;
  }
}

export async function requireOutsideTables(
  { context, formats }: Tables,
  location: string,
): Promise<void> {
  const real = await realLocation(location);
  for (let folder = parentOf(real); folder !== parentOf(folder); folder = parentOf(folder)) {
    const children = await context.storage.list(folder).catch(() => []);
    if (await formatOfFolder(formats, children).catch(() => undefined)) {
      throw unsafe(
        `Cannot write ${location}: it lies inside the table ${folder}.`,
        "It could replace one of the table's files, and a vacuum would delete it. Choose a place outside.",
        { path: location },
      );
    }
  }
}

import { invalidInput, LakewrightError } from '../../../../contract/errors';
import type { EngineContext } from '../../../context';
import { realLocation } from '../../../storage/confined';
import { join, normalise } from '../../../storage/locations';
import type { Task } from '../../../util/task';
import type { Catalog, CatalogListing, NewTable, TablePointer } from '../catalog';
import {
  addressOf,
  folderNames,
  listedTable,
  nameTaken,
  noSuchTable,
  pointerCache,
  sortListing,
} from '../entries';
import type { TableIdentifier } from '../identifier';
import { FolderPointer } from './folder-pointer';
import { metadataFolderAmong } from './metadata-folder';

/** A warehouse folder, whose folders are namespaces and tables. */
export class HadoopCatalog implements Catalog {
  readonly kind = 'hadoop';
  readonly #pointers = pointerCache<FolderPointer>();

  constructor(
    private readonly context: EngineContext,
    readonly reference: string,
    private readonly warehouse: string,
  ) {}

  async list(task: Task): Promise<CatalogListing> {
    const { storage } = this.context;
    const listing: CatalogListing = { namespaces: [], tables: [], problems: [] };
    const visited = new Set<string>();
    const visit = async (parts: string[]): Promise<void> => {
      task.signal.throwIfAborted();
      const folder = join(this.warehouse, ...parts);
      const real = await realLocation(folder);
      if (visited.has(real)) return;
      visited.add(real);
      const children = await storage.list(folder);
      const metadata = metadataFolderAmong(storage, children);
      const name = parts.at(-1);
      if (name !== undefined && (await metadata?.holdsHadoopTable())) {
        const identifier = { namespace: parts.slice(0, -1), name };
        listing.tables.push(listedTable(this.reference, identifier, folder));
        return;
      }
      // Another catalog's table, or another format's, is no namespace.
      if (children.some((child) => child.name === '_delta_log')) return;
      if (await metadata?.holdsTable()) return;
      if (name !== undefined) listing.namespaces.push(parts);
      for (const child of children) {
        if (child.kind !== 'folder' || child.name.startsWith('.')) continue;
        await visit([...parts, child.name]).catch((error: unknown) => {
          if (!(error instanceof LakewrightError)) throw error;
          listing.problems.push(error.data);
        });
      }
    };
    await visit([]);
    return sortListing(listing);
  }

  async table(identifier: TableIdentifier): Promise<TablePointer> {
    const pointer = await this.#pointer(identifier);
    if (!(await pointer.folder.holdsHadoopTable())) throw noSuchTable(this.reference, identifier);
    return pointer;
  }

  async create(identifier: TableIdentifier, table: NewTable): Promise<TablePointer> {
    const folder = join(this.warehouse, ...folderNames(identifier));
    if (table.location !== undefined && normalise(table.location) !== folder) {
      throw invalidInput(
        `A Hadoop catalog keeps that table in ${folder}.`,
        'Leave the location out.',
      );
    }
    const pointer = await this.#pointer(identifier);
    if (await pointer.folder.holdsTable()) throw nameTaken(this.reference, identifier);
    return pointer.create(table);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  #pointer(identifier: TableIdentifier): Promise<FolderPointer> {
    const folder = join(this.warehouse, ...folderNames(identifier), 'metadata');
    const address = addressOf(this.reference, identifier);
    return this.#pointers.get(folder, () =>
      Promise.resolve(new FolderPointer(this.context, folder, address)),
    );
  }
}

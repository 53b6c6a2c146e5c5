import { brokenTable, LakewrightError, refuse, type ErrorData } from '../../../contract/errors';
import type { TableAddress } from '../../../contract/tables';
import type { JsonObject } from '../../codecs/json';
import type { EngineContext } from '../../context';
import { baseName, isAbsolute, join, normalise } from '../../storage/locations';
import type { Task } from '../../util/task';
import type { CatalogRow, LoadedTable, NewTable, SwapOutcome, TablePointer } from './catalog';
import { addressOf, nameTaken } from './entries';
import { filesBefore } from './folder/current-file';
import { folderTaken } from './folder/folder-pointer';
import { MetadataFolder } from './folder/metadata-folder';
import type { TableIdentifier } from './identifier';
import { requireNotAheadOfServer } from './metadata/clock';
import {
  brokenMetadata,
  catalogName,
  catalogVersion,
  declaredMetadataFolder,
  encodeMetadata,
} from './metadata/file';
import { firstMetadata, nextMetadata } from './metadata/next';
import { placeTable } from './metadata/placement';
import { MetadataReader, type MetadataTarget } from './metadata/reader';
import type { CommitRequest } from './updates';

/** The number of rows changed. Whatever gives one throws only if nothing changed. */
export type RowsChanged = number | 'unknown';

export interface RowValues {
  current: string | null;
  previous: string | null;
  /** Why the catalog cannot take a commit to this table. */
  readOnly?: ErrorData;
}

/** One table's entry in a catalog that only stores a pointer, and leaves metadata to its clients. */
export interface RowStore {
  /** Throws `not-found` if the entry has gone. */
  read(signal?: AbortSignal): Promise<RowValues>;
  /** Where a pointer leads. */
  follow(pointer: string): Promise<MetadataTarget>;
  /** Changes no row if the pointer is no longer `from`. A commit also gives both files' content. */
  swap(from: string, to: string, commit?: MetadataChange): Promise<RowsChanged>;
  /** The server's clock, in milliseconds since the epoch. */
  now(): Promise<number | undefined>;
}

export interface MetadataChange {
  base: JsonObject;
  next: JsonObject;
  /** Is told why the outcome is unknown, by a store that can say. */
  onUnknown?: (reason: string) => void;
  /** Ends a wait for the store's lock. */
  signal?: AbortSignal;
}

export interface NameInCatalog {
  catalog: string;
  identifier: TableIdentifier;
}

/** Writes a metadata file, then lets `point` make it current. */
async function publish(
  { storage, newId }: EngineContext,
  metadata: JsonObject,
  version: number,
  point: (file: string) => Promise<RowsChanged>,
): Promise<{ result: 'written' | 'lost' | 'unknown'; location: string }> {
  const file = `${declaredMetadataFolder(metadata)}/${catalogName(metadata, version, newId())}`;
  const location = normalise(file);
  const written =
    isAbsolute(location) &&
    (await storage.write(location, encodeMetadata(metadata, location), 'create-if-absent'));
  if (written !== 'written') {
    throw new LakewrightError('storage-failed', `Cannot write ${location}.`, {
      path: location,
      hint: "The table is unchanged. Check that the folder's path is absolute and its disk is sound.",
    });
  }
  // Left behind, a file that never became current would mislead whoever opens the table by path.
  const withdraw = () => storage.delete(location).catch(() => undefined);
  const changed = await point(file).catch(async (error: unknown) => {
    if (error instanceof LakewrightError) await withdraw();
    throw error;
  });
  if (changed === 'unknown') return { result: 'unknown', location };
  if (changed === 0) await withdraw();
  return { result: changed === 0 ? 'lost' : 'written', location };
}

/** Writes a table's first metadata file. `addRow` changes no row if the name is taken. */
export async function createWithRow(
  context: EngineContext,
  { catalog, identifier }: NameInCatalog,
  table: NewTable & { location: string },
  addRow: (file: string, metadata: JsonObject) => Promise<RowsChanged>,
): Promise<void> {
  const { location } = table;
  const folder = new MetadataFolder(context.storage, join(location, 'metadata'));
  if (await folder.holdsTable()) throw folderTaken(normalise(location));
  const metadata = firstMetadata(context, table, location);
  const { result } = await publish(context, metadata, 0, (file) => addRow(file, metadata));
  if (result === 'written') return;
  if (result === 'lost') throw nameTaken(catalog, identifier);
  throw new LakewrightError('catalog-failed', `${catalog} did not confirm the new table.`, {
    hint: "It may have been created. List the catalog's tables to find out.",
  });
}

/** Commits by writing the next metadata file, and swapping a catalog's pointer to it. */
export class RowPointer implements TablePointer {
  readonly address: TableAddress;
  readonly name: string;
  readonly row: CatalogRow = {
    read: () => this.store.read(),
    follow: async (pointer) => (await this.#follow(pointer)).location,
    swap: (from, to) => this.store.swap(from, to),
  };
  readonly #reader: MetadataReader;

  constructor(
    private readonly context: EngineContext,
    private readonly store: RowStore,
    private readonly known: NameInCatalog,
  ) {
    this.address = addressOf(known.catalog, known.identifier);
    this.name = known.identifier.name;
    this.#reader = new MetadataReader(context.storage);
  }

  async currentLocation({ signal }: Task): Promise<string> {
    return (await this.#current(signal)).target.location;
  }

  async load({ signal }: Task): Promise<LoadedTable> {
    return this.#reader.load((await this.#current(signal)).target);
  }

  /** The row's previous file, and failing that the older ones beside it. */
  async loadLastGood({ signal }: Task): Promise<LoadedTable | null> {
    const { previous } = await this.store.read(signal);
    if (previous === null) return null;
    const { location } = await this.#follow(previous);
    const older = await filesBefore(this.context.storage, location);
    return this.#reader.loadFallback([location, ...older]);
  }

  async commit(request: CommitRequest, signal?: AbortSignal): Promise<SwapOutcome> {
    const { pointer: from, target } = await this.#current();
    const base = await this.#reader.load(target);
    refuse(base.readOnly);
    const serverTime = await this.store.now();
    const now = this.context.now();
    if (serverTime !== undefined) requireNotAheadOfServer(now, serverTime);
    const next = nextMetadata(base.metadata, from, request, now);
    if ('conflict' in next) return { outcome: 'conflicted', message: next.conflict };

    const version = (catalogVersion(baseName(from)) ?? -1) + 1;
    let why = '';
    const onUnknown = (reason: string) => (why = ` ${reason}`);
    const { result, location } = await publish(this.context, next.metadata, version, (to) =>
      this.store.swap(from, to, { base: base.metadata, next: next.metadata, onUnknown, signal }),
    );
    switch (result) {
      case 'written':
        return { outcome: 'committed', table: await placeTable(location, next.metadata) };
      case 'lost':
        return { outcome: 'conflicted', message: 'Another writer committed first.' };
      case 'unknown':
        return {
          outcome: 'unknown',
          message: `The catalog ${this.known.catalog} did not confirm the move to ${location}.${why}`,
        };
    }
  }

  async #current(signal?: AbortSignal): Promise<{ pointer: string; target: MetadataTarget }> {
    const { current, readOnly } = await this.store.read(signal);
    if (current !== null)
      return { pointer: current, target: { readOnly, ...(await this.#follow(current)) } };
    throw brokenTable(
      `The catalog ${this.known.catalog} names no metadata file for ${this.address.table}.`,
      'Register the table again with its last metadata file.',
    );
  }

  async #follow(pointer: string): Promise<MetadataTarget> {
    const target = await this.store.follow(pointer);
    if (isAbsolute(target.location)) return target;
    throw brokenMetadata(pointer, 'has a relative path, and does not lie near the catalog');
  }
}

import { brokenTable, LakewrightError, refuse } from '../../../../contract/errors';
import type { TableAddress } from '../../../../contract/tables';
import type { JsonObject } from '../../../codecs/json';
import type { EngineContext } from '../../../context';
import { baseName, isAbsolute, normalise } from '../../../storage/locations';
import type { CatalogRow, LoadedTable, SwapOutcome, TablePointer } from '../catalog';
import { addressOf, noSuchTable } from '../entries';
import { filesBefore } from '../folder/current-file';
import type { TableIdentifier } from '../identifier';
import { requireNotAheadOfServer } from '../metadata/clock';
import {
  brokenMetadata,
  catalogName,
  catalogVersion,
  declaredMetadataFolder,
  encodeMetadata,
} from '../metadata/file';
import { nextMetadata } from '../metadata/next';
import { placeTable } from '../metadata/placement';
import { MetadataReader, type MetadataTarget } from '../metadata/reader';
import type { CommitRequest } from '../updates';
import { MovedLake } from './moved-lake';
import type { CatalogStore, TableKey, TableRow } from './store';

/** Writes a metadata file, then lets `point` make it current. */
export async function publish(
  { storage, newId }: EngineContext,
  metadata: JsonObject,
  version: number,
  point: (file: string) => Promise<number | 'unknown'>,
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

/** Where a pointer from the catalog's table leads. */
export function followPointer(
  { storage }: EngineContext,
  { database }: CatalogStore,
  pointer: string,
): Promise<MetadataTarget> {
  if (database.file) return new MovedLake(storage, database.file).resolve(pointer);
  return Promise.resolve({ location: normalise(pointer) });
}

/** One row of a SQL catalog. */
export class SqlPointer implements TablePointer {
  readonly address: TableAddress;
  readonly name: string;
  readonly row: CatalogRow = {
    read: () => this.#row(),
    follow: async (pointer) => (await this.#follow(pointer)).location,
    swap: (from, to) => this.store.swap(this.key, from, to),
  };
  readonly #reader: MetadataReader;

  constructor(
    private readonly context: EngineContext,
    private readonly store: CatalogStore,
    private readonly key: TableKey,
    private readonly known: { catalog: string; identifier: TableIdentifier },
  ) {
    this.address = addressOf(known.catalog, known.identifier);
    this.name = key.name;
    this.#reader = new MetadataReader(context.storage);
  }

  async currentLocation(): Promise<string> {
    return (await this.#follow(await this.#current())).location;
  }

  async load(): Promise<LoadedTable> {
    return this.#reader.load(await this.#follow(await this.#current()));
  }

  /** The row's previous file, and failing that the older ones beside it. */
  async loadLastGood(): Promise<LoadedTable | null> {
    const { previous } = await this.#row();
    if (previous === null) return null;
    const { location } = await this.#follow(previous);
    const older = await filesBefore(this.context.storage, location);
    return this.#reader.loadFallback([location, ...older]);
  }

  async commit(request: CommitRequest): Promise<SwapOutcome> {
    const from = await this.#current();
    const base = await this.#reader.load(await this.#follow(from));
    refuse(base.readOnly);
    const serverTime = await this.store.database.now?.();
    const now = this.context.now();
    if (serverTime !== undefined) requireNotAheadOfServer(now, serverTime);
    const next = nextMetadata(base.metadata, from, request, now);
    if ('conflict' in next) return { outcome: 'conflicted', message: next.conflict };

    const version = (catalogVersion(baseName(from)) ?? -1) + 1;
    const { result, location } = await publish(this.context, next.metadata, version, (to) =>
      this.store.swap(this.key, from, to),
    );
    switch (result) {
      case 'written':
        return { outcome: 'committed', table: await placeTable(location, next.metadata) };
      case 'lost':
        return { outcome: 'conflicted', message: 'Another writer committed first.' };
      case 'unknown':
        return {
          outcome: 'unknown',
          message: `The catalog ${this.known.catalog} did not confirm the move to ${location}.`,
        };
    }
  }

  async #row(): Promise<TableRow> {
    const row = await this.store.table(this.key);
    if (!row) throw noSuchTable(this.known.catalog, this.known.identifier);
    return row;
  }

  async #current(): Promise<string> {
    const { current } = await this.#row();
    if (current !== null) return current;
    throw brokenTable(
      `The catalog ${this.known.catalog} names no metadata file for ${this.address.table}.`,
      'Register the table again with its last metadata file.',
    );
  }

  async #follow(pointer: string): Promise<MetadataTarget> {
    const target = await followPointer(this.context, this.store, pointer);
    if (isAbsolute(target.location)) return target;
    throw brokenMetadata(pointer, 'has a relative path, and does not lie near the catalog');
  }
}

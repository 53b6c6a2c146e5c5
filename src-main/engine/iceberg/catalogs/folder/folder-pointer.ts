import { LakewrightError, refuse, type ErrorData } from '../../../../contract/errors';
import type { TableAddress } from '../../../../contract/tables';
import type { JsonObject } from '../../../codecs/json';
import type { EngineContext } from '../../../context';
import { baseName, join, parentOf } from '../../../storage/locations';
import type { WriteResult } from '../../../storage/storage';
import type { LoadedTable, NewTable, SwapOutcome, TablePointer } from '../catalog';
import { propertyOf } from '../metadata/fields';
import { declaredMetadataFolder, encodeMetadata, hadoopVersion, suffixFor } from '../metadata/file';
import { firstMetadata, nextMetadata } from '../metadata/next';
import { placeTable } from '../metadata/placement';
import { MetadataReader } from '../metadata/reader';
import type { CommitRequest } from '../updates';
import { byVersion, CurrentFile } from './current-file';
import { MetadataFolder, VERSION_HINT } from './metadata-folder';

export function folderTaken(location: string): LakewrightError {
  return new LakewrightError('invalid-input', `There is already a table in ${location}.`, {
    path: location,
    hint: 'Choose another name or folder.',
  });
}

/** Hadoop's local file system fails to read a file that does not match the checksum beside it. */
function checksumOf(name: string): string {
  return `.${name}.crc`;
}

export function requireOwnMetadataFolder(metadata: JsonObject): void {
  if (propertyOf(metadata, 'write.metadata.path') !== undefined) {
    throw new LakewrightError('unsupported', 'A Hadoop table cannot have write.metadata.path.', {
      hint: 'Other engines look for its metadata in the metadata folder alone. Remove the property.',
    });
  }
}

/** A table known by its folder. Only one in the Hadoop layout takes commits. */
export class FolderPointer implements TablePointer {
  readonly name: string;
  readonly folder: MetadataFolder;
  readonly #current: CurrentFile;
  readonly #reader: MetadataReader;

  constructor(
    private readonly context: EngineContext,
    metadataFolder: string,
    readonly address: TableAddress,
  ) {
    this.name = baseName(parentOf(metadataFolder));
    this.folder = new MetadataFolder(context.storage, metadataFolder);
    this.#current = new CurrentFile(context.storage, this.folder);
    this.#reader = new MetadataReader(context.storage);
  }

  async currentLocation(): Promise<string> {
    return (await this.#current.find()).location;
  }

  async load(): Promise<LoadedTable> {
    const target = await this.#current.find();
    return this.#reader.load({ ...target, readOnly: target.readOnly ?? (await this.#mirrored()) });
  }

  async loadLastGood(): Promise<LoadedTable | null> {
    const names = byVersion(await this.folder.names());
    const needsCatalog = names.some((name) => hadoopVersion(name) === undefined);
    const locations = names.map((name) => this.folder.at(name));
    return this.#reader.loadFallback(locations, needsCatalog);
  }

  async commit(request: CommitRequest): Promise<SwapOutcome> {
    const base = await this.load();
    refuse(base.readOnly);
    const current = baseName(base.metadataLocation);
    const baseFile = `${declaredMetadataFolder(base.metadata)}/${current}`;
    const next = nextMetadata(base.metadata, baseFile, request, this.context.now());
    if ('conflict' in next) return { outcome: 'conflicted', message: next.conflict };

    // The name uses the base's codec even if this commit changes it, so that concurrent writers
    // compete for the same name.
    const version = (hadoopVersion(current) ?? 0) + 1;
    const location = this.folder.at(`v${version}${suffixFor(base.metadata)}`);
    switch (await this.#publish(location, version, next.metadata)) {
      case 'written':
        return { outcome: 'committed', table: await placeTable(location, next.metadata) };
      case 'exists':
        return { outcome: 'conflicted', message: `Another writer has created ${location}.` };
      case 'unknown':
        return { outcome: 'unknown', message: `Storage did not confirm the write of ${location}.` };
    }
  }

  async create(table: NewTable): Promise<this> {
    const folder = parentOf(this.folder.location);
    if (await this.folder.holdsTable()) throw folderTaken(folder);
    const metadata = table.metadata ?? firstMetadata(this.context, table, folder);
    const location = this.folder.at(`v1${suffixFor(metadata)}`);
    const result = await this.#publish(location, 1, metadata);
    if (result === 'written') return this;
    if (result === 'exists') throw folderTaken(folder);
    throw new LakewrightError('storage-failed', `The write of ${location} was not confirmed.`, {
      path: location,
      hint: 'The table may have been created. Open the folder to find out.',
    });
  }

  async #publish(location: string, version: number, metadata: JsonObject): Promise<WriteResult> {
    requireOwnMetadataFolder(metadata);
    const bytes = encodeMetadata(metadata, location);
    const result = await this.context.storage.write(location, bytes, 'create-if-absent');
    // The commit has landed whatever becomes of the hint, since readers probe past it.
    if (result === 'written') await this.#writeHint(location, version).catch(() => undefined);
    return result;
  }

  async #writeHint(written: string, version: number): Promise<void> {
    const { storage } = this.context;
    await storage.delete(this.folder.at(checksumOf(baseName(written))));
    await storage.delete(this.folder.at(checksumOf(VERSION_HINT)));
    // A later writer's hint may have landed before ours, and some readers do not probe.
    let latest = version;
    do {
      await storage.write(this.folder.at(VERSION_HINT), Buffer.from(String(latest)), 'replace');
      latest += 1;
    } while (await this.folder.probe(latest));
  }

  async #mirrored(): Promise<ErrorData | undefined> {
    const log = join(parentOf(this.folder.location), '_delta_log');
    if (!(await this.context.storage.stat(log))) return undefined;
    return {
      code: 'read-only',
      message: 'The folder also holds a Delta log, which shares its data files with this metadata.',
      hint: 'Change the table with the engine that keeps the two in step.',
      path: log,
    };
  }
}

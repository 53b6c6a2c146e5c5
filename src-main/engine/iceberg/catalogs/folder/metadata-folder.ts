import { orElse } from '../../../../contract/errors';
import { isUrl, join } from '../../../storage/locations';
import type { Child, Storage } from '../../../storage/storage';
import { hadoopVersion, isMetadataName, METADATA_SUFFIXES } from '../metadata/file';

export const VERSION_HINT = 'version-hint.text';
/** Longer than the coarsest step of a folder's modification time. */
const SETTLED_MS = 2500;
const MAX_HINT_BYTES = 1024;

/** The folder that holds a table's metadata files. */
export class MetadataFolder {
  #listing: { tag: string; since: number; settled: boolean; names: string[] } | undefined;

  constructor(
    private readonly storage: Storage,
    readonly location: string,
  ) {}

  at(name: string): string {
    return join(this.location, name);
  }

  /** A bucket's folder has no time of its own, so no listing of it is ever reused. */
  get isAlwaysListed(): boolean {
    return isUrl(this.location);
  }

  /** The metadata files. Manifests can make the folder huge, so an idle one is not listed again. */
  async names(): Promise<string[]> {
    const tag = this.isAlwaysListed ? undefined : (await this.storage.stat(this.location))?.tag;
    const known = this.#listing?.tag === tag ? this.#listing : undefined;
    if (known?.settled) return known.names;
    const started = performance.now();
    const children = await this.storage.list(this.location).catch(orElse([], 'not-found'));
    const names = children.map(({ name }) => name).filter(isMetadataName);
    const since = known?.since ?? started;
    if (tag) this.#listing = { tag, since, settled: started - since > SETTLED_MS, names };
    return names;
  }

  /** A version number, or with some writers a file's name. Empty if there is no hint. */
  async hint(): Promise<string> {
    const bytes = await this.storage
      .read(this.at(VERSION_HINT), { offset: 0, length: MAX_HINT_BYTES })
      .catch(orElse(undefined, 'not-found'));
    return new TextDecoder().decode(bytes).trim();
  }

  /** The name of a Hadoop table's file for that version, if it exists. */
  async probe(version: number): Promise<string | undefined> {
    for (const suffix of METADATA_SUFFIXES) {
      const name = `v${version}${suffix}`;
      if (await this.storage.stat(this.at(name))) return name;
    }
    return undefined;
  }

  async holdsTable(): Promise<boolean> {
    const hint = await this.storage.stat(this.at(VERSION_HINT));
    return hint !== null || (await this.names()).length > 0;
  }

  async holdsHadoopTable(): Promise<boolean> {
    const names = await this.names();
    if (names.length === 0) return this.holdsTable();
    return names.some((name) => hadoopVersion(name) !== undefined);
  }
}

export function metadataFolderAmong(storage: Storage, children: Child[]): MetadataFolder | null {
  const child = children.find(({ name, kind }) => name === 'metadata' && kind === 'folder');
  return child ? new MetadataFolder(storage, child.location) : null;
}

export async function isTableFolder(storage: Storage, children: Child[]): Promise<boolean> {
  return (await metadataFolderAmong(storage, children)?.holdsTable()) ?? false;
}

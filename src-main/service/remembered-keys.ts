import { z } from 'zod';
import { StoredFile } from '../engine/storage/stored-file';
import { ownedPath, type OwnerTable } from './table-files';

const FORMAT_VERSION = 1;
const keyFile = z.object({ fields: z.array(z.string()) });

/**
 * The key that the user chose for each table, as field identities, so that it outlasts a rename.
 * Each has a file of its own, since the app, the server and the command line all share them.
 */
export class RememberedKeys {
  readonly #unsaved = new Map<string, string[]>();

  constructor(private readonly dataDir: string | undefined) {}

  /** A damaged file holds no key. */
  async read(owner: OwnerTable): Promise<string[]> {
    const file = this.#fileOf(owner);
    if (this.dataDir === undefined) return this.#unsaved.get(file.path) ?? [];
    return keyFile.safeParse((await file.read())?.json).data?.fields ?? [];
  }

  async write(owner: OwnerTable, fields: string[]): Promise<void> {
    const file = this.#fileOf(owner);
    if (this.dataDir === undefined) this.#unsaved.set(file.path, fields);
    else await (fields.length === 0 ? file.remove() : file.write({ table: owner, fields }));
  }

  #fileOf(owner: OwnerTable): StoredFile {
    return new StoredFile(ownedPath(this.dataDir, 'keys', owner), FORMAT_VERSION);
  }
}

import { z } from 'zod';
import type { SchemaDraft } from '../contract/schema';
import { schemaEdits, type SchemaEdit } from '../contract/schema-edits';
import { fitShape } from '../engine/codecs/json';
import { notAnObject, StoredFile } from '../engine/storage/stored-file';
import { ownedPath, type OwnerTable } from './table-files';

const FORMAT_VERSION = 1;
const draftFile = z.object({ formatVersion: z.literal(FORMAT_VERSION), edits: schemaEdits });

/** Each table's pending edits: a file each, or in memory where there is no folder for them. */
export class SchemaDrafts {
  readonly #unsaved = new Map<string, SchemaEdit[]>();
  #writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly dataDir: string | undefined) {}

  async read(owner: OwnerTable): Promise<SchemaDraft> {
    const file = this.#fileOf(owner);
    if (this.dataDir === undefined)
      return { edits: this.#unsaved.get(file.path) ?? [], damage: null };
    const content = await file.read();
    if (!content) return { edits: [], damage: null };
    const fitted = fitShape(draftFile, content.json);
    if ('data' in fitted) return { edits: fitted.data.edits, damage: null };
    const hint = `It is kept as ${await file.keepCopy(content)}.`;
    await file.remove();
    const cause = content.json ? fitted.fault : `it ${notAnObject(content)}`;
    const message = `The saved draft could not be read: ${cause}.`;
    return { edits: [], damage: { code: 'invalid-input', message, hint } };
  }

  /** Writes unless another window has changed the draft, and gives that window's edits if so. */
  replace(
    owner: OwnerTable,
    edits: SchemaEdit[],
    seen?: SchemaEdit[],
  ): Promise<SchemaEdit[] | null> {
    const work = this.#writing.then(async () => {
      const stored = seen && (await this.read(owner)).edits;
      // Both have been through the same parser, so their members are in one order.
      if (stored && JSON.stringify(stored) !== JSON.stringify(seen)) return stored;
      await this.#write(owner, edits);
      return null;
    });
    this.#writing = work.catch(() => null);
    return work;
  }

  async #write(owner: OwnerTable, edits: SchemaEdit[]): Promise<void> {
    const file = this.#fileOf(owner);
    if (this.dataDir === undefined) this.#unsaved.set(file.path, edits);
    else await (edits.length === 0 ? file.remove() : file.write({ table: owner, edits }));
  }

  #fileOf(owner: OwnerTable): StoredFile {
    return new StoredFile(ownedPath(this.dataDir, 'schema-drafts', owner), FORMAT_VERSION);
  }
}

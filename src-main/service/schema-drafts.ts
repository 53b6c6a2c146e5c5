import { createHash } from 'node:crypto';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { hasCode, messageOf } from '../contract/errors';
import type { SchemaDraft } from '../contract/schema';
import { schemaEdits, type SchemaEdit } from '../contract/schema-edits';
import type { Tables } from '../engine/operations/tables';
import { fileError } from '../engine/storage/local';
import { readUserText, saveUserText } from './user-files';

const FORMAT_VERSION = 1;
const draftFile = z.object({ formatVersion: z.literal(FORMAT_VERSION), edits: schemaEdits });

/** A recreated table has another id, and a copy another location: neither inherits a draft. */
export interface DraftOwner {
  id: string;
  location: string;
}

/** Each table's pending edits: a file each, or in memory where there is no folder for them. */
export class SchemaDrafts {
  readonly #unsaved = new Map<string, SchemaEdit[]>();

  constructor(
    private readonly tables: Tables,
    private readonly dataDir: string | undefined,
  ) {}

  async read(owner: DraftOwner): Promise<SchemaDraft> {
    const path = this.#pathOf(owner);
    if (this.dataDir === undefined) return { edits: this.#unsaved.get(path) ?? [], damage: null };
    const text = await readUserText(path).catch((error: unknown) => {
      if (hasCode(error, 'not-found')) return null;
      throw error;
    });
    try {
      return { edits: text === null ? [] : draftFile.parse(JSON.parse(text)).edits, damage: null };
    } catch (error) {
      const aside = `${path}.${Date.now()}.bak`;
      await rename(path, aside);
      const cause = error instanceof SyntaxError ? messageOf(error) : 'it is not in a known format';
      const message = `The saved draft could not be read: ${cause}.`;
      return {
        edits: [],
        damage: { code: 'invalid-input', message, hint: `It is kept as ${aside}.` },
      };
    }
  }

  async write(owner: DraftOwner, edits: SchemaEdit[]): Promise<void> {
    const path = this.#pathOf(owner);
    if (this.dataDir === undefined) {
      this.#unsaved.set(path, edits);
      return;
    }
    if (edits.length === 0) return rm(path, { force: true });
    await mkdir(join(path, '..'), { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw fileError(error, 'write', path);
    });
    const text = JSON.stringify({ formatVersion: FORMAT_VERSION, table: owner, edits }, null, 2);
    await saveUserText(this.tables, path, `${text}\n`);
  }

  #pathOf({ id, location }: DraftOwner): string {
    const name = createHash('sha256').update(`${id}\0${location}`).digest('hex').slice(0, 32);
    return join(this.dataDir ?? '', 'schema-drafts', `${name}.json`);
  }
}

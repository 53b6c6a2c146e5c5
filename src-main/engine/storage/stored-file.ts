import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { messageOf, notSupported, orElse } from '../../contract/errors';
import { parseDocument } from '../codecs/json';
import { decodeUserText } from '../codecs/user-text';
import { LIMITS, PastLimit } from '../util/limits';
import { failedTo, fileError } from './file-errors';
import { replaceFile } from './whole-file';

const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

export interface StoredContent {
  bytes: Uint8Array;
  /** Undefined where the file is not a JSON object. The caller checks the members. */
  json: Record<string, unknown> | undefined;
  /** The line at which it stops being JSON, where the parser says. */
  badLine?: number;
}

export function storedText(formatVersion: number, members: object): string {
  // `formatVersion` comes first in the file, and `members` cannot override it.
  const document = Object.assign({ formatVersion }, members, { formatVersion });
  return `${JSON.stringify(document, null, 2)}\n`;
}

/** Counts as it reads, since a pipe has no size to ask for. */
export async function readDocument(path: string): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LIMITS.documentBytes)
        throw new PastLimit('documentBytes', `The file ${path}`, path);
      chunks.push(chunk);
    }
  } catch (error) {
    throw fileError(error, 'read', path);
  }
  return Buffer.concat(chunks);
}

function parseContent(bytes: Uint8Array): StoredContent {
  let text = '';
  try {
    text = decodeUserText(bytes);
    return { bytes, json: z.looseObject({}).safeParse(parseDocument(text)).data };
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    if (position === undefined) return { bytes, json: undefined };
    return { bytes, json: undefined, badLine: text.slice(0, Number(position)).split('\n').length };
  }
}

/** For content without `json`. It quotes nothing, since someone may have typed a secret there. */
export function notAnObject({ badLine }: StoredContent): string {
  return `is not a JSON object${badLine === undefined ? '' : ` (see line ${badLine})`}`;
}

/**
 * A JSON file that outlives a release: settings, connections, a draft or a plan. One whose
 * `formatVersion` is later than ours is never read, replaced or removed.
 */
export class StoredFile {
  constructor(
    readonly path: string,
    private readonly formatVersion: number,
  ) {}

  /** Null if there is no file. */
  async read(): Promise<StoredContent | null> {
    const bytes = await readDocument(this.path).catch(orElse(null, 'not-found'));
    if (!bytes) return null;
    const content = parseContent(bytes);
    const found = content.json?.formatVersion;
    if (typeof found !== 'number' || found <= this.formatVersion) return content;
    throw notSupported(
      `${this.path} is from a newer Lakewright: its format is ${found}, and this release knows ${this.formatVersion}.`,
      'It has been left as it is. Upgrade Lakewright, or move it aside.',
      { path: this.path },
    );
  }

  /** Asked before every change, since a newer release may have run in the meantime. */
  async requireNotNewer(): Promise<void> {
    const entry = await stat(this.path).catch(() => null);
    if (entry?.isFile() && entry.size <= LIMITS.documentBytes) await this.read();
  }

  /** Writes atomically, to a file that only this user can read. */
  async write(members: object): Promise<void> {
    await this.requireNotNewer();
    await this.#save(this.path, storedText(this.formatVersion, members));
  }

  async remove(): Promise<void> {
    await this.requireNotNewer();
    await rm(this.path, { force: true }).catch(failedTo('delete', this.path));
  }

  /** Copies damaged content to a file beside this one, and gives its path. */
  async keepCopy({ bytes }: StoredContent): Promise<string> {
    const copy = `${this.path}.${createHash('sha256').update(bytes).digest('hex').slice(0, 8)}.bak`;
    await this.#save(copy, bytes);
    return copy;
  }

  async #save(path: string, content: string | Uint8Array): Promise<void> {
    await mkdir(dirname(path), { recursive: true, mode: PRIVATE_FOLDER }).catch(
      failedTo('write', path),
    );
    await replaceFile(path, (write) => write(content), PRIVATE_FILE);
  }
}

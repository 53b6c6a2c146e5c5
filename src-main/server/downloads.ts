import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { DOWNLOAD_ROUTE } from '../contract/transport/http';
import type { SavedFile } from '../contract/transport/shell-methods';
import { HttpRefusal } from './guards';

/**
 * Files on their way to the browser. Each is written whole first, so that a failed export is an
 * error in the window and never a short file. A link cannot carry the token, so each has a ticket.
 */
export class Downloads {
  readonly #names = new Map<string, string>();

  constructor(private readonly folder: string) {}

  async prepare(name: string, write: (path: string) => Promise<unknown>): Promise<SavedFile> {
    const ticket = randomBytes(24).toString('hex');
    await write(join(this.folder, ticket));
    this.#names.set(ticket, name);
    return { name, url: `${DOWNLOAD_ROUTE}${ticket}` };
  }

  async send(ticket: string, response: ServerResponse): Promise<void> {
    const name = this.#names.get(ticket);
    if (name === undefined) {
      throw new HttpRefusal(404, 'There is no such download.', 'Each can be fetched only once.');
    }
    this.#names.delete(ticket);
    const path = join(this.folder, ticket);
    try {
      response.writeHead(200, {
        'content-type': 'application/octet-stream',
        'content-length': (await stat(path)).size,
        'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(name)}`,
      });
      await pipeline(createReadStream(path), response);
    } finally {
      await rm(path, { force: true });
    }
  }

  discard(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}

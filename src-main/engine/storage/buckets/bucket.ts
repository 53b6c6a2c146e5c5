import { createHash, randomUUID } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { accountOf } from '../../../contract/stores';
import { mapBounded } from '../../util/concurrency';
import type {
  ByteRange,
  Child,
  Content,
  CopyOptions,
  Entry,
  ObjectVersion,
  WriteCondition,
  WriteResult,
} from '../storage';
import type { GetRequest, ListPage, ListRequest } from './driver';
import { RequestFault, faultAs } from './faults';
import type { ObjectLocation } from './place';
import { Requests, type Access } from './requests';
import { deleteObject, requireSafeStore, writeObject } from './writes';

const CHUNK_BYTES = 8 * 2 ** 20;
const CHUNKS_AT_ONCE = 6;

const prefixOf = (key: string) => (key === '' ? '' : `${key}/`);

/** A folder in a bucket has no modification time, so its tag is different on every call. */
function folderEntry(): Entry {
  return { kind: 'folder', size: 0, modified: 0, tag: randomUUID() };
}

function chunksOf(ranges: ByteRange[], size: number): ByteRange[] {
  return ranges.flatMap(({ offset: start, length }) => {
    const end = Math.min(start + length, size);
    const chunks: ByteRange[] = [];
    for (let offset = start; offset < end; offset += CHUNK_BYTES)
      chunks.push({ offset, length: Math.min(CHUNK_BYTES, end - offset) });
    return chunks;
  });
}

/** A folder hides an empty object of the same name, which some tools make to mark it. */
export function childrenOf(root: string, key: string, pages: ListPage[]): Child[] {
  const prefix = prefixOf(key);
  const children = new Map<string, Child>();
  const add = (whole: string, rest: Pick<Child, 'kind' | 'entry'>) => {
    const name = whole.slice(prefix.length);
    // A location cannot contain an empty name, `.` or `..`, so such objects are left out.
    if (whole.startsWith(prefix) && !['', '.', '..'].includes(name))
      children.set(name, { name, location: `${root}/${whole}`, ...rest });
  };
  for (const { key, entry } of pages.flatMap((page) => page.files))
    add(key, { kind: 'file', entry });
  for (const folder of pages.flatMap((page) => page.folders))
    add(folder.slice(0, -1), { kind: 'folder' });
  return [...children.values()];
}

/** One bucket, as files and folders. A folder exists while anything lies in it. */
export class Bucket {
  readonly #requests: Requests;
  readonly #identity: string;
  #probe: Promise<void> | undefined;

  constructor(access: Access, name: string, ended?: AbortSignal) {
    const { store } = access;
    this.#requests = new Requests(access, name, ended);
    this.#identity = JSON.stringify([store.kind, store.endpoint, accountOf(store), name]);
  }

  /** The other buckets that the same credentials can see. */
  siblings(signal: AbortSignal): Promise<string[]> {
    return this.#requests.retried((driver, attempt) => driver.buckets(attempt), { signal });
  }

  page(key: string, request: Omit<ListRequest, 'prefix'>, signal?: AbortSignal): Promise<ListPage> {
    const whole = { ...request, prefix: prefixOf(key) };
    return this.#requests.retried((driver, attempt) => driver.list(whole, attempt), { signal });
  }

  async head(key: string, version?: string): Promise<Entry> {
    const { entry } = await this.#requests.retried((driver, attempt) =>
      driver.head(key, version, attempt),
    );
    return entry;
  }

  /** A listing confirms an absence, since HEAD also gives 404 for a wrong bucket or endpoint. */
  async stat(key: string, expected?: 'folder'): Promise<Entry | null> {
    const early = expected && this.page(key, { limit: 2 });
    // The listing may never be awaited, if the HEAD below finds the object or fails.
    early?.catch(() => undefined);
    let denial: RequestFault | undefined;
    // Rights are often given on `table/*`, which leaves out the name `table` itself.
    const entry = await (key === '' ? Promise.resolve(null) : this.head(key)).catch(
      (error: unknown) => {
        if (error instanceof RequestFault && error.kind === 'denied') denial = error;
        return faultAs(null, 'absent', 'denied')(error);
      },
    );
    if (entry?.kind === 'folder') return folderEntry();
    if (entry && entry.size > 0) return entry;
    let token: string | undefined;
    do {
      const listing = early && token === undefined ? early : this.page(key, { limit: 2, token });
      const { files, folders, next } = await listing;
      if (key === '' || files.length + folders.length > 0) return folderEntry();
      token = next;
    } while (token !== undefined);
    if (denial) throw denial;
    return entry;
  }

  async list({ root, key }: ObjectLocation, after?: string): Promise<Child[]> {
    const pages: ListPage[] = [];
    const tokens = new Set<string>();
    for (let token: string | undefined; ;) {
      const page = await this.page(key, { after: after && prefixOf(key) + after, token });
      pages.push(page);
      token = page.next;
      if (token === undefined) break;
      if (tokens.has(token))
        throw new RequestFault('refused', 'the store repeats a page of its listing');
      tokens.add(token);
    }
    const children = childrenOf(root, key, pages);
    if (children.length === 0 && !(await this.#isListed(key))) throw new RequestFault('absent');
    return children;
  }

  async read(key: string, range?: ByteRange): Promise<Uint8Array> {
    const nothing = new Uint8Array();
    if (range?.length === 0) return this.head(key).then(() => nothing);
    return this.#get(key, { range }).catch(faultAs(nothing, 'past-end'));
  }

  versions(key: string): Promise<ObjectVersion[]> {
    return this.#requests
      .retried((driver, attempt) => driver.versions(key, attempt))
      .catch(faultAs([], 'unsupported'));
  }

  /** A name for a local copy, which no other content has. */
  copyName(key: string, { tag, size, modified }: Entry, ranges?: ByteRange[]): string {
    const identity = JSON.stringify([this.#identity, key, tag || modified, size, ranges]);
    return createHash('sha256').update(identity).digest('hex');
  }

  /** Every chunk names the tag, so a file that is replaced meanwhile is never half of each. */
  async download(key: string, entry: Entry, file: FileHandle, options: CopyOptions): Promise<void> {
    const { version, signal, onBytes, ranges = [{ offset: 0, length: entry.size }] } = options;
    await file.truncate(entry.size);
    const fetchChunk = async (range: ByteRange) => {
      const bytes = await this.#get(key, { range, version, tag: entry.tag }, signal);
      if (bytes.length !== range.length) throw new RequestFault('changed');
      for (let done = 0; done < bytes.length;)
        done += (await file.write(bytes, done, bytes.length - done, range.offset + done))
          .bytesWritten;
      onBytes?.(bytes.length);
    };
    await mapBounded(chunksOf(ranges, entry.size), fetchChunk, CHUNKS_AT_ONCE);
  }

  async write(
    place: ObjectLocation,
    content: Content,
    condition: WriteCondition,
    now: () => number,
  ): Promise<WriteResult> {
    await this.#requireSafe(place, now);
    return writeObject(this.#requests, place.key, content, condition);
  }

  async delete(place: ObjectLocation, now: () => number): Promise<void> {
    await this.#requireSafe(place, now);
    await deleteObject(this.#requests, place.key);
  }

  close(): void {
    this.#requests.close();
  }

  /** With versioning, MinIO still lists a folder of deleted files, and a walk must enter it. */
  async #isListed(key: string): Promise<boolean> {
    if ((await this.stat(key))?.kind === 'folder') return true;
    const siblings = await this.#requests
      .retried((driver, attempt) => driver.list({ prefix: key }, attempt))
      .catch(faultAs(null, 'denied'));
    return siblings?.folders.includes(prefixOf(key)) ?? false;
  }

  #get(key: string, request: GetRequest, signal?: AbortSignal): Promise<Uint8Array> {
    return this.#requests.retried((driver, attempt) => driver.get(key, request, attempt), {
      signal,
    });
  }

  #requireSafe(place: ObjectLocation, now: () => number): Promise<void> {
    return (this.#probe ??= requireSafeStore(this.#requests, place, now).catch((error: unknown) => {
      this.#probe = undefined;
      throw error;
    }));
  }
}

import { createHash } from 'node:crypto';
import { mapBounded } from '../util/concurrency';
import type { Bucket } from './buckets/bucket';
import { RequestFault } from './buckets/faults';
import { isBucketUrl, placeOf, type ObjectLocation } from './buckets/place';
import type { FileCache } from './cache';
import type { Connections } from './connections/connections';
import {
  readAll,
  statAll,
  type ByteRange,
  type CatalogGrant,
  type Child,
  type Content,
  type CopyOptions,
  type Entry,
  type KnownFile,
  type ListOptions,
  type ObjectVersion,
  type Storage,
  type WriteCondition,
  type WriteResult,
} from './storage';

/** Routes each location to the disk or its connection, which must be writable for any write. */
export class RoutedStorage implements Storage {
  #waiting = 0;

  constructor(
    private readonly disk: Storage,
    private readonly connections: Connections,
    readonly cache: FileCache,
    private readonly now: () => number,
  ) {}

  /** Whether any work is waiting for a bucket. */
  get isWaiting(): boolean {
    return this.#waiting > 0;
  }

  stat(location: string, expected?: 'folder'): Promise<Entry | null> {
    if (!isBucketUrl(location)) return this.disk.stat(location);
    return this.#remote('read', location, (bucket, { key }) => bucket.stat(key, expected));
  }

  statAll(locations: string[]): Promise<(Entry | null)[]> {
    if (!locations.some(isBucketUrl)) return statAll(this.disk, locations);
    return mapBounded(locations, (location) => this.stat(location));
  }

  readAll(files: KnownFile[]): Promise<Uint8Array[]> {
    if (!files.some(({ location }) => isBucketUrl(location))) return readAll(this.disk, files);
    return mapBounded(files, ({ location }) => this.read(location));
  }

  list(folder: string, options?: ListOptions): Promise<Child[]> {
    if (!isBucketUrl(folder)) return this.disk.list(folder, options);
    return this.#remote('list', folder, (bucket, place) => bucket.list(place, options?.after));
  }

  read(location: string, range?: ByteRange): Promise<Uint8Array> {
    if (!isBucketUrl(location)) return this.disk.read(location, range);
    return this.#remote('read', location, (bucket, { key }) => bucket.read(key, range));
  }

  localPath(location: string, options: CopyOptions = {}): Promise<string> {
    if (!isBucketUrl(location)) return this.disk.localPath(location, options);
    return this.#remote('read', location, async (bucket, { key }) => {
      const entry = options.entry ?? (await bucket.head(key, options.version));
      const hasWhole = await this.cache.has(bucket.copyName(key, entry));
      const ranges = hasWhole ? undefined : options.ranges;
      // Reading a whole copy that is there already takes no more room than the ranges would.
      const size = options.ranges?.reduce((total, { length }) => total + length, 0) ?? entry.size;
      return this.cache.get(
        bucket.copyName(key, entry, ranges),
        size,
        (file) => bucket.download(key, entry, file, { ...options, ranges }),
        location,
      );
    });
  }

  async derivedPath(
    { location, entry }: KnownFile,
    form: string,
    make: (path: string) => Promise<void>,
  ): Promise<string> {
    const origin = isBucketUrl(location)
      ? await this.#remote('read', location, (bucket, { key }) =>
          Promise.resolve(bucket.copyName(key, entry)),
        )
      : [location, entry];
    const name = createHash('sha256')
      .update(JSON.stringify([origin, form]))
      .digest('hex');
    return this.cache.get(name, entry.size, (_file, path) => make(path), location);
  }

  async downloadSize(files: KnownFile[]): Promise<number> {
    const remote = files.filter(({ location }) => isBucketUrl(location));
    if (remote.length === 0) return 0;
    this.cache.requireRoom(remote.reduce((total, { entry }) => total + entry.size, 0));
    const sizes = await mapBounded(remote, ({ location, entry }) =>
      this.#remote('read', location, async (bucket, { key }) =>
        (await this.cache.has(bucket.copyName(key, entry))) ? 0 : entry.size,
      ),
    );
    return sizes.reduce((total, size) => total + size, 0);
  }

  batch<T>(work: () => Promise<T>): Promise<T> {
    return this.cache.batch(work);
  }

  async versions(location: string): Promise<ObjectVersion[]> {
    if (!isBucketUrl(location)) return [];
    return this.#remote('list the versions of', location, (bucket, { key }) =>
      bucket.versions(key),
    );
  }

  async write(location: string, content: Content, condition: WriteCondition): Promise<WriteResult> {
    if (!isBucketUrl(location)) return this.disk.write(location, content, condition);
    return this.#remote('write', location, (bucket, place) =>
      bucket.write(place, content, condition, this.now),
    );
  }

  async delete(location: string): Promise<void> {
    if (!isBucketUrl(location)) return this.disk.delete(location);
    await this.#remote('delete', location, (bucket, place) => bucket.delete(place, this.now));
  }

  async requireWritable(location: string): Promise<void> {
    if (isBucketUrl(location)) await this.#remote('write', location, () => Promise.resolve());
  }

  grant(grant: CatalogGrant): void {
    this.connections.grant(grant);
  }

  async #remote<T>(
    verb: 'read' | 'list' | 'list the versions of' | 'write' | 'delete',
    location: string,
    work: (bucket: Bucket, place: ObjectLocation) => Promise<T>,
  ): Promise<T> {
    const place = placeOf(location);
    this.#waiting += 1;
    try {
      const isWrite = verb === 'write' || verb === 'delete';
      const { connection, bucket } = await this.connections.route(place, isWrite);
      if (isWrite) this.connections.requireWritable(connection, place);
      return await work(bucket, place);
    } catch (error) {
      throw error instanceof RequestFault ? error.explain(verb, location) : error;
    } finally {
      this.#waiting -= 1;
    }
  }
}

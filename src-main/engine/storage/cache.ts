import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LakewrightError } from '../../contract/errors';
import { bytes } from '../../contract/text';
import { mapBounded } from '../util/concurrency';
import { fileError, isSystemError } from './file-errors';
import { discard, isRunning, makeScratchFolder } from './scratch';
import type { CopyCache } from './storage';

const MIB = 2 ** 20;
const DEFAULT_LIMIT = 10_240 * MIB;
const COPY = /^[\da-f]{64}$/;
const LEASE = /^in-use-(\d+)-/;

type Fill = (file: fs.FileHandle, path: string) => Promise<void>;

interface Copy {
  path: Promise<string>;
  size: number;
  /** The batches that read the copy. `undefined` is a reader outside any, until the lease ends. */
  readers: Set<symbol | undefined>;
}

/** The location of each copy that is in use, by its path. */
const origins = new Map<string, string>();

/** The name that the user knows a local file by, which may be a copy. */
export const originOf = (path: string): string => origins.get(path) ?? path;

function forgetOrigin({ path }: Copy): void {
  path.then((found) => origins.delete(found)).catch(() => undefined);
}

/** The copies that running work may be reading. */
interface Lease {
  folder: Promise<string>;
  copies: Map<string, Copy>;
  bytes: number;
}

/**
 * Local copies of remote files, of which the least recently used go first. Several processes share
 * the folder, so a copy is read through a hard link in a folder of this process's own: dropping it
 * from the cache then never takes it from a running query.
 */
export class FileCache implements CopyCache {
  #root: Promise<string> | undefined;
  #lease: Lease | undefined;
  #users = 0;
  readonly #batch = new AsyncLocalStorage<symbol>();
  /** Bytes that may still be added before the folder has to be measured again. */
  #room = 0;
  #keeping = Promise.resolve();
  #releasing: Promise<unknown> | undefined;

  /** With no folder, it uses a temporary one. `limitInMib` is as the user typed it. */
  constructor(
    private readonly folder: string | undefined,
    private readonly limitInMib: string | undefined,
  ) {}

  get #limit(): number {
    if (!this.limitInMib) return DEFAULT_LIMIT;
    if (/^[1-9]\d*$/.test(this.limitInMib)) return Number(this.limitInMib) * MIB;
    throw new LakewrightError('invalid-input', `LAKEWRIGHT_CACHE_MIB is "${this.limitInMib}".`, {
      hint: 'Set it to a whole number of mebibytes, such as 20000.',
    });
  }

  /** Local paths stay valid for as long as any call of `during` is running. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    this.#users += 1;
    try {
      return await work();
    } finally {
      if (--this.#users === 0) this.#release();
    }
  }

  /** Local paths that are returned within `work` stay valid until `work` ends. */
  async batch<T>(work: () => Promise<T>): Promise<T> {
    const batch = Symbol();
    try {
      return await this.#batch.run(batch, work);
    } finally {
      await this.#leave(batch);
    }
  }

  room(): { limit: number; free: number } {
    return { limit: this.#limit, free: this.#limit - (this.#lease?.bytes ?? 0) };
  }

  async folderInUse(): Promise<string> {
    return this.#leaseIn(await this.#open()).folder.catch((error: unknown) => {
      throw this.#explained(error);
    });
  }

  requireRoom(size: number): void {
    if (size <= this.#limit) return;
    throw new LakewrightError(
      'storage-failed',
      `This needs at least ${bytes(size)} of files at once, and the local cache holds ${bytes(this.#limit)}.`,
      { hint: 'Raise LAKEWRIGHT_CACHE_MIB.' },
    );
  }

  async has(name: string): Promise<boolean> {
    return (await fs.stat(join(await this.#open(), name)).catch(() => null)) !== null;
  }

  /** The path of the copy `name`. If there is none, `fill` writes one of about `size` bytes. */
  async get(name: string, size: number, fill: Fill, origin?: string): Promise<string> {
    this.requireRoom(size);
    const root = await this.#open();
    const lease = this.#leaseIn(root);
    const known = lease.copies.get(name);
    if (!known) {
      // Evicting a copy that is being read would make a valid file look truncated, so the work
      // fails instead.
      this.requireRoom(lease.bytes + size);
      lease.bytes += size;
    }
    const fetch = async () => this.#fetch(join(root, name), await lease.folder, size, fill);
    // If another caller's download fails, perhaps because it was cancelled, this caller downloads
    // the file itself.
    const path = known?.path.catch(fetch) ?? fetch();
    const readers = (known?.readers ?? new Set<symbol | undefined>()).add(this.#batch.getStore());
    lease.copies.set(name, { path, size: known?.size ?? size, readers });
    if (origin) path.then((found) => origins.set(found, origin)).catch(() => undefined);
    return path.catch((error: unknown) => {
      throw this.#explained(error);
    });
  }

  async close(): Promise<void> {
    this.#release();
    await this.#releasing;
    const root = await this.#root?.catch(() => undefined);
    this.#root = undefined;
    if (root && this.folder === undefined) await discard(root);
  }

  #leaseIn(root: string): Lease {
    return (this.#lease ??= {
      folder: fs.mkdtemp(join(root, `in-use-${process.pid}-`)),
      copies: new Map<string, Copy>(),
      bytes: 0,
    });
  }

  async #fetch(kept: string, leaseFolder: string, size: number, fill: Fill): Promise<string> {
    const path = join(leaseFolder, randomUUID());
    const isKept = await fs.link(kept, path).then(
      () => true,
      () => false,
    );
    if (isKept) {
      await fs.utimes(path, new Date(), new Date());
      return path;
    }
    const file = await fs.open(path, 'wx', 0o600);
    try {
      await fill(file, path);
      // After a power cut, a copy with holes in it would still have the name of a whole one.
      await file.datasync();
    } finally {
      await file.close();
    }
    // Copies enter the cache one at a time, so that the count of free space stays right.
    await (this.#keeping = this.#keeping.then(() => this.#keep(path, kept, size)));
    return path;
  }

  /** Links the copy into the cache. Another process may be first, or the disk may lack links. */
  async #keep(path: string, kept: string, size: number): Promise<void> {
    try {
      if (this.#room < size) await this.#trim(size);
      await fs.link(path, kept);
      this.#room -= size;
    } catch {
      // The copy can still be used this once.
    }
  }

  /** A full cache frees an extra tenth, so that the folder is not measured for every file. */
  async #trim(wanted: number): Promise<void> {
    const root = await this.#open();
    const names = (await fs.readdir(root)).filter((name) => COPY.test(name));
    const measure = async (name: string) => {
      const stats = await fs.stat(join(root, name)).catch(() => null);
      // A partial copy is a sparse file.
      return stats
        ? [{ name, used: stats.mtimeMs, size: Math.min(stats.size, stats.blocks * 512) }]
        : [];
    };
    const copies = (await mapBounded(names, measure)).flat().sort((a, b) => a.used - b.used);
    let room = copies.reduce((left, { size }) => left - size, this.#limit);
    const goal = room >= wanted ? wanted : wanted + this.#limit / 10;
    for (const { name, size } of copies) {
      if (room >= goal) break;
      await discard(join(root, name));
      room += size;
    }
    this.#room = room;
  }

  async #leave(batch: symbol): Promise<void> {
    const lease = this.#lease;
    if (!lease) return;
    const unread: Promise<void>[] = [];
    for (const [name, copy] of lease.copies) {
      const { path, size, readers } = copy;
      if (!readers.delete(batch) || readers.size > 0) continue;
      forgetOrigin(copy);
      lease.copies.delete(name);
      lease.bytes -= size;
      unread.push(path.then(discard));
    }
    await Promise.allSettled(unread);
  }

  #release(): void {
    const folder = this.#lease?.folder;
    this.#lease?.copies.forEach(forgetOrigin);
    this.#lease = undefined;
    // Async context tracking slows every promise while it is enabled.
    this.#batch.disable();
    if (!folder) return;
    // Other processes may fill the cache meanwhile.
    this.#room = 0;
    this.#releasing = Promise.allSettled([this.#releasing, folder.then(discard)]).then(
      () => undefined,
    );
  }

  #open(): Promise<string> {
    return (this.#root ??= this.#prepare().catch((error: unknown) => {
      this.#root = undefined;
      throw this.#explained(error);
    }));
  }

  async #prepare(): Promise<string> {
    const { folder } = this;
    if (folder === undefined) return makeScratchFolder();
    await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    await fs.chmod(folder, 0o700);
    for (const name of await fs.readdir(folder)) {
      const pid = LEASE.exec(name)?.[1];
      if (pid && !isRunning(Number(pid))) await discard(join(folder, name));
    }
    return folder;
  }

  /** Trouble with the cache must never look like a file that the table has lost. */
  #explained(error: unknown): unknown {
    if (!isSystemError(error)) return error;
    this.#root = undefined;
    const { message, hint } = fileError(error, 'use the cache in', this.folder ?? tmpdir()).data;
    return new LakewrightError('storage-failed', message, { hint });
  }
}

import { messageOf } from '../../../contract/errors';
import { Cache } from '../../model/cache';
import type { Task } from '../../model/context';
import { rethrowPastLimit } from '../../model/limits';
import { pause } from '../../model/pause';
import { readAll, type Entry, type Storage } from '../../storage/storage';
import { parseActionsGradually, type Actions } from './actions';
import { parseCompaction } from './compaction';
import { LogDamage, missingCommit } from './damage';
import { isCompaction, type ReplayStep } from './listing';

const SMALL_FILE_BYTES = 16_384;
const FILES_AT_ONCE = 256;
const BYTES_AT_ONCE = 2 ** 24;

/** A commit or a compaction, and what storage says of it. */
export interface StepFile extends ReplayStep {
  location: string;
  entry: Entry | null;
}

/** Changes whenever the file's content does. */
export function markOf({ name, entry }: Pick<StepFile, 'name' | 'entry'>): string {
  return `${name}/${entry?.tag ?? ''}`;
}

/** As many of the files from `start` on as are worth reading together. */
export function batchFrom(files: StepFile[], start: number): StepFile[] {
  let bytes = 0;
  return files
    .slice(start, start + FILES_AT_ONCE)
    .filter(({ entry }, index) => (bytes += entry?.size ?? 0) <= BYTES_AT_ONCE || index === 0);
}

/** Reads and parses commits, and keeps the recent ones by their marks. */
export class CommitReader {
  readonly #smallFiles = new Cache<Actions>(10_000);
  readonly #largeFiles = new Cache<Actions>(16);

  constructor(
    private readonly storage: Storage,
    private readonly root: string,
  ) {}

  /** Damage is given in the file's place, so that the files before it can still be used. */
  async read(files: StepFile[], task: Task): Promise<(Actions | LogDamage)[]> {
    const results: (Actions | LogDamage)[] = [];
    while (results.length < files.length) {
      const batch = batchFrom(files, results.length);
      const fetched = await this.#fetchUnknown(batch);
      for (const file of batch) {
        await pause(task);
        results.push(await this.#actions(file, fetched.get(file.location), task));
      }
    }
    return results;
  }

  async #fetchUnknown(files: StepFile[]): Promise<Map<string, Uint8Array | undefined>> {
    const unknown = files.flatMap(({ name, location, entry }) =>
      entry?.kind === 'file' && !this.#cacheFor(entry).has(markOf({ name, entry }))
        ? [{ location, entry }]
        : [],
    );
    const contents = await readAll(this.storage, unknown);
    return new Map(unknown.map(({ location }, index) => [location, contents[index]]));
  }

  async #actions(
    file: StepFile,
    fetched: Uint8Array | undefined,
    task: Task,
  ): Promise<Actions | LogDamage> {
    const { version, location, entry } = file;
    if (entry?.kind !== 'file') return missingCommit(version, location);
    try {
      return await this.#cacheFor(entry).get(markOf(file), async () =>
        this.#parse(file, fetched ?? (await this.storage.read(location)), task),
      );
    } catch (error) {
      if (error instanceof LogDamage) return error;
      throw error;
    }
  }

  async #parse(
    { name, version, location }: StepFile,
    bytes: Uint8Array,
    task: Task,
  ): Promise<Actions> {
    try {
      return isCompaction(name)
        ? parseCompaction(this.root, bytes)
        : await parseActionsGradually(bytes, task);
    } catch (error) {
      task.signal.throwIfAborted();
      rethrowPastLimit(error, 'commit', location);
      throw new LogDamage(
        version,
        location,
        `Commit ${version} is damaged (${location}): ${messageOf(error)}.`,
      );
    }
  }

  #cacheFor({ size }: Entry): Cache<Actions> {
    return size <= SMALL_FILE_BYTES ? this.#smallFiles : this.#largeFiles;
  }
}

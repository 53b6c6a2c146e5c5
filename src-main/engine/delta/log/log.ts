import { hasCode, LakewrightError, messageOf } from '../../../contract/errors';
import { Cache } from '../../model/cache';
import { mapBounded } from '../../model/concurrency';
import type { EngineContext, Task } from '../../model/context';
import { member, parseJson, type Json } from '../../model/json';
import { join } from '../../storage/locations';
import type { Entry } from '../../storage/storage';
import { parseActions, type Actions } from './actions';
import { Checkpoint } from './checkpoint';
import { requireWhole } from './checksum';
import { parseCompaction } from './compaction';
import { LogDamage, missingCommit } from './damage';
import {
  commitName,
  earliestVersion,
  LOG_FOLDER,
  parseListing,
  replaySteps,
  versionPrefix,
  type CheckpointFiles,
  type Compaction,
  type LogListing,
  type ReplayStep,
} from './listing';
import { LogState } from './state';

const SMALL_FILE_BYTES = 16_384;
const FILES_READ_AT_ONCE = 256;

/** One table's `_delta_log`. What it caches is keyed by each file's tag, since files get replaced. */
export class DeltaLog {
  readonly folder: string;
  readonly #smallFiles = new Cache<Actions>(10_000);
  readonly #largeFiles = new Cache<Actions>(16);
  readonly #checkpoints = new Cache<Checkpoint>(8);
  readonly #states = new Cache<LogState>(8);

  constructor(
    readonly context: EngineContext,
    readonly root: string,
  ) {
    this.folder = join(root, LOG_FOLDER);
  }

  commitPath(version: number): string {
    return join(this.folder, commitName(version));
  }

  /** The files of version `from` and later. */
  async list(from = 0): Promise<LogListing> {
    const after = from > 0 ? versionPrefix(from) : undefined;
    const read = async () =>
      parseListing(await this.context.storage.list(this.folder, { after }), from);
    const listing = await read();
    const [first = 0] = listing.commits;
    // A listing is not atomic: while others write, it can show a file and miss the one before it.
    return listing.latest - first + 1 === listing.commits.length ? listing : read();
  }

  /** A listing that has the commit saves a request. */
  commit(version: number, listing?: LogListing): Promise<Actions> {
    return this.actions({ name: commitName(version), version }, listing);
  }

  async entryOf(name: string, listing?: LogListing): Promise<Entry | null> {
    return listing?.entries.get(name) ?? this.context.storage.stat(join(this.folder, name));
  }

  /** The version that `_last_checkpoint` names, if it names one. */
  async hintedVersion(): Promise<number | undefined> {
    const version = member(await this.#hint(), 'version');
    return Number.isSafeInteger(version) ? (version as number) : undefined;
  }

  /** Changes whenever a file of that version is replaced, as when a table is dropped and recreated. */
  async tagOf(listing: LogListing, version: number): Promise<string> {
    const checkpoints = listing.checkpoints.filter((checkpoint) => checkpoint.version === version);
    const compactions = listing.compactions.filter(({ end }) => end === version);
    return this.#tags(listing, [
      commitName(version),
      ...checkpoints.flatMap(({ names }) => names),
      ...compactions.map(({ name }) => name),
    ]);
  }

  async state(listing: LogListing, version: number, task: Task): Promise<LogState> {
    const earliest = earliestVersion(listing);
    if (earliest !== undefined && version < earliest) {
      throw new LakewrightError(
        'version-unavailable',
        `Version ${version} can no longer be read: the log before version ${earliest} has been cleaned up.`,
        { hint: `Choose a version from ${earliest} to ${listing.latest}.` },
      );
    }
    const older = listing.commits.findLastIndex((commit) => commit <= version);
    const base = listing.checkpoints.find((checkpoint) => checkpoint.version <= version);
    const key = `${version}/${older}/${await this.#tags(listing, base?.names ?? [])}/${await this.tagOf(listing, version)}`;
    const replaced = await this.#tailTag(listing, base?.version ?? -1, version);
    return this.#states.get(`${key}/${replaced}`, () => this.#rebuild(listing, version, task));
  }

  /** Changes when a repair replaces a commit in mid-log. On a disk, that touches the folder. */
  async #tailTag(listing: LogListing, after: number, version: number): Promise<string> {
    if (listing.entries.size === 0)
      return (await this.context.storage.stat(this.folder))?.tag ?? '';
    return listing.commits
      .filter((commit) => commit > after && commit < version)
      .map((commit) => listing.entries.get(commitName(commit))?.tag)
      .join();
  }

  /** Tries the newest checkpoint first. A damaged one only matters if nothing older will do. */
  async #rebuild(listing: LogListing, version: number, task: Task): Promise<LogState> {
    let firstDamage: LogDamage | undefined;
    for (const files of [
      ...listing.checkpoints.filter((found) => found.version <= version),
      null,
    ]) {
      try {
        const checkpoint = files && (await this.#checkpoint(listing, files, task));
        return await this.#replay(listing, checkpoint, version, listing.compactions, task);
      } catch (error) {
        if (!(error instanceof LogDamage)) throw error;
        firstDamage ??= error;
        if (error.version > (files?.version ?? -1)) break;
      }
    }
    throw firstDamage ?? missingCommit(0, this.commitPath(0));
  }

  async #replay(
    listing: LogListing,
    checkpoint: Checkpoint | null,
    version: number,
    compactions: Compaction[],
    task: Task,
  ): Promise<LogState> {
    const steps = replaySteps(listing, checkpoint?.version ?? -1, version, compactions);
    if (!Array.isArray(steps)) throw missingCommit(steps.missing, this.commitPath(steps.missing));
    const state = new LogState(
      this.root,
      version,
      checkpoint,
      steps.map(({ name }) => join(this.folder, name)),
    );
    const commits = new Map<number, Actions>();
    try {
      for (let start = 0; start < steps.length; start += FILES_READ_AT_ONCE) {
        task.signal.throwIfAborted();
        if (start > 0) task.report({ label: 'Replaying the log', fraction: start / steps.length });
        const files = await mapBounded(steps.slice(start, start + FILES_READ_AT_ONCE), (step) =>
          this.actions(step, listing),
        );
        files.forEach((actions, index) => {
          state.apply(actions);
          const step = steps[start + index];
          if (step?.name === commitName(step?.version ?? 0)) commits.set(step.version, actions);
        });
      }
      await requireWhole(this, listing, state, commits, task);
      return state;
    } catch (error) {
      const path = error instanceof LogDamage ? error.data.path : undefined;
      const sound = compactions.filter(({ name }) => join(this.folder, name) !== path);
      if (sound.length === compactions.length) throw error;
      return this.#replay(listing, checkpoint, version, sound, task);
    }
  }

  async actions({ name, version }: ReplayStep, listing?: LogListing): Promise<Actions> {
    const location = join(this.folder, name);
    const entry = await this.entryOf(name, listing);
    if (entry?.kind !== 'file') throw missingCommit(version, location);
    const cache = entry.size <= SMALL_FILE_BYTES ? this.#smallFiles : this.#largeFiles;
    return cache.get(`${name}/${entry.tag}`, async () => {
      const bytes = await this.context.storage.read(location);
      try {
        return name === commitName(version)
          ? parseActions(bytes)
          : parseCompaction(this.root, bytes);
      } catch (error) {
        throw new LogDamage(
          version,
          location,
          `Commit ${version} is damaged (${location}): ${messageOf(error)}.`,
        );
      }
    });
  }

  async #checkpoint(listing: LogListing, files: CheckpointFiles, task: Task): Promise<Checkpoint> {
    return this.#checkpoints.get(await this.#tags(listing, files.names), async () =>
      Checkpoint.load(
        this.context,
        this.folder,
        files,
        await this.#recordedFileCount(files.version),
        task,
      ),
    );
  }

  async #recordedFileCount(version: number): Promise<number | undefined> {
    const hint = await this.#hint();
    const count = member(hint, 'numOfAddFiles');
    return member(hint, 'version') === version && typeof count === 'number' ? count : undefined;
  }

  /** `_last_checkpoint` is only a hint, so one that is missing or torn says nothing. */
  async #hint(): Promise<Json | undefined> {
    try {
      return parseJson(
        new TextDecoder().decode(
          await this.context.storage.read(join(this.folder, '_last_checkpoint')),
        ),
      );
    } catch (error) {
      if (error instanceof SyntaxError || hasCode(error, 'not-found')) return undefined;
      throw error;
    }
  }

  async #tags(listing: LogListing, names: string[]): Promise<string> {
    const entries = await mapBounded(names, (name) => this.entryOf(name, listing));
    return entries.map((entry, index) => `${names[index] ?? ''}:${entry?.tag ?? ''}`).join();
  }
}

import { versionUnavailable } from '../../../contract/errors';
import { Cache } from '../../util/cache';
import type { Task } from '../../util/task';
import { Checkpoint } from './checkpoint';
import { checksumName, findShortCommit } from './checksum';
import { markOf } from './commit-reader';
import { LogDamage, missingCommit, shortCommit } from './damage';
import {
  checkpointName,
  earliestVersion,
  replaySteps,
  type CheckpointFiles,
  type Compaction,
  type LastCheckpointHint,
  type LogListing,
} from './listing';
import type { LogFiles } from './log-files';
import { Replay } from './replay';
import { LogState } from './state';

const KEPT_REPLAYS = 4;

/** Rebuilds a log's versions, and reads no file twice while its tag stays the same. */
export class States {
  readonly #checkpoints = new Cache<Checkpoint>(8);
  /** A cache by listing and version. A hit needs no request to storage. */
  readonly #byListing = new Cache<LogState>(4);
  /** A cache by the log files used, which stays valid after later commits. */
  readonly #bySource = new Cache<LogState>(8);
  /** The most recently used first. */
  #replays: { base: number; id: number; replay: Replay }[] = [];
  readonly #listingIds = new WeakMap<LogListing, number>();
  #ids = 0;

  constructor(private readonly log: LogFiles) {}

  async at(listing: LogListing, version: number, task: Task): Promise<LogState> {
    const earliest = earliestVersion(listing);
    if (earliest !== undefined && version < earliest) {
      throw versionUnavailable(
        `Version ${version} can no longer be read: the log before version ${earliest} has been cleaned up.`,
        `Choose a version from ${earliest} to ${listing.latest}.`,
      );
    }
    const bases = listing.checkpoints.filter((found) => found.version <= version);
    const tags = await Promise.all([
      this.log.tagOfAll(listing, bases[0]?.names ?? []),
      this.log.tagOf(listing, version),
    ]);
    return this.#byListing.get([this.#idOf(listing), version, ...tags].join(), () =>
      this.#rebuild(listing, bases, version, task),
    );
  }

  /** Loads that version's single-file checkpoint, if any, before a listing asks for it. */
  async preload(version: number, hint: LastCheckpointHint, task: Task): Promise<void> {
    const name = checkpointName(version);
    const entry = await this.log.entryOf(name);
    if (entry)
      await this.#checkpoint({ hint }, { version, names: [name] }, markOf({ name, entry }), task);
  }

  /** Tries the newest checkpoint first. A damaged one only matters if nothing older will do. */
  async #rebuild(
    listing: LogListing,
    bases: CheckpointFiles[],
    version: number,
    task: Task,
  ): Promise<LogState> {
    let firstDamage: LogDamage | undefined;
    for (const base of [...bases, null]) {
      try {
        return await this.#build(listing, base, version, listing.compactions, task);
      } catch (error) {
        if (!(error instanceof LogDamage)) throw error;
        firstDamage ??= error;
        if (error.version > (base?.version ?? -1)) break;
      }
    }
    throw firstDamage ?? missingCommit(0, this.log.commitPath(0));
  }

  async #build(
    listing: LogListing,
    base: CheckpointFiles | null,
    version: number,
    compactions: Compaction[],
    task: Task,
  ): Promise<LogState> {
    const { log } = this;
    const baseTag = await log.tagOfAll(listing, base?.names ?? []);
    const steps = replaySteps(listing, base?.version ?? -1, version, compactions);
    const loading = base && this.#checkpoint(listing, base, baseTag, task);
    const replaying = this.#replay(listing, base?.version ?? -1, steps, task);
    // Both are loaded in parallel, but damage to the checkpoint is reported first.
    await Promise.allSettled([loading, replaying]);
    try {
      const [checkpoint, { id, replay, names }] = [await loading, await replaying];
      const checksumTag = await log.tagOfAll(listing, [checksumName(version)]);
      return await this.#bySource.get([version, baseTag, id, checksumTag].join(), async () => {
        const state = new LogState(log.root, version, checkpoint, names);
        state.adopt(replay.actionLog, names.length);
        const doubtful = replay.doubtfulCommits(names.length, checksumTag !== '');
        const short = doubtful && (await findShortCommit(log, listing, state, doubtful, task));
        // Reading a truncated commit would silently give wrong rows.
        if (short) throw shortCommit(short.version, log.commitPath(short.version), short.reason);
        return state;
      });
    } catch (error) {
      const path = error instanceof LogDamage ? error.data.path : undefined;
      const sound = compactions.filter(({ name }) => log.pathOf(name) !== path);
      if (sound.length === compactions.length) throw error;
      return this.#build(listing, base, version, sound, task);
    }
  }

  #checkpoint(
    listing: Partial<Pick<LogListing, 'hint' | 'entries'>>,
    files: CheckpointFiles,
    tag: string,
    task: Task,
  ): Promise<Checkpoint> {
    return this.#checkpoints.get(tag, async () => {
      const hint = listing.hint ?? (await this.log.hint());
      const expectedFiles = hint.version === files.version ? hint.files : undefined;
      return Checkpoint.load(this.log, { ...files, entries: listing.entries }, task, expectedFiles);
    });
  }

  async #replay(
    listing: LogListing,
    base: number,
    steps: ReturnType<typeof replaySteps>,
    task: Task,
  ): Promise<{ id: number; replay: Replay; names: string[] }> {
    if (!Array.isArray(steps))
      throw missingCommit(steps.missing, this.log.commitPath(steps.missing));
    const files = await this.log.filesOf(steps, listing, task);
    for (;;) {
      const kept = this.#replays.find(
        (each) => each.base === base && each.replay.agreesWith(files),
      ) ?? { base, id: this.#ids++, replay: new Replay(this.log.root, this.log.reader) };
      this.#replays = [...new Set([kept, ...this.#replays])].slice(0, KEPT_REPLAYS);
      if (await kept.replay.extend(files, task))
        return { ...kept, names: steps.map(({ name }) => name) };
    }
  }

  #idOf(listing: LogListing): number {
    const id = this.#listingIds.get(listing) ?? this.#ids++;
    this.#listingIds.set(listing, id);
    return id;
  }
}

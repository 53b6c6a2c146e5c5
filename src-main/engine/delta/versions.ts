import {
  hasCode,
  invalidInput,
  orElse,
  versionUnavailable,
  type ErrorCode,
  type LakewrightError,
} from '../../contract/errors';
import { formatInstant, parseInstant } from '../model/temporal';
import { isUrl } from '../storage/locations';
import { UNATTENDED, type Task } from '../util/task';
import { CommitTimes } from './commit-times';
import { LogDamage } from './log/damage';
import { earliestVersion, type LastCheckpointHint, type LogListing } from './log/listing';
import { LONG_LOG } from './log/listings';
import type { DeltaLog } from './log/log';
import { DeltaSnapshot } from './snapshot';

/** How many earlier versions to list in a bucket, to find a checkpoint and settle commit times. */
const LOOK_BACK = 100;

const lookBack = ({ root }: DeltaLog): number => (isUrl(root) ? LOOK_BACK : LONG_LOG);

export interface Readable {
  /** The newest version that can be read, if any. */
  snapshot: DeltaSnapshot | null;
  /** Why later versions cannot be read. */
  damage: LakewrightError | null;
}

/** Errors that concern only one version, so that another may be readable. */
const UNREADABLE: ErrorCode[] = ['broken-table', 'unsupported', 'version-unavailable'];

export const unreadableAsNull = orElse(null, ...UNREADABLE);

/** The table's versions as one listing of the log showed them. */
export class Versions {
  #times: Promise<CommitTimes> | undefined;
  #whole: Promise<Versions> | undefined;

  private constructor(
    readonly log: DeltaLog,
    readonly listing: LogListing,
  ) {}

  /**
   * Lists from shortly before the last checkpoint, so that the cost does not grow with the log.
   * `listing` may then lack older files, which `snapshot` and `at` fetch when they need them.
   */
  static async recent(log: DeltaLog, task = UNATTENDED): Promise<Versions> {
    const hint = await log.hint();
    const [versions] = await Promise.all([
      Versions.#reaching(log, hint.version ?? -1, hint),
      log.anticipate(hint, task),
    ]);
    return versions;
  }

  static async #reaching(
    log: DeltaLog,
    version: number,
    hint: LastCheckpointHint,
  ): Promise<Versions> {
    // A disk returns every name on each listing, so each retry reaches at least twice as far back.
    const least = isUrl(log.root) ? LOOK_BACK : Math.max(LONG_LOG, (hint.version ?? 0) - version);
    for (let margin = least; ; margin *= 32) {
      const listing = await log.listings.current(Math.max(0, version - margin), hint);
      const versions = new Versions(log, listing);
      if (versions.#reaches(version)) return versions;
    }
  }

  /** The whole log, as it is now. */
  static async list(log: DeltaLog): Promise<Versions> {
    return new Versions(log, await log.listings.fresh(0, await log.hint()));
  }

  /** A listing, perhaps this one, that is long enough to rebuild the version. 0 lists it all. */
  async reaching(version: number): Promise<Versions> {
    if (this.#reaches(version)) return this;
    return Versions.#reaching(this.log, version, this.listing.hint ?? {});
  }

  /** Like `reaching`, but looks for a checkpoint no more than `LONG_LOG` versions back. */
  async near(version: number): Promise<Versions> {
    const { log, listing } = this;
    // Nearer first, since a bucket's listing grows with the distance.
    const from = [lookBack(log), LONG_LOG]
      .map((margin) => Math.max(0, version - margin))
      .find((start) => start < listing.from);
    if (from === undefined || this.#reaches(version)) return this;
    return new Versions(log, await log.listings.current(from, listing.hint ?? {})).near(version);
  }

  #reaches(version: number): boolean {
    const { from, checkpoints } = this.listing;
    return from === 0 || checkpoints.some((checkpoint) => checkpoint.version <= version);
  }

  async snapshot(version: number, task: Task): Promise<DeltaSnapshot> {
    const versions = await this.reaching(version);
    try {
      return await versions.#rebuild(version, task);
    } catch (error) {
      // Older files may stand in for a damaged checkpoint, and a refusal names the oldest version.
      if (versions.listing.from === 0 || !hasCode(error, 'broken-table', 'version-unavailable'))
        throw error;
      return (await (this.#whole ??= this.reaching(0))).#rebuild(version, task);
    }
  }

  async #rebuild(version: number, task: Task): Promise<DeltaSnapshot> {
    const { log, listing } = this;
    if (listing.latest < 0) {
      throw new LogDamage(
        0,
        log.folder,
        `The log in ${log.folder} holds no commit and no checkpoint.`,
      );
    }
    if (version < 0 || version > listing.latest) {
      throw versionUnavailable(
        `Version ${version} does not exist: the latest is ${listing.latest}.`,
        `Choose a version from ${earliestVersion(listing) ?? 0} to ${listing.latest}.`,
      );
    }
    const timestamp = async () => (await this.times(task)).of(version);
    return new DeltaSnapshot(log, await log.state(listing, version, task), timestamp);
  }

  latest(task: Task): Promise<DeltaSnapshot> {
    return this.snapshot(this.listing.latest, task);
  }

  async at(reference: string, task: Task): Promise<DeltaSnapshot> {
    if (/^-?\d+$/.test(reference.trim())) return this.snapshot(Number(reference), task);
    const instant = parseInstant(reference);
    if (instant !== undefined) return (await this.reaching(0)).#atTime(instant, task);
    throw invalidInput(
      `"${reference}" is neither a version nor a timestamp.`,
      `Give a version up to ${this.listing.latest}, or an ISO timestamp such as 2026-03-01T09:30:00Z.`,
    );
  }

  /** Time travel to a timestamp. The listing must cover the whole log. */
  async #atTime(instant: number, task: Task): Promise<DeltaSnapshot> {
    const times = await this.times(task);
    const version = await times.versionAt(instant);
    const span = lookBack(this.log);
    const isListedInPart = (this.listing.hint?.version ?? 0) > span;
    const shown = isListedInPart ? await times.shownAt(instant, span) : undefined;
    if (shown === undefined || shown <= version) return this.snapshot(version, task);
    throw versionUnavailable(
      `${formatInstant(instant)} could mean version ${version} or version ${shown}: the times of the log's files are out of order.`,
      'Choose a version by number. A copy of the log, or a wrong clock, can do this.',
    );
  }

  async newestReadable(task: Task): Promise<Readable> {
    let damage: LakewrightError | null = null;
    let version = this.listing.latest;
    do {
      try {
        return { snapshot: await this.snapshot(version, task), damage };
      } catch (error) {
        if (!hasCode(error, ...UNREADABLE)) throw error;
        damage ??= error;
        version = error instanceof LogDamage ? Math.min(version, error.version) - 1 : -1;
      }
    } while (version >= 0);
    return { snapshot: null, damage };
  }

  times(task: Task): Promise<CommitTimes> {
    return (this.#times ??= this.#readTimes(task));
  }

  async #readTimes(task: Task): Promise<CommitTimes> {
    const { log, listing } = this;
    const definition = (await this.newestReadable(task)).snapshot?.definition;
    const times = new CommitTimes(log, listing, definition, task);
    if (listing.from === 0 || (await times.willDo())) return times;
    return new CommitTimes(log, (await this.reaching(0)).listing, definition, task);
  }
}

import { hasCode, LakewrightError } from '../../contract/errors';
import type { Task } from '../model/context';
import { parseInstant } from '../model/temporal';
import { isUrl } from '../storage/locations';
import { CommitTimes } from './commit-times';
import { LogDamage, LONGEST_LOST_TAIL } from './log/damage';
import { earliestVersion, type LogListing } from './log/listing';
import type { DeltaLog } from './log/log';
import { DeltaSnapshot } from './snapshot';

/** How far before a version to list: enough to find its checkpoint, and to settle its commit time. */
const LOOK_BACK = 100;

export interface Readable {
  /** The newest version that can be read, if any. */
  snapshot: DeltaSnapshot | null;
  /** Why later ones cannot. */
  damage: LakewrightError | null;
}

/** Whether an error is a property of that version, so that another might be readable. */
export function isUnreadableVersion(error: unknown): error is LakewrightError {
  return hasCode(error, 'broken-table', 'unsupported', 'version-unavailable');
}

/** A checkpoint was written at the version that `_last_checkpoint` names, so that version existed. */
async function withLostTail(
  log: DeltaLog,
  listing: LogListing,
  known?: number,
): Promise<LogListing> {
  const hinted = known ?? (await log.hintedVersion()) ?? -1;
  if (hinted <= listing.latest || hinted > listing.latest + LONGEST_LOST_TAIL) return listing;
  // It may have been written since the listing.
  const fresh = await log.list();
  return { ...fresh, latest: Math.max(fresh.latest, hinted) };
}

/** The table's versions as one listing of the log showed them. */
export class Versions {
  #times: Promise<CommitTimes> | undefined;
  #whole: Promise<Versions> | undefined;

  private constructor(
    readonly log: DeltaLog,
    readonly listing: LogListing,
  ) {}

  /**
   * Lists a bucket from shortly before the last checkpoint, so that the cost does not grow with the
   * log. `listing` may then lack older files, which `snapshot` and `at` fetch when they need them.
   */
  static async recent(log: DeltaLog): Promise<Versions> {
    if (!isUrl(log.root)) return Versions.list(log);
    const hinted = (await log.hintedVersion()) ?? -1;
    return Versions.#reaching(log, hinted, hinted);
  }

  static async #reaching(log: DeltaLog, version: number, hinted?: number): Promise<Versions> {
    for (let margin = LOOK_BACK; ; margin *= 32) {
      const versions = await Versions.list(log, Math.max(0, version - margin), hinted);
      if (versions.#reaches(version)) return versions;
    }
  }

  /** `hinted` saves reading `_last_checkpoint` again. */
  static async list(log: DeltaLog, from = 0, hinted?: number): Promise<Versions> {
    const listing = await log.list(from).catch((error: unknown) => {
      if (!hasCode(error, 'not-found')) throw error;
      throw new LakewrightError(
        'not-a-table',
        `${log.root} is no longer a table: its log is gone.`,
        {
          path: log.folder,
          hint: 'It may have been dropped or moved. Check the path.',
        },
      );
    });
    return new Versions(log, await withLostTail(log, listing, hinted));
  }

  /** These, or a longer listing, so that the version can be rebuilt. With 0, the whole log. */
  async reaching(version: number): Promise<Versions> {
    return this.#reaches(version) ? this : Versions.#reaching(this.log, version);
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
      return (await (this.#whole ??= Versions.list(this.log))).#rebuild(version, task);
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
      throw new LakewrightError(
        'version-unavailable',
        `Version ${version} does not exist: the latest is ${listing.latest}.`,
        {
          hint: `Choose a version from ${earliestVersion(listing) ?? 0} to ${listing.latest}.`,
        },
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
    if (instant !== undefined) {
      const whole = await this.reaching(0);
      return whole.snapshot(await (await whole.times(task)).versionAt(instant), task);
    }
    throw new LakewrightError(
      'invalid-input',
      `"${reference}" is neither a version nor a timestamp.`,
      {
        hint: `Give a version up to ${this.listing.latest}, or an ISO timestamp such as 2026-03-01T09:30:00Z.`,
      },
    );
  }

  async newestReadable(task: Task): Promise<Readable> {
    let damage: LakewrightError | null = null;
    let version = this.listing.latest;
    do {
      try {
        return { snapshot: await this.snapshot(version, task), damage };
      } catch (error) {
        if (!isUnreadableVersion(error)) throw error;
        damage ??= error;
        version = error instanceof LogDamage ? Math.min(version, error.version) - 1 : -1;
      }
    } while (version >= 0);
    return { snapshot: null, damage };
  }

  times(task: Task): Promise<CommitTimes> {
    return (this.#times ??= this.newestReadable(task).then(
      ({ snapshot }) => new CommitTimes(this.log, this.listing, snapshot?.definition),
    ));
  }
}

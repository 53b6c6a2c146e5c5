import { LakewrightError } from '../../contract/errors';
import { Cache } from '../model/cache';
import { firstWhere } from '../model/collections';
import { formatInstant } from '../model/temporal';
import type { Definition } from './definition';
import type { Actions } from './log/actions';
import { LogDamage } from './log/damage';
import { commitName, commitSteps, type LogListing } from './log/listing';
import type { DeltaLog } from './log/log';

export const ENABLEMENT_VERSION = 'delta.inCommitTimestampEnablementVersion';
export const ENABLEMENT_TIMESTAMP = 'delta.inCommitTimestampEnablementTimestamp';

interface FileTimes {
  byVersion: Map<number, number>;
  /** How many had to be moved forward. */
  forced: number;
}

/** They hold for as long as the listing does. By the version at which they end. */
const fileTimes = new WeakMap<LogListing, Cache<FileTimes>>();

/**
 * When each commit happened, as Spark reckons it: the in-commit timestamp from the version that
 * enabled those, and before that the file's time, forced to increase. Never `commitInfo.timestamp`.
 */
export class CommitTimes {
  readonly #inCommitFrom: number;
  #read: Promise<FileTimes> | undefined;

  /** `latest` is the newest definition that can be read. */
  constructor(
    private readonly log: DeltaLog,
    private readonly listing: LogListing,
    latest: Definition | undefined,
  ) {
    this.#inCommitFrom = latest?.uses('inCommitTimestamp')
      ? Number(latest.property(ENABLEMENT_VERSION) ?? 0)
      : Infinity;
  }

  /** Null where the commit is gone. `actions` saves reading it. */
  async of(version: number, actions?: Actions): Promise<number | null> {
    if (!this.listing.names.has(commitName(version))) return null;
    if (version < this.#inCommitFrom)
      return (await this.#fileTimes()).byVersion.get(version) ?? null;
    const commit =
      actions ??
      (await this.log.commit(version, this.listing).catch((error: unknown) => {
        if (!(error instanceof LogDamage)) throw error;
      }));
    const recorded = commit?.commitInfo?.inCommitTimestamp;
    if (typeof recorded === 'number') return recorded;
    return (await this.log.entryOf(commitName(version), this.listing))?.modified ?? null;
  }

  /** Like `of` on each. */
  async ofEach(versions: number[], actions: Actions[]): Promise<(number | null)[]> {
    const { byVersion } = await this.#fileTimes();
    const times: (number | null)[] = [];
    for (const [index, version] of versions.entries())
      times.push(byVersion.get(version) ?? (await this.of(version, actions[index])));
    return times;
  }

  /** Whether the listed files' times rise by themselves, as they do unless the log has been copied. */
  async standAlone(): Promise<boolean> {
    const { byVersion, forced } = await this.#fileTimes();
    return forced <= byVersion.size / 10;
  }

  /** The newest version that had been committed by then. */
  async versionAt(instant: number): Promise<number> {
    const { commits } = this.listing;
    const isAfter = async (version: number) => ((await this.of(version)) ?? 0) > instant;
    // File times can be later than the in-commit times that follow them, as in a copied table.
    for (const era of [
      commits.filter((v) => v >= this.#inCommitFrom),
      commits.filter((v) => v < this.#inCommitFrom),
    ]) {
      const version = era[(await firstWhere(era, isAfter)) - 1];
      if (version !== undefined) return version;
    }
    const [oldest = 0] = commits;
    const time = await this.of(oldest);
    const start =
      time === null ? '' : ` Its oldest commit, version ${oldest}, is from ${formatInstant(time)}.`;
    throw new LakewrightError(
      'version-unavailable',
      `The table has no version at ${formatInstant(instant)}.${start}`,
      {
        hint: 'Choose a later time, or a version by number. Copying a table resets the times of its commits.',
      },
    );
  }

  #fileTimes(): Promise<FileTimes> {
    if (this.#read) return this.#read;
    const cache = fileTimes.get(this.listing) ?? new Cache<FileTimes>(1);
    fileTimes.set(this.listing, cache);
    return (this.#read = cache.get(String(this.#inCommitFrom), () => this.#readFileTimes()));
  }

  async #readFileTimes(): Promise<FileTimes> {
    const steps = commitSteps(this.listing).filter(({ version }) => version < this.#inCommitFrom);
    const files = await this.log.filesOf(steps, this.listing);
    const times: FileTimes = { byVersion: new Map(), forced: 0 };
    let previous = -Infinity;
    for (const { version, entry } of files) {
      const modified = entry?.modified ?? 0;
      if (modified <= previous) times.forced += 1;
      previous = Math.max(previous + 1, modified);
      times.byVersion.set(version, previous);
    }
    return times;
  }
}

import { LakewrightError } from '../../contract/errors';
import { firstWhere } from '../model/collections';
import { mapBounded } from '../model/concurrency';
import { formatInstant } from '../model/temporal';
import type { Definition } from './definition';
import { LogDamage } from './log/damage';
import { commitName, type LogListing } from './log/listing';
import type { DeltaLog } from './log/log';

export const ENABLEMENT_VERSION = 'delta.inCommitTimestampEnablementVersion';
export const ENABLEMENT_TIMESTAMP = 'delta.inCommitTimestampEnablementTimestamp';

/**
 * When each commit happened, as Spark reckons it: the in-commit timestamp from the version that
 * enabled those, and before that the file's time, forced to increase. Never `commitInfo.timestamp`.
 */
export class CommitTimes {
  readonly #inCommitFrom: number;
  #fileTimes: Promise<Map<number, number>> | undefined;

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

  /** Null where the commit is gone. */
  async of(version: number): Promise<number | null> {
    if (!this.listing.names.has(commitName(version))) return null;
    if (version < this.#inCommitFrom)
      return (await (this.#fileTimes ??= this.#readFileTimes())).get(version) ?? null;
    const recorded = await this.log.commit(version, this.listing).then(
      ({ commitInfo }) => commitInfo?.inCommitTimestamp,
      (error: unknown) => {
        if (!(error instanceof LogDamage)) throw error;
      },
    );
    if (typeof recorded === 'number') return recorded;
    return (await this.log.entryOf(commitName(version), this.listing))?.modified ?? null;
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

  async #readFileTimes(): Promise<Map<number, number>> {
    const versions = this.listing.commits.filter((version) => version < this.#inCommitFrom);
    const entries = await mapBounded(versions, (version) =>
      this.log.entryOf(commitName(version), this.listing),
    );
    let previous = -Infinity;
    return new Map(
      versions.map((version, index) => [
        version,
        (previous = Math.max(previous + 1, entries[index]?.modified ?? 0)),
      ]),
    );
  }
}

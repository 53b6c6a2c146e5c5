import { isUrl } from '../../storage/locations';
import type { Task } from '../../util/task';
import type { LastCheckpointHint, LogListing } from './listing';
import { Listings, LONG_LOG } from './listings';
import { LogFiles } from './log-files';
import type { LogState } from './state';
import { States } from './states';

/** One table's `_delta_log`, with the listings and the replayed versions that are kept of it. */
export class DeltaLog extends LogFiles {
  readonly listings = new Listings(this);
  readonly #states = new States(this);

  /** Starts loading the hinted checkpoint while the log is listed. A failure is reported later. */
  async anticipate(hint: LastCheckpointHint, task: Task): Promise<void> {
    const { version } = hint;
    if (version === undefined) return;
    this.context.database.warmUp();
    // Only on a disk does a listing take longer as the log grows.
    if (version > LONG_LOG && !isUrl(this.root))
      await this.#states.preload(version, hint, task).catch(() => undefined);
  }

  state(listing: LogListing, version: number, task: Task): Promise<LogState> {
    return this.#states.at(listing, version, task);
  }
}

import { hasCode, LakewrightError, unsafe } from '../../../contract/errors';
import type { Intent } from '../../../contract/intents';
import type { CommitOptions, StagedChange } from '../../model/commit';
import type { ReadWriteSet } from '../../model/read-write-set';
import { formatInstant } from '../../model/temporal';
import { join } from '../../storage/locations';
import type { Content } from '../../storage/storage';
import type { Task } from '../../util/task';
import type { Update } from '../catalogs';
import { TOLERATED_SKEW_MS } from '../catalogs/metadata/clock';
import type { IcebergSnapshot } from '../snapshot';
import type { TableState } from '../state';

/** The head of the branch that a change goes to. */
export type BranchHead = IcebergSnapshot & { branch: string };

export interface Prepared {
  updates: Update[];
  /** The version that the change leaves its branch at. */
  version: string | null;
  /** Whether a later state shows that these updates were committed. */
  hasLanded(later: TableState): boolean;
}

/** A staged change that can be applied to the base or a later state, as in Java. */
export interface PendingUpdate extends Omit<
  StagedChange,
  'commit' | 'undo' | 'readWriteSet' | 'judge' | 'writeFiles'
> {
  undo: (version: string | null) => Intent | null;
  /** The refs that must not move between `conflictWith` and the commit. */
  refs: string[];
  /** Defaults to `pinned` reads, with the additions and removals in `files`. */
  readWriteSet?: Partial<ReadWriteSet>;
  /** What rules the change out in a later state, apart from the commits that led there. */
  conflictWith(later: TableState): Promise<string | null> | string | null;
  /** Writes, once, the data and delete files that every try at committing shares. */
  writeFiles?(attempt: CommitAttempt, task: Task): Promise<void>;
  prepare(attempt: CommitAttempt): Promise<Prepared> | Prepared;
}

/** One try at committing to one state, and the files that it has written. */
export class CommitAttempt {
  readonly #written: string[] = [];

  constructor(
    readonly state: TableState,
    readonly options: CommitOptions,
  ) {}

  async put(location: string, content: Content): Promise<void> {
    const result = await this.state.services.storage.write(location, content, 'create-if-absent');
    if (result !== 'exists') this.#written.push(location);
    if (result === 'written') return;
    throw new LakewrightError('storage-failed', `Could not write ${location}.`, {
      path: location,
      hint: 'The table is unchanged. Try again.',
    });
  }

  /** Only for an attempt that has certainly not landed. What cannot be deleted is a mere orphan. */
  async discard(): Promise<void> {
    const { storage } = this.state.services;
    await Promise.allSettled(this.#written.splice(0).map((location) => storage.delete(location)));
  }

  /**
   * Checks our clock against the store's, by writing a scratch file. A commit stamped in the future
   * would block other writers until that time.
   */
  async checkClock(): Promise<void> {
    const { storage, now, newId } = this.state.services;
    const scratch = join(this.state.locations.folder('metadata'), `.lakewright-clock-${newId()}`);
    const ours = now();
    try {
      await this.put(scratch, new Uint8Array());
      const theirs = (await storage.stat(scratch))?.modified ?? ours;
      if (ours - theirs <= TOLERATED_SKEW_MS) return;
      throw unsafe(
        `This machine's clock says ${formatInstant(ours)}, and the table's storage says ${formatInstant(theirs)}.`,
        'A commit from the future would block other writers. Correct the clock and try again.',
      );
    } catch (error) {
      // A REST catalog can move refs in a table whose storage is closed to us.
      if (!hasCode(error, 'unsupported', 'access-denied', 'outside-roots')) throw error;
    } finally {
      await this.discard();
    }
  }
}

import type { Fork } from '../../../contract/conflicts';
import { forkOf } from '../../conflicts/fork';
import type { WinningCommit } from '../../model/conflict-checker';
import { tableReplaced } from '../../model/outcomes';
import { readWriteSet, type ReadWriteSet } from '../../model/read-write-set';
import type { Task } from '../../util/task';
import { noActions, type Actions } from '../log/actions';
import type { DeltaSnapshot } from '../snapshot';
import { tipAfter, tipOf, type LogTip } from '../tip';
import { Versions } from '../versions';
import { commitLabel, readWriteSetOf } from './read-write-sets';
import { checkDelta } from './rules';

/** Reads the commits that landed after a base, one by one, so that a retry never lists again. */
export class DeltaWinningCommits {
  tip: LogTip;
  readonly #seen: { version: number; actions: Actions; readWriteSet: ReadWriteSet }[] = [];

  private constructor(
    private readonly base: DeltaSnapshot,
    readonly versions: Versions,
  ) {
    this.tip = tipOf(base);
  }

  /**
   * Checks that the table is still the same one. After a drop or a log clean-up, an unused version
   * number does not prove that nobody committed.
   */
  static async after(base: DeltaSnapshot, task: Task): Promise<DeltaWinningCommits> {
    // A kept listing would not show a commit that has been torn in place since.
    base.log.listings.forget();
    const versions = await Versions.recent(base.log);
    const latest = await versions.latest(task);
    if (latest.tableId !== base.tableId || latest.state.version < base.state.version)
      throw tableReplaced(base.log.root);
    return new DeltaWinningCommits(base, versions);
  }

  /** Reads to the end of the log, and returns whether `ours` can commit after the new commits. */
  async admit(ours: ReadWriteSet, task: Task): Promise<boolean> {
    let isClear = true;
    for (let theirs; (theirs = await this.#next());) {
      task.signal.throwIfAborted();
      isClear &&= checkDelta(ours, theirs, this.base).length === 0;
      if (theirs.isUnknown) break;
    }
    return isClear;
  }

  /** The conflict report for the commits read so far. */
  async fork(ours: ReadWriteSet, task: Task, obstacle: string | null = null): Promise<Fork> {
    const { base } = this;
    const isListed = this.tip.version <= this.versions.listing.latest;
    const versions = isListed ? this.versions : await Versions.recent(base.log);
    const times = await (await versions.reaching(base.state.version)).times(task);
    const winningCommits: WinningCommit[] = [];
    for (const { version, actions, readWriteSet } of this.#seen)
      winningCommits.push({
        label: commitLabel(actions, version, await times.of(version)),
        readWriteSet,
      });
    const conflictContext = {
      check: checkDelta,
      base,
      root: base.log.root,
      versionNoun: 'version',
    };
    return forkOf(conflictContext, ours, winningCommits, obstacle);
  }

  async #next(): Promise<ReadWriteSet | null> {
    const { log } = this.base;
    const { tip } = this;
    const version = tip.version + 1;
    const entry = await log.context.storage.stat(log.commitPath(version));
    if (!entry && version > this.versions.listing.latest) return null;
    const actions = entry ? await log.commit(version) : noActions();
    const theirs = entry
      ? readWriteSetOf(log, tip.definition, actions, version)
      : readWriteSet({ isUnknown: true });
    this.#seen.push({ version, actions, readWriteSet: theirs });
    this.tip = tipAfter(tip, actions, entry?.modified ?? null);
    return theirs;
  }
}

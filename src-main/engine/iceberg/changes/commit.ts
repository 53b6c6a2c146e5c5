import type { Fork } from '../../../contract/conflicts';
import type { OperationName } from '../../../contract/tables';
import { lostAt } from '../../conflicts/fork';
import type { CommitOptions, CommitOutcome } from '../../model/commit';
import { fileMoves, readWriteSet, type ReadWriteSet } from '../../model/read-write-set';
import { backOff, COMMIT_ATTEMPTS, OUT_OF_TRIES } from '../../util/backoff';
import { UNATTENDED, type Task } from '../../util/task';
import type { TablePointer } from '../catalogs';
import { IcebergWinningCommits } from '../conflicts/winning-commits';
import { History } from '../history/history';
import { requireSoundBase } from '../invariants';
import { requireAllowed } from '../refusals';
import type { IcebergSnapshot } from '../snapshot';
import { stateOf, type TableState } from '../state';
import { CommitAttempt, type PendingUpdate } from './attempt';
import { buildCommit, publishCommit } from './writer';

/** Commits a pending update by compare-and-swap, and validates it again after each lost race. */
export class Committer {
  readonly readWriteSet: ReadWriteSet;

  constructor(
    private readonly pointer: TablePointer,
    private readonly base: IcebergSnapshot,
    private readonly proposal: PendingUpdate,
    private readonly operation: OperationName,
  ) {
    requireSoundBase(base.state.metadata, operation !== 'append' && operation !== 'delete');
    this.readWriteSet = readWriteSet({
      reads: { kind: 'pinned' },
      ...fileMoves(proposal.files),
      ...proposal.readWriteSet,
    });
  }

  async judge(task: Task, options: CommitOptions): Promise<Fork> {
    const state = await this.#load();
    return this.#winningCommits(options).fork(state, await this.#obstacle(state), task);
  }

  async commit(options: CommitOptions): Promise<CommitOutcome> {
    const winningCommits = this.#winningCommits(options);
    for (let tries = 1; ; tries++) {
      const state = await this.#load();
      requireAllowed(state, this.operation);
      const obstacle = await this.#obstacle(state);
      if (obstacle !== null || !(await winningCommits.admit(state, UNATTENDED)))
        return this.#conflicted(winningCommits, state, obstacle);

      const attempt = new CommitAttempt(state, options);
      if (tries === 1) await attempt.checkClock();
      const result = await this.#publish(attempt, options.signal);
      if (result.outcome !== 'conflicted') return result;

      await attempt.discard();
      if (tries === COMMIT_ATTEMPTS)
        return this.#conflicted(
          winningCommits,
          await this.#load(),
          `${OUT_OF_TRIES} ${result.message}`,
        );
      await backOff(tries);
    }
  }

  #winningCommits({ planId }: CommitOptions): IcebergWinningCommits {
    return new IcebergWinningCommits(this.base, { ...this.readWriteSet, planId });
  }

  async #obstacle(state: TableState): Promise<string | null> {
    return state.token === this.base.state.token ? null : this.proposal.conflictWith(state);
  }

  async #load(): Promise<TableState> {
    const state = stateOf(this.base.state.services, await this.pointer.load(UNATTENDED));
    state.requireSameTable(this.base.state);
    return state;
  }

  async #publish(attempt: CommitAttempt, signal?: AbortSignal): Promise<CommitOutcome> {
    const { state } = attempt;
    try {
      const prepared = await this.proposal.prepare(attempt);
      const request = buildCommit(state, prepared.updates, { refs: this.proposal.refs });
      return await publishCommit(this.pointer, state, request, prepared, signal);
    } catch (error) {
      await attempt.discard();
      throw error;
    }
  }

  async #conflicted(
    winningCommits: IcebergWinningCommits,
    state: TableState,
    obstacle: string | null,
  ): Promise<CommitOutcome> {
    const fork = await winningCommits.fork(state, obstacle, UNATTENDED);
    return lostAt(fork, await new History(state).since(this.base.token));
  }
}

import type { Fork } from '../../../contract/conflicts';
import { hasCode, messageOf } from '../../../contract/errors';
import type { OperationName } from '../../../contract/tables';
import { lostAt } from '../../conflicts/fork';
import { backOff, COMMIT_ATTEMPTS, OUT_OF_TRIES } from '../../model/backoff';
import type { CommitOptions, CommitOutcome } from '../../model/change';
import { UNATTENDED, type Task } from '../../model/context';
import { fileMoves, footprint, type Footprint } from '../../model/footprint';
import { requirementsFor, type SwapOutcome, type TablePointer } from '../catalogs';
import { Arrivals } from '../conflicts/arrivals';
import { History } from '../history/history';
import { requireAllowed } from '../refusals';
import type { IcebergSnapshot } from '../snapshot';
import { stateOf, type TableState } from '../state';
import { Attempt, type Prepared, type Proposal } from './attempt';

const UNKNOWN_HINT =
  "Look for the change in the table's history before making it again. None of its files has been deleted.";

/** Commits a proposal by compare-and-swap, checking it again each time that it loses a race. */
export class Committer {
  readonly footprint: Footprint;

  constructor(
    private readonly pointer: TablePointer,
    private readonly base: IcebergSnapshot,
    private readonly proposal: Proposal,
    private readonly operation: OperationName,
  ) {
    this.footprint = footprint({
      reads: { kind: 'pinned' },
      ...fileMoves(proposal.files),
      ...proposal.footprint,
    });
  }

  async judge(task: Task, options: CommitOptions): Promise<Fork> {
    const state = await this.#load();
    return this.#arrivals(options).fork(state, await this.#obstacle(state), task);
  }

  async commit(options: CommitOptions): Promise<CommitOutcome> {
    const arrivals = this.#arrivals(options);
    for (let tries = 1; ; tries++) {
      const state = await this.#load();
      requireAllowed(state, this.operation);
      const obstacle = await this.#obstacle(state);
      if (obstacle !== null || !(await arrivals.admit(state, UNATTENDED)))
        return this.#conflicted(arrivals, state, obstacle);

      const attempt = new Attempt(state, options);
      if (tries === 1) await attempt.checkClock();
      const [prepared, swap] = await this.#swap(attempt);
      // A gateway that resends a request can report even a landed commit as a conflict.
      const landed = swap.outcome === 'committed' || (await this.#hasLanded(prepared));
      if (swap.outcome === 'committed' || landed)
        return { outcome: 'committed', version: prepared.version };
      // Not finding a commit whose reply was lost proves nothing: it may land yet.
      if (swap.outcome === 'unknown' || landed === null) {
        return { outcome: 'unknown', message: swap.message, hint: UNKNOWN_HINT };
      }

      await attempt.discard();
      if (tries === COMMIT_ATTEMPTS)
        return this.#conflicted(arrivals, await this.#load(), `${OUT_OF_TRIES} ${swap.message}`);
      await backOff(tries);
    }
  }

  #arrivals({ planId }: CommitOptions): Arrivals {
    return new Arrivals(this.base, { ...this.footprint, planId });
  }

  async #obstacle(state: TableState): Promise<string | null> {
    return state.token === this.base.state.token ? null : this.proposal.conflictWith(state);
  }

  async #load(): Promise<TableState> {
    const state = stateOf(this.base.state.services, await this.pointer.load(UNATTENDED));
    state.requireSameTable(this.base.state);
    return state;
  }

  async #swap(attempt: Attempt): Promise<[Prepared, SwapOutcome]> {
    let prepared: Prepared | undefined;
    try {
      prepared = await this.proposal.prepare(attempt);
      const { updates } = prepared;
      const requirements = requirementsFor(
        attempt.state.metadata.json,
        updates,
        this.proposal.refs,
      );
      return [prepared, await this.pointer.commit({ requirements, updates })];
    } catch (error) {
      // A gateway can resend a request that had landed, and pass on the refusal of the second.
      if (
        prepared &&
        hasCode(error, 'catalog-failed', 'access-denied') &&
        (await this.#hasLanded(prepared))
      )
        return [prepared, { outcome: 'unknown', message: messageOf(error) }];
      await attempt.discard();
      throw error;
    }
  }

  async #conflicted(
    arrivals: Arrivals,
    state: TableState,
    obstacle: string | null,
  ): Promise<CommitOutcome> {
    const fork = await arrivals.fork(state, obstacle, UNATTENDED);
    return lostAt(fork, await new History(state).since(this.base.token));
  }

  /** Null if the table cannot be read to find out. */
  async #hasLanded(prepared: Prepared): Promise<boolean | null> {
    try {
      const later = stateOf(this.base.state.services, await this.pointer.load(UNATTENDED));
      return later.tableId === this.base.tableId && prepared.hasLanded(later);
    } catch {
      return null;
    }
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { OperationName } from '../../../contract/tables';
import type { CommitOptions, CommitOutcome } from '../../model/change';
import { UNATTENDED } from '../../model/context';
import type { Requirement, SwapOutcome, TablePointer } from '../catalogs';
import { History } from '../history/history';
import { requireAllowed } from '../refusals';
import { stateOf, type TableState } from '../state';
import { Attempt, type Prepared, type Proposal } from './attempt';

const ATTEMPTS = 12;
const FIRST_WAIT = 10;
const LONGEST_WAIT = 1000;
const UNKNOWN_HINT =
  "Look for the change in the table's history before making it again. None of its files has been deleted.";

/** Pins all that a proposal was checked against, since a catalog checks nothing else. */
function requirementsOn({ metadata }: TableState, refs: string[]): Requirement[] {
  const onRefs = refs.map((ref): Requirement => {
    const id = metadata.refs.get(ref)?.['snapshot-id'];
    return {
      type: 'assert-ref-snapshot-id',
      ref,
      'snapshot-id': id === undefined ? null : BigInt(id),
    };
  });
  return [
    ...(metadata.uuid === null
      ? []
      : [{ type: 'assert-table-uuid', uuid: metadata.uuid } as const]),
    { type: 'assert-current-schema-id', 'current-schema-id': metadata.currentSchema['schema-id'] },
    { type: 'assert-default-spec-id', 'default-spec-id': metadata.defaultSpec.id },
    ...onRefs,
  ];
}

/** Commits a proposal by compare-and-swap, checking it again each time that it loses a race. */
export class Committer {
  constructor(
    private readonly pointer: TablePointer,
    private readonly base: TableState,
    private readonly proposal: Proposal,
    private readonly operation: OperationName,
  ) {}

  async commit(options: CommitOptions): Promise<CommitOutcome> {
    for (let tries = 1; ; tries++) {
      const state = await this.#load();
      requireAllowed(state, this.operation);
      const conflict =
        state.token === this.base.token ? null : await this.proposal.conflictWith(state);
      if (conflict !== null) return this.#conflicted(state, conflict);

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
      if (tries === ATTEMPTS) {
        const message = `Other writers got there first ${ATTEMPTS} times in a row. ${swap.message}`;
        return this.#conflicted(await this.#load(), message);
      }
      await sleep(Math.random() * Math.min(LONGEST_WAIT, FIRST_WAIT * 2 ** tries));
    }
  }

  async #load(): Promise<TableState> {
    const state = stateOf(this.base.services, await this.pointer.load(UNATTENDED));
    state.requireSameTable(this.base);
    return state;
  }

  async #swap(attempt: Attempt): Promise<[Prepared, SwapOutcome]> {
    try {
      const prepared = await this.proposal.prepare(attempt);
      const requirements = requirementsOn(attempt.state, this.proposal.refs);
      return [prepared, await this.pointer.commit({ requirements, updates: prepared.updates })];
    } catch (error) {
      await attempt.discard();
      throw error;
    }
  }

  async #conflicted(state: TableState, reason: string): Promise<CommitOutcome> {
    const winners = await new History(state).since(this.base.token);
    return { outcome: 'conflicted', message: `${reason} Nothing was changed.`, winners };
  }

  /** Null if the table cannot be read to find out. */
  async #hasLanded(prepared: Prepared): Promise<boolean | null> {
    try {
      const later = stateOf(this.base.services, await this.pointer.load(UNATTENDED));
      return later.tableId === this.base.tableId && prepared.hasLanded(later);
    } catch {
      return null;
    }
  }
}

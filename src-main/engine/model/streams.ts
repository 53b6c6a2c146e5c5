import type { CommitLabel, EvidenceKind, Restart, StreamFault } from '../../contract/conflicts';
import type { DataFile } from './data-file';

/** One commit, as a streaming reader sees it. */
export interface StreamCommit {
  version: string;
  parent: string | null;
  /** The rows in the data files that it adds. Null where metadata does not say. */
  rows: number | null;
  /** Whether it deletes or replaces rows, which stops a reader that was not told to go on. */
  changesRows: boolean;
  /** Whether it is a restore or a revert, whose rows a reader may have delivered before. */
  isRestore: boolean;
}

/** A way to start a stopped reader again, and what becomes of each commit up to the latest. */
export interface RestartPath extends Omit<Restart, 'cost' | 'rows'> {
  /** The whole table is read, as it is now. */
  readsTable?: boolean;
  /** The commits whose added files are delivered. */
  delivers?: StreamCommit[];
  /** The commits of which the reader sees nothing. */
  skips?: StreamCommit[];
  /** Files that it reads and that the table no longer has, so that a clean-up may have deleted them. */
  needs?: DataFile[];
  /** Set where more rows may be lost, or repeated, than the commits show. */
  uncounted?: ('lost' | 'repeated' | 'stale')[];
  /** Costs that the commits' counts do not show. */
  notes?: string[];
}

export interface StreamFailure {
  fault: StreamFault;
  /** The commit that stopped the reader. */
  commit: CommitLabel | null;
  evidence: EvidenceKind;
  basis: string;
  /** Only those that get past every commit up to the latest. */
  paths: RestartPath[];
}

/** For an error that does not fit the table. No restart is offered on a guess. */
export function unfoundFailure(fault: StreamFault, basis: string): StreamFailure {
  return { fault, commit: null, evidence: 'unrecorded', basis, paths: [] };
}

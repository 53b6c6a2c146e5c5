import type { MaintenanceStatus, RetentionTerms, VersionFate } from '../../contract/maintenance';
import type { PlanItem, Risk } from '../../contract/plans';
import type { Task } from '../util/task';
import type { CommitOutcome } from './commit';
import type { Snapshot } from './snapshot';

export const HOUR = 3_600_000;

export interface Retention extends RetentionTerms {
  /** The table property that sets the floor, where one does. */
  floorSetting?: string;
}

/** What a table's format and settings say about its maintenance. */
export interface MaintenanceTerms extends Pick<MaintenanceStatus, 'checkpoints' | 'expiry'> {
  vacuum: Retention;
  targetBytes: number;
  compactionRefusal: RetentionTerms['refusal'];
  /** What a compaction by Lakewright does otherwise than the table's settings ask. */
  compactionRisks: Risk[];
  /** Whether a clean-up looks into this folder, or at this file. `path` is relative to the table. */
  sweeps: (path: string) => boolean;
}

/** Times are milliseconds since the epoch. */
export interface CleanupRule {
  kind: 'vacuum' | 'expire';
  asOf: number;
  cutoff: number;
  retainLast?: number;
}

export interface VersionAfterCleanup {
  version: string;
  timestamp: number | null;
  fate: VersionFate;
}

/** Files that a clean-up leaves although the table does not need them. */
export interface KeptFiles {
  code: string;
  /** Follows "Left in place, ". */
  reason: string;
  /** Given where the user should look into it. */
  advice?: string;
  locations: Set<string>;
}

/** What distinguishes the table's own orphan files from unrelated files in its folder. */
export interface Ownership {
  /** Locations that metadata names as having been the table's. */
  named: Set<string>;
  /** Whether the table's writers put files in the folder that holds this one. */
  writesIn: (location: string) => boolean;
  /** When the table was made, by each source that tells. */
  createdAt: number[];
  /** Whether it may have been made from files that were in the folder already. */
  mayHaveAdopted: boolean;
}

/** What metadata says about a clean-up. The shared code decides from it which files to delete. */
export interface CleanupAnalysis {
  /** Every location that must outlive the clean-up. */
  needed: Set<string>;
  /** Where given, only these may go, at any age. Otherwise whatever is older than the cut-off. */
  released?: Set<string>;
  /** Given where files go by age. */
  ownership?: Ownership;
  spared?: KeptFiles[];
  items: PlanItem[];
  risks: Risk[];
  /** Every version that metadata still has, oldest first. */
  fates(
    toDelete: Set<string>,
    missingAmong: (locations: string[]) => Promise<Set<string>>,
  ): Promise<VersionAfterCleanup[]>;
  /** A commit that must land before any file is deleted. */
  commit?(): Promise<CommitOutcome>;
}

/** A format's part in maintenance. It throws on an unreadable file, and never skips one. */
export interface TableMaintenance {
  terms(base: Snapshot): MaintenanceTerms;
  /** `listed` are the files in the table's folder, as they were before `base` was read. */
  analyseCleanup(
    base: Snapshot,
    rule: CleanupRule,
    listed: string[],
    task: Task,
  ): Promise<CleanupAnalysis>;
  /** What a vacuum of this state would have to keep. */
  needed(base: Snapshot, cutoff: number, task: Task): Promise<Set<string>>;
  checkpoint?(base: Snapshot, task: Task): Promise<void>;
}

/** Whether engines ignore this name. Folders of these partition fields are never hidden. */
export function isHiddenName(name: string, partitionNames: string[]): boolean {
  return /^[._]/.test(name) && !partitionNames.some((field) => name.startsWith(`${field}=`));
}

import type { Adoption, Grade, Loss } from '../../../contract/doctor';
import type { Risk } from '../../../contract/plans';
import type { DeltaDefinition } from '../definition';
import type { Add, FileAction } from '../log/actions';
import type { LogState } from '../log/state';
import type { PartialCommit } from './partial-commit';
import type { LogSurvey } from './survey';

/** What is known before anything is inferred about a commit that must be rebuilt. */
export interface LostCommit {
  survey: LogSurvey;
  version: number;
  partial: PartialCommit;
  /** The table's state just before the commit. */
  before: LogState;
  live: Add[];
  /** The protocol and metadata after the commit, as far as they are known. */
  definition: DeltaDefinition;
}

/** What the commit is taken to have done. */
export interface Reconstruction {
  grade: Grade;
  summary: string;
  adds: Add[];
  removes: FileAction[];
  /** `cdc` actions. */
  changeData?: FileAction[];
  /** Set for a compaction, which streams pass over. */
  keepsRows?: boolean;
  /** Actions of other kinds. */
  others: object[];
  adopted: Adoption[];
  losses: Loss[];
  risks: Risk[];
}

export interface CommitHistory {
  name: string;
  title: string;
  evidence: string[];
  traces: string[];
  built: Reconstruction;
  /** The locations of the traces that no later commit may take. */
  dismissed: string[];
}

/** Rebuilds a file's `add` from its `remove`. Null if the `remove` records too little. */
export function addOf(remove: FileAction): Add | null {
  const { path, size, partitionValues, stats, tags, deletionVector } = remove;
  if (typeof size !== 'number' || !partitionValues) return null;
  const { baseRowId, defaultRowCommitVersion } = remove;
  const file = { path, size, partitionValues, stats, tags, deletionVector };
  return { ...file, baseRowId, defaultRowCommitVersion, modificationTime: 0 };
}

/** What later commits, up to `until`, reveal about a lost one. */
export function laterEvidence(
  { survey, version, live, partial }: LostCommit,
  until = survey.latest,
) {
  const { keyOf } = survey;
  const known = new Set([...live, ...partial.actions.adds].map(keyOf));
  /** Removed later, and never added: the lost commit added them. */
  const added: Add[] = [];
  /** The same after another lost commit, which may have added them instead. */
  const maybeAdded: Add[] = [];
  /** The keys that later commits remove or add. */
  const touched = new Set<string>();
  /** The keys that a later commit removes first, so they were live after the lost one. */
  const outlived = new Set<string>();
  let isPastGap = false;
  for (let each = version + 1; each <= until; each++) {
    const { adds, removes } = survey.surviving(each);
    for (const remove of removes) {
      if (!touched.has(keyOf(remove))) outlived.add(keyOf(remove));
      const add = known.has(keyOf(remove)) ? null : addOf(remove);
      if (add) (isPastGap ? maybeAdded : added).push({ ...add, dataChange: true });
    }
    for (const action of [...removes, ...adds]) {
      known.add(keyOf(action));
      touched.add(keyOf(action));
    }
    isPastGap ||= !survey.commits.has(each);
  }
  return { added, maybeAdded, touched, outlived };
}

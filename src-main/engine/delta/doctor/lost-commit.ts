import type { Adoption, Grade, Loss } from '../../../contract/doctor';
import type { Risk } from '../../../contract/plans';
import { isJsonObject, parseJson, type JsonObject } from '../../codecs/json';
import { rethrowPastLimit } from '../../util/limits';
import type { DeltaDefinition } from '../definition';
import { collectAction, noActions, type Actions, type Add, type FileAction } from '../log/actions';
import type { LogState } from '../log/state';
import type { LogSurvey } from './survey';

/** What is left of a damaged commit. */
export interface PartialCommit {
  actions: Actions;
  /** The valid actions that survive, other than `commitInfo`, `add` and `remove`. */
  others: JsonObject[];
}

export function partialCommitOf(bytes: Uint8Array | null): PartialCommit {
  const partial: PartialCommit = { actions: noActions(), others: [] };
  for (const line of new TextDecoder().decode(bytes ?? undefined).split('\n')) {
    try {
      const action = parseJson(line);
      if (!isJsonObject(action)) continue;
      for (const [kind, body = null] of Object.entries(action)) {
        if (body === null) continue;
        collectAction(partial.actions, kind, body);
        if (!['add', 'remove', 'commitInfo'].includes(kind)) partial.others.push({ [kind]: body });
      }
    } catch (error) {
      // A line that does not parse is skipped, unless it exceeds an input limit.
      rethrowPastLimit(error, 'damaged commit');
    }
  }
  return partial;
}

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
  /** Actions of other kinds. */
  others: object[];
  adopted: Adoption[];
  losses: Loss[];
  risks: Risk[];
}

/** Rebuilds a file's `add` from its `remove`. Null if the `remove` records too little. */
export function addOf(remove: FileAction): Add | null {
  const { path, size, partitionValues, stats, tags, deletionVector } = remove;
  if (typeof size !== 'number' || !partitionValues) return null;
  const { baseRowId, defaultRowCommitVersion } = remove;
  const file = { path, size, partitionValues, stats, tags, deletionVector };
  return { ...file, baseRowId, defaultRowCommitVersion, modificationTime: 0 };
}

/** What later commits reveal about a lost one, read up to `until` or the next gap. */
export function laterEvidence(
  { survey, version, live, partial }: LostCommit,
  until = survey.latest,
) {
  const { keyOf } = survey;
  const known = new Set([...live, ...partial.actions.adds].map(keyOf));
  /** Removed later, and never added: the lost commit added them. */
  const added: Add[] = [];
  /** The keys that later commits remove or add. */
  const touched = new Set<string>();
  /** The keys that a later commit removes first, so they were live after the lost one. */
  const outlived = new Set<string>();
  for (let each = version + 1; each <= until; each++) {
    const actions = survey.commits.get(each);
    if (!actions) break;
    for (const remove of actions.removes) {
      if (!touched.has(keyOf(remove))) outlived.add(keyOf(remove));
      const add = known.has(keyOf(remove)) ? null : addOf(remove);
      if (add) added.push({ ...add, dataChange: true });
    }
    for (const action of [...actions.removes, ...actions.adds]) {
      known.add(keyOf(action));
      touched.add(keyOf(action));
    }
  }
  return { added, touched, outlived };
}

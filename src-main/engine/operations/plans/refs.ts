import { unsafe } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import type { Undoes } from '../../../contract/plans';
import { requireAllowed, requireVersion } from '../requirements';
import type { PlanningContext, Proposal } from './derivation';
import { undoneCommits } from './undone';

export async function proposeNewRef(
  { table, base, task }: PlanningContext,
  intent: IntentOf<'create-ref'>,
): Promise<Proposal> {
  requireAllowed(base, 'edit-refs');
  const { kind, refKind, name, retention } = intent;
  const target = intent.at === undefined ? base : await table.snapshot(intent.at, task);
  const at = requireVersion(table, target);
  return {
    intent: { kind, refKind, name, at, ...(retention && { retention }) },
    title: `Create ${refKind} ${name}`,
    lead: `Creating the ${refKind} ${name} at ${table.traits.versionNoun} ${at} of ${table.name}`,
    staged: await table.stage(base, { kind, refKind, name, target, retention }, task),
  };
}

/** The commits that only this branch or tag leads to. */
async function leftBehind(planning: PlanningContext, name: string): Promise<Undoes | undefined> {
  const { refs } = planning.base;
  const ref = refs.find((one) => one.name === name);
  const others = refs.flatMap((one) => (one === ref ? [] : one.version));
  const left = ref && (await undoneCommits(planning, ref.version, others));
  // Past a gap in the history, an old tag cannot be told from an ancestor of the main branch.
  return left?.isComplete || ref?.kind === 'branch' ? left : undefined;
}

export async function proposeRefRemoval(
  planning: PlanningContext,
  intent: IntentOf<'remove-ref'>,
): Promise<Proposal> {
  const { table, base, task } = planning;
  requireAllowed(base, 'edit-refs');
  const { kind, refKind, name } = intent;
  const at = intent.at === undefined ? null : (await table.snapshot(intent.at, task)).version;
  const now = base.refs.find((ref) => ref.name === name)?.version ?? at;
  if (at !== null && now !== at) {
    const noun = table.traits.versionNoun;
    throw unsafe(
      `The ${refKind} ${name} is at ${noun} ${now ?? ''}, and not at ${at}.`,
      `To remove it with what others have committed to it, leave the ${noun} out, or remove it from the history.`,
    );
  }
  return {
    intent: { kind, refKind, name, ...(at !== null && { at }) },
    title: `Remove ${intent.refKind} ${intent.name}`,
    lead: `Removing the ${intent.refKind} ${intent.name} from ${table.name}`,
    staged: await table.stage(base, intent, task),
    undoes: await leftBehind(planning, intent.name),
  };
}

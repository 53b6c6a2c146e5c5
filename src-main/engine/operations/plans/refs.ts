import type { Intent } from '../../../contract/plans';
import { requireAllowed, requireVersion } from '../requirements';
import type { Ground, Proposal } from './proposal';

export async function proposeNewRef(
  { table, base, task }: Ground,
  intent: Intent & { kind: 'create-ref' },
): Promise<Proposal> {
  requireAllowed(base, 'edit-refs');
  const { kind, refKind, name } = intent;
  const target = intent.at === undefined ? base : await table.snapshot(intent.at, task);
  const at = requireVersion(table, target);
  return {
    intent: { kind, refKind, name, at },
    title: `Create ${refKind} ${name}`,
    lead: `Creating the ${refKind} ${name} at ${table.traits.versionNoun} ${at} of ${table.name}`,
    staged: await table.stage(base, { kind, refKind, name, target }, task),
  };
}

export async function proposeRefRemoval(
  { table, base, task }: Ground,
  intent: Intent & { kind: 'remove-ref' },
): Promise<Proposal> {
  requireAllowed(base, 'edit-refs');
  return {
    intent,
    title: `Remove ${intent.refKind} ${intent.name}`,
    lead: `Removing the ${intent.refKind} ${intent.name} from ${table.name}`,
    staged: await table.stage(base, intent, task),
  };
}

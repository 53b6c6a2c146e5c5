import { hasCode, LakewrightError } from '../../../contract/errors';
import type { Restorability } from '../../../contract/history';
import type { Intent } from '../../../contract/plans';
import { firstWhere } from '../../model/collections';
import type { Snapshot } from '../../model/table';
import { lineageAfter } from '../history';
import { requireAllowed, requireVersion } from '../requirements';
import type { Ground, Proposal } from './proposal';

async function stageRestore(
  { table, base, files, task }: Ground,
  target: Snapshot,
  withSchema: boolean,
) {
  requireAllowed(base, 'restore');
  const staged = await table.stage(base, { kind: 'restore', target, withSchema }, task);
  // Every file, not only those that return: the restored table must read.
  await files.require(
    table,
    target,
    `restore ${table.traits.versionNoun} ${requireVersion(table, target)}`,
  );
  return staged;
}

/** Adds the nearest later version that still has all its files, found by bisection. */
async function withAlternative(
  { table, base, files, task }: Ground,
  version: string,
  error: LakewrightError,
): Promise<LakewrightError> {
  const later = ((await lineageAfter(table, version, base.version, task)) ?? []).slice(0, -1);
  const isComplete = async (candidate: string) =>
    (await files.faults(table, await table.snapshot(candidate, task))).size === 0;
  const complete = later[await firstWhere(later, isComplete)];
  if (complete === undefined) return error;
  return LakewrightError.from({
    ...error.data,
    hint: `${error.data.hint ?? ''} Or restore ${table.traits.versionNoun} ${complete}, which has all its files.`,
  });
}

export async function proposeRestore(
  ground: Ground,
  intent: Intent & { kind: 'restore' },
): Promise<Proposal> {
  const { table, task } = ground;
  const target = await table.snapshot(intent.to, task);
  const version = requireVersion(table, target);
  const withSchema = table.traits.optionalSchemaRestore && intent.withSchema === true;
  const staged = await stageRestore(ground, target, withSchema).catch(async (error: unknown) => {
    throw hasCode(error, 'files-missing')
      ? await withAlternative(ground, version, error).catch(() => error)
      : error;
  });
  const noun = table.traits.versionNoun;
  return {
    intent: { kind: 'restore', to: version, ...(withSchema && { withSchema }) },
    title: `Restore ${noun} ${version}`,
    lead: `Restoring ${table.name} to ${noun} ${version}`,
    staged,
    result: target,
  };
}

/** By the very checks that a restore makes. */
export async function restorability(ground: Ground, version: string): Promise<Restorability> {
  if (version === ground.base.version) return { version, state: 'current' };
  try {
    await stageRestore(ground, await ground.table.snapshot(version, ground.task), false);
    return { version, state: 'restorable' };
  } catch (error) {
    if (!(error instanceof LakewrightError) || error.code === 'cancelled') throw error;
    return error.code === 'nothing-to-change'
      ? { version, state: 'restorable' }
      : { version, state: 'blocked', reason: error.data };
  }
}

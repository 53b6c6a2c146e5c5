import { LakewrightError, refuse } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { plural } from '../../../contract/text';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import type { Derivation } from '../plans/derivation';
import { baseOf, digestOf } from '../plans/plan-document';
import type { Tables } from '../tables';

export async function deriveCheckpoint(
  _: Tables,
  table: Table,
  intent: IntentOf<'checkpoint'>,
  task: Task,
): Promise<Derivation> {
  const { maintenance, traits, name } = table;
  const base = await table.snapshot(undefined, task);
  const { checkpoints } = maintenance.terms(base);
  if (!checkpoints) {
    throw new LakewrightError('unsupported', `${traits.title} has no checkpoints.`, {
      hint: `Each ${traits.versionNoun} already lists all of its files.`,
    });
  }
  refuse(checkpoints.refusal);
  const version = `${traits.versionNoun} ${base.version ?? ''}`;
  if (checkpoints.commitsSince === 0)
    throw new LakewrightError('nothing-to-change', `There is a checkpoint of ${version} already.`);
  return {
    ...baseOf(base),
    intent,
    title: 'Write a checkpoint',
    summary: `A checkpoint of ${name} at ${version} saves readers from replaying ${plural(checkpoints.commitsSince, 'commit')}. It makes no new version and deletes nothing.`,
    effect: { before: await base.totals(task) },
    risks: [],
    // A checkpoint of any later version will do, so a busy table never makes the plan stale.
    digest: digestOf(['checkpoint']),
    async apply(applying) {
      await maintenance.checkpoint?.(base, applying);
      return { outcome: 'committed', version: base.version, undo: null };
    },
  };
}

import { hasCode, invalidInput, LakewrightError, unsafe } from '../../../contract/errors';
import type { Restorability } from '../../../contract/history';
import type { IntentOf } from '../../../contract/intents';
import { note, warning, type Risk, type Undoes } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { StagedChange } from '../../model/commit';
import type { DataFile } from '../../model/data-file';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { firstWhere } from '../../util/collections';
import type { Task } from '../../util/task';
import { schemaChanges } from '../compare/schema-changes';
import { commitsAfter } from '../history';
import { requireAllowed, requireVersion } from '../requirements';
import { proposeStepBack } from '../undo/revert';
import { stepBetween } from '../undo/reverted-step';
import type { PlanningContext, Proposal } from './derivation';
import { FileCheck, MANY_FILES } from './file-check';
import { netRows } from './row-counts';
import { undoneCommits } from './undone';

const CHECKED_LATER = note(
  'files-checked-on-apply',
  'The files that come back are there. Those that stay are checked when the plan is applied, before anything is written.',
);

interface Restore {
  staged: StagedChange;
  /** The check of all the files, if it has been left for later. */
  checkRest?: () => Promise<void>;
}

/** Of very many files, checks only those that return, and leaves the rest for later. */
async function checkFiles(
  { table, files, task }: PlanningContext,
  target: Snapshot,
  returning: DataFile[],
): Promise<Pick<Restore, 'checkRest'>> {
  const action = `restore ${table.traits.versionNoun} ${requireVersion(table, target)}`;
  // Every file, not only those that return: the restored table must read.
  const checkAll = () => files.require(table, target, action);
  if ((await target.totals(task)).files <= MANY_FILES) {
    await checkAll();
    return {};
  }
  await files.require(table, returning, action);
  return { checkRest: checkAll };
}

async function stageRestore(
  planning: PlanningContext,
  target: Snapshot,
  options: { withSchema: boolean; markers?: string[] },
): Promise<Restore> {
  const { table, base, task } = planning;
  requireAllowed(base, 'restore');
  const staged = await table.stage(base, { kind: 'restore', target, ...options }, task);
  const { checkRest } = await checkFiles(planning, target, staged.files.added);
  const risks = checkRest ? [...staged.risks, CHECKED_LATER] : staged.risks;
  return { staged: { ...staged, risks }, checkRest };
}

/** Adds the nearest later version that still has all its files, found by bisection. */
async function withAlternative(
  { table, base, files, task }: PlanningContext,
  version: string,
  error: LakewrightError,
): Promise<LakewrightError> {
  const commits = (await commitsAfter(table, version, base.version, task)) ?? [];
  const later = commits.flatMap((commit) => commit.version ?? []).slice(0, -1);
  const isComplete = async (candidate: string) =>
    (await files.faults(table, await table.snapshot(candidate, task))).size === 0;
  const complete = later[await firstWhere(later, isComplete)];
  if (complete === undefined) return error;
  return LakewrightError.from({
    ...error.data,
    hint: `${error.data.hint ?? ''} Or restore ${table.traits.versionNoun} ${complete}, which has all its files.`,
  });
}

/** Reverts the changes from `target` to `made`, and keeps the commits that others made on top. */
async function keepingLater(
  planning: PlanningContext,
  target: Snapshot,
  made: Snapshot,
  withSchema: boolean,
  named: Pick<Proposal, 'intent' | 'title' | 'lead'>,
): Promise<Proposal | undefined> {
  const { table, base } = planning;
  const noun = table.traits.versionNoun;
  const refusal = (reason: string) =>
    unsafe(
      `Cannot go back to ${noun} ${target.version ?? ''} and keep what followed ${noun} ${made.version ?? ''}: ${reason}.`,
      `Restore ${noun} ${target.version ?? ''}${withSchema ? ' with its schema' : ''} from the history instead. That plan lists the later commits that it undoes too.`,
    );
  if (withSchema && schemaChanges(made.schema, base.schema).length > 0)
    throw refusal(`the schema is no longer that ${noun}'s`);
  if (made.version === base.version) return undefined;
  if (withSchema) throw refusal('later commits were written with the schema that would go');
  try {
    requireAllowed(base, 'revert');
    const lead = `${named.lead}, with the commits since ${noun} ${made.version ?? ''} kept,`;
    const step = await stepBetween(planning, target, made);
    return await proposeStepBack(planning, step, {}, { ...named, lead });
  } catch (error) {
    // A restore takes none of the options, such as a time zone, that these would ask for.
    if (!hasCode(error, 'unsafe-operation', 'unsupported', 'cells-conflict', 'invalid-input'))
      throw error;
    throw refusal(error.message.replace(/^Cannot [^:]*: |\.$/g, ''));
  }
}

/** Restoring another branch's head looks like publishing it, but drops what only main has. */
async function branchRisks(
  { table, base, task }: PlanningContext,
  version: string,
  { commits }: Undoes,
): Promise<Risk[]> {
  const branch = base.refs.find((ref) => ref.kind === 'branch' && ref.version === version);
  if (!branch || commits.length === 0 || (await commitsAfter(table, version, base.version, task)))
    return [];
  const message = `This replaces main with the branch ${branch.name}, and drops the rows and changes of ${plural(commits.length, 'commit')} that only main has. To keep them, publish the branch instead.`;
  return [warning('drops-newer-rows', message)];
}

export async function proposeRestore(
  planning: PlanningContext,
  intent: IntentOf<'restore'>,
): Promise<Proposal> {
  const { table, base, task } = planning;
  const noun = table.traits.versionNoun;
  const target = await table.snapshot(intent.to, task);
  const version = requireVersion(table, target);
  const withSchema = table.traits.optionalSchemaRestore && intent.withSchema === true;
  const markers = intent.resetMarker && [...new Set(intent.resetMarker)].sort();
  if (markers && intent.keepAfter !== undefined) {
    throw invalidInput(
      'A marker cannot go back while later commits are kept: their batches could be written twice.',
      'Restore without keeping them, or leave the marker.',
    );
  }
  const made =
    intent.keepAfter === undefined ? undefined : await table.snapshot(intent.keepAfter, task);
  const named = {
    intent: {
      kind: 'restore' as const,
      to: version,
      ...(withSchema && { withSchema }),
      ...(markers && { resetMarker: markers }),
      ...(made && { keepAfter: requireVersion(table, made) }),
    },
    title: `Restore ${noun} ${version}`,
    lead: `Restoring ${table.name} to ${noun} ${version}`,
  };
  const partial = made && (await keepingLater(planning, target, made, withSchema, named));
  if (partial) return partial;
  const refuse = async (error: unknown): Promise<never> => {
    throw hasCode(error, 'files-missing')
      ? await withAlternative(planning, version, error).catch(() => error)
      : error;
  };
  const { staged, checkRest } = await stageRestore(planning, target, { withSchema, markers }).catch(
    refuse,
  );
  const changesSchema = withSchema && schemaChanges(base.schema, staged.schema).length > 0;
  const undoes = await undoneCommits(planning, base.version, [version], changesSchema);
  const risks = [...(await branchRisks(planning, version, undoes)), ...staged.risks];
  return {
    ...named,
    undoes,
    netRows: await netRows(planning, staged),
    staged: { ...staged, risks },
    result: target,
    verify: checkRest && (() => checkRest().catch(refuse)),
  };
}

/** Whether a version can be restored, found by staging the restore with a plan's own checks. */
async function restorability(planning: PlanningContext, version: string): Promise<Restorability> {
  if (version === planning.base.version) return { version, state: 'current' };
  try {
    const target = await planning.table.snapshot(version, planning.task);
    const { checkRest } = await stageRestore(planning, target, { withSchema: false }).catch(
      (error: unknown) => {
        if (!hasCode(error, 'nothing-to-change')) throw error;
        // It has the current version's files, which may be missing too.
        return checkFiles(planning, target, []);
      },
    );
    return { version, state: checkRest ? 'partly-checked' : 'restorable' };
  } catch (error) {
    if (!(error instanceof LakewrightError) || error.code === 'cancelled') throw error;
    return { version, state: 'blocked', reason: error.data };
  }
}

export async function restorableVersions(
  context: EngineContext,
  table: Table,
  versions: string[],
  task: Task,
): Promise<Restorability[]> {
  const { damage } = await table.status(task);
  if (damage) return versions.map((version) => ({ version, state: 'blocked', reason: damage }));
  const files = new FileCheck(context.storage, task);
  const planning = { context, table, base: await table.snapshot(undefined, task), files, task };
  const verdicts: Restorability[] = [];
  for (const version of versions) verdicts.push(await restorability(planning, version));
  return verdicts;
}

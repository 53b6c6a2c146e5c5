import type { ConflictRule, SimulatedOperation } from '../../../contract/conflicts';
import { orElse } from '../../../contract/errors';
import { readWriteSet, targetsOf } from '../../model/read-write-set';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import { Simulator } from './simulation';

/** The rules that turn on which files the failed job read and replaced. */
export const FILE_RULES: ConflictRule[] = [
  'data-added',
  'both-removed',
  'read-removed',
  'rows-deleted',
];

/** For an old commit, whose parent or files may have been cleaned up. */
export const unlessGone = orElse(null, 'version-unavailable', 'not-found', 'broken-table');

/**
 * Whether the checker lets a commit stop the job by this rule. An undescribed job is taken to have
 * read and rewritten everything. A commit that can no longer be read is not ruled out.
 */
export async function couldStop(
  table: Table,
  version: string,
  rule: ConflictRule,
  job: SimulatedOperation | undefined,
  task: Task,
): Promise<boolean> {
  const { conflictChecker } = table;
  try {
    const { readWriteSet: theirs } = await conflictChecker.past(version, task);
    const { parent } = await table.snapshot(version, task);
    const base = await table.snapshot(parent ?? version, task);
    const files = targetsOf(theirs);
    const ours = job
      ? (await new Simulator(table, base, task).simulate(job, {})).readWriteSet
      : readWriteSet({
          category: 'merge',
          isolation: conflictChecker.settings(base, 'merge').isolation,
          reads: { kind: 'rows', predicate: null, files },
          removes: files,
        });
    const clashes = conflictChecker.check(ours, theirs, base);
    return (
      theirs.isUnknown || clashes.some((one) => rule === 'table-moved-on' || one.rule === rule)
    );
  } catch (error) {
    unlessGone(error);
    return true;
  }
}

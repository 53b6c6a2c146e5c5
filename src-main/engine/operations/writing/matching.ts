import { mustMatch, toSparkSql } from '../../expression';
import type { DataFile } from '../../model/data-file';
import { collectFiles } from '../../model/file-sets';
import type { PlanningContext } from '../plans/proposal';
import { Selection } from '../selection';

export interface Matching {
  /** The files that data skipping leaves, and that must be read. */
  files: DataFile[];
  /** Those in which every row matches. */
  whole: DataFile[];
  /** In Spark SQL; undefined for the whole table. */
  predicate: string | undefined;
  /** In DuckDB's, over a scan. */
  condition: string;
}

/** Column bounds may be inexact, so only partition values can prove that a whole file matches. */
export async function matching(
  { base, task, zone }: Pick<PlanningContext, 'base' | 'task' | 'zone'>,
  where: string | undefined,
): Promise<Matching> {
  const selection = new Selection(base, where, zone);
  const { predicate, condition } = selection;
  const found: Matching = {
    files: [],
    whole: [],
    predicate: predicate && toSparkSql(predicate),
    condition,
  };
  for (const file of await collectFiles(selection.files(task))) {
    const isWhole = !predicate || mustMatch(predicate, (column) => file.partitionRange(column));
    found[isWhole ? 'whole' : 'files'].push(file);
  }
  return found;
}

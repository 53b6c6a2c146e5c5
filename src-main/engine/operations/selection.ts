import {
  inZone,
  mayMatch,
  mustMatch,
  parsePredicate,
  testedColumns,
  toDuckDb,
  toSparkSql,
  type Expression,
} from '../expression';
import { fileInZone, type DataFile } from '../model/data-file';
import type { FileFilter } from '../model/file-index';
import { collectFiles } from '../model/file-sets';
import type { Snapshot } from '../model/snapshot';
import type { TimeZone } from '../model/time-zone';
import type { Task } from '../util/task';
import type { PlanningContext } from './plans/derivation';

/** A version's rows, narrowed by a predicate if there is one. A blank predicate is an error. */
export class Selection {
  readonly predicate: Expression | undefined;

  constructor(
    readonly snapshot: Snapshot,
    where: string | undefined,
    /** The time zone for the predicate, and for partition values that have none. */
    readonly zone?: TimeZone,
  ) {
    this.predicate =
      where === undefined ? undefined : inZone(parsePredicate(where, snapshot.schema), zone);
  }

  /** The predicate over a scan of the snapshot. */
  get condition(): string {
    return this.predicate ? `(${toDuckDb(this.predicate, this.snapshot.schema)})` : 'true';
  }

  get filter(): FileFilter {
    const { predicate, zone } = this;
    return {
      key: this.condition + (zone?.name ?? ''),
      columns: predicate ? testedColumns(predicate) : [],
      mayMatch: (ranges) => !predicate || mayMatch(predicate, ranges),
      keeps(file) {
        const seen = fileInZone(file, zone);
        return !predicate || mayMatch(predicate, (column) => seen.range(column));
      },
    };
  }

  /** The files that data skipping leaves. */
  async *files(task: Task): AsyncGenerator<DataFile[]> {
    for await (const batch of this.snapshot.files(task, this.predicate && this.filter))
      yield batch.map((file) => fileInZone(file, this.zone));
  }
}

interface Matching {
  /** The files that data skipping leaves, and that must be read. */
  files: DataFile[];
  /** The files in which every row matches. */
  whole: DataFile[];
  /** The predicate in Spark SQL; undefined for the whole table. */
  predicate: string | undefined;
  /** The predicate in DuckDB's SQL, over a scan. */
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

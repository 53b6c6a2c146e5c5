import {
  inZone,
  mayMatch,
  parsePredicate,
  testedColumns,
  toDuckDb,
  type Expression,
} from '../expression';
import { fileInZone, type DataFile } from '../model/data-file';
import type { FileFilter } from '../model/file-index';
import type { Snapshot } from '../model/table';
import type { TimeZone } from '../model/time-zone';
import type { Task } from '../util/task';

/** A version's rows, narrowed by a predicate if there is one. A blank predicate is an error. */
export class Selection {
  readonly predicate: Expression | undefined;

  constructor(
    readonly snapshot: Snapshot,
    where: string | undefined,
    /** For the predicate, and for partition values that state none. */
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

import { mayMatch, parsePredicate, toDuckDb, type Expression } from '../expression';
import type { Task } from '../model/context';
import type { DataFile } from '../model/data-file';
import type { Snapshot } from '../model/table';

/** A version's rows, narrowed by a predicate if there is one. */
export class Selection {
  readonly predicate: Expression | undefined;

  constructor(
    readonly snapshot: Snapshot,
    where: string | undefined,
  ) {
    this.predicate = where?.trim() ? parsePredicate(where, snapshot.schema) : undefined;
  }

  /** The predicate over a scan of the snapshot. */
  get condition(): string {
    return this.predicate ? `(${toDuckDb(this.predicate, this.snapshot.schema)})` : 'true';
  }

  keeps(file: DataFile): boolean {
    return !this.predicate || mayMatch(this.predicate, (column) => file.range(column));
  }

  /** The files that data skipping leaves. */
  async *files(task: Task): AsyncGenerator<DataFile[]> {
    const { predicate } = this;
    for await (const batch of this.snapshot.files(
      task,
      predicate && ((ranges) => mayMatch(predicate, ranges)),
    )) {
      yield batch.filter((file) => this.keeps(file));
    }
  }
}

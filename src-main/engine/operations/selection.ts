import {
  inZone,
  mayMatch,
  parsePredicate,
  testedColumns,
  toDuckDb,
  type Expression,
} from '../expression';
import type { Task } from '../model/context';
import { fileInZone, type DataFile } from '../model/data-file';
import type { Sifting } from '../model/file-index';
import type { Snapshot } from '../model/table';
import type { TimeZone } from '../model/time-zone';

const [FIRST_BATCH, LARGEST_BATCH] = [1024, 16_384];

async function* keptFiles(sifting: Sifting, task: Task): AsyncGenerator<DataFile[]> {
  for (let offset = 0; offset < sifting.kept.files;) {
    const limit = Math.min(FIRST_BATCH + offset, LARGEST_BATCH);
    yield (await sifting.page('kept', { offset, limit }, task)).map(({ file }) => file);
    offset += limit;
  }
}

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

  keeps(file: DataFile): boolean {
    const seen = fileInZone(file, this.zone);
    return !this.predicate || mayMatch(this.predicate, (column) => seen.range(column));
  }

  /** Undefined where the files have to be tested one by one. */
  async sift(task: Task): Promise<Sifting | undefined> {
    const { index } = this.snapshot;
    if (!index) return undefined;
    const columns = this.predicate ? testedColumns(this.predicate) : [];
    const test = {
      key: this.condition + (this.zone?.name ?? ''),
      columns,
      keeps: (file: DataFile) => this.keeps(file),
    };
    return index.sift(test, task);
  }

  /** The files that data skipping leaves. */
  async *files(task: Task): AsyncGenerator<DataFile[]> {
    for await (const batch of this.#kept(task))
      yield batch.map((file) => fileInZone(file, this.zone));
  }

  async *#kept(task: Task): AsyncGenerator<DataFile[]> {
    const { predicate } = this;
    const sifting = predicate && !this.snapshot.index?.isOnlyForPages && (await this.sift(task));
    if (sifting) {
      yield* keptFiles(sifting, task);
      return;
    }
    for await (const batch of this.snapshot.files(
      task,
      predicate && ((ranges) => mayMatch(predicate, ranges)),
    )) {
      yield batch.filter((file) => this.keeps(file));
    }
  }
}

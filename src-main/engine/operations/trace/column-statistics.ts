import type { DataFile } from '../../model/data-file';
import { idsOf, lastOf, pathByIds, pathByNames, namesOf } from '../../model/field-paths';
import { compareScalars } from '../../model/scalars';
import { typeName, type FieldPath, type Leaf, type Schema } from '../../model/schema';
import { isWidening } from '../../model/widening';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { maskedSteps } from './equality-steps';
import {
  constantStatistics,
  recordedStatistics,
  type Bound,
  type FileStatistics,
} from './file-statistics';
import { withDeletes } from './reading';
import type { Trace, TracedFile } from './trace';

/** One column of the table after one step. Null and undefined are unknown. */
export interface StepStatistics {
  exists: boolean;
  nulls: number | null;
  /** The nulls in its files, deleted rows included. */
  storedNulls: number | null;
  min?: Bound;
  max?: Bound;
}

/** A sum whose terms can be unknown, and can be taken out again. */
class Sum {
  #total = 0;
  #unknown = 0;

  get value(): number | null {
    return this.#unknown > 0 ? null : this.#total;
  }

  add(term: number | undefined, sign: 1 | -1): void {
    if (term === undefined) this.#unknown += sign;
    else this.#total += sign * term;
  }
}

/** The outermost of the live files' bounds. It is sought again only when its file is removed. */
class Extreme {
  readonly #bounds = new Set<Bound>();
  #unknown = 0;
  #outermost: Bound | undefined;
  #isStale = false;

  constructor(private readonly direction: 1 | -1) {}

  get value(): Bound | undefined {
    if (this.#unknown > 0) return undefined;
    if (this.#isStale) {
      [this.#outermost, this.#isStale] = [undefined, false];
      for (const bound of this.#bounds) this.#consider(bound);
    }
    return this.#outermost;
  }

  add(bound: Bound | undefined, sign: 1 | -1): void {
    if (!bound) {
      this.#unknown += sign;
    } else if (sign > 0) {
      this.#bounds.add(bound);
      this.#consider(bound);
    } else {
      this.#bounds.delete(bound);
      this.#isStale ||= bound === this.#outermost;
    }
  }

  #consider(bound: Bound): void {
    const known = this.#outermost;
    const order = known ? compareScalars(bound.value, known.value) * this.direction : 1;
    if (order > 0 || (order === 0 && bound.isExact)) this.#outermost = bound;
  }
}

const UNKNOWN: FileStatistics = { mayHaveValues: true };

/** Finds a leaf of the traced columns in each schema, and what each file records of it. */
class LeafReader {
  readonly #column: number;

  constructor(
    private readonly trace: Trace,
    private readonly leaf: Leaf,
  ) {
    this.#column = trace.columns.findIndex(({ field }) => field === leaf.path[0]);
  }

  pathIn(schema: Schema): FieldPath | undefined {
    const own = this.trace.columns[this.#column]?.fields.get(schema);
    const [top, ...inner] = this.leaf.path;
    if (!own) return undefined;
    // A column that took another's place shares only names with it.
    return own.identity === top?.identity
      ? pathByIds([own], idsOf(this.leaf.path))
      : pathByNames([own], [own.name, ...namesOf(inner)]);
  }

  read({ addedUnder, events }: TracedFile, file: DataFile): FileStatistics {
    const { type } = this.leaf;
    const own = this.pathIn(addedUnder);
    const ownType = own ? lastOf(own).type : type;
    const isSame = typeName(ownType) === typeName(type);
    if (!isSame && !isWidening(ownType, type)) return UNKNOWN;
    const path = own ? [...own.slice(0, -1), { ...lastOf(own), type }] : this.leaf.path;
    const field = lastOf(path);
    const constant = path.length === 1 ? file.constant(field) : undefined;
    if (constant !== undefined) return constantStatistics(file, constant);
    const found = recordedStatistics(file, path, type, this.trace.history.truncatedAt);
    // Bounds that were recorded as floats name other doubles.
    if (!isSame && ownType.kind === 'float') return { ...found, min: undefined, max: undefined };
    // A file of the first version may be older than its schema, and hold a column that it lacks.
    const predatesColumn = !own && (events[0]?.step ?? 0) >= this.trace.firstChange;
    const hasDefault = path.length > 1 && field.missingValue !== undefined;
    if (!predatesColumn || hasDefault || found.storedNulls !== undefined) return found;
    return constantStatistics(file, field.missingValue ?? null);
  }
}

/** Reads no data file. */
export async function columnStatistics(
  trace: Trace,
  leaf: Leaf,
  task: Task,
): Promise<StepStatistics[]> {
  const reader = new LeafReader(trace, leaf);
  const changes = trace.steps.map((): [FileStatistics, 1 | -1][] => []);
  for (const file of trace.files) {
    await pause(task);
    const count = (form: DataFile, from: number, until: number) => {
      if (from >= until) return;
      const found = reader.read(file, form);
      changes[from]?.push([found, 1]);
      changes[until]?.push([found, -1]);
    };
    for (const event of file.events) {
      const { step, after, until, equalities } = event;
      if (!after) continue;
      const masked = maskedSteps(event);
      count(after, step, masked?.from ?? until);
      if (!masked) continue;
      count(withDeletes(after, [...after.deletes, ...equalities]), masked.from, masked.until);
      count(after, masked.until, until);
    }
  }

  const [nulls, storedNulls, min, max] = [new Sum(), new Sum(), new Extreme(-1), new Extreme(1)];
  return trace.steps.map(({ schema }, step) => {
    for (const [found, sign] of changes[step] ?? []) {
      nulls.add(found.nulls, sign);
      storedNulls.add(found.storedNulls, sign);
      if (!found.mayHaveValues) continue;
      min.add(found.min, sign);
      max.add(found.max, sign);
    }
    if (!reader.pathIn(schema)) return { exists: false, nulls: null, storedNulls: null };
    return {
      exists: true,
      nulls: nulls.value,
      storedNulls: storedNulls.value,
      min: min.value,
      max: max.value,
    };
  });
}

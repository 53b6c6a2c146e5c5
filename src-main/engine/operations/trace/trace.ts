import { hasCode, invalidInput } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { Coverage } from '../../../contract/tracing';
import { fileInZone, fileKey, type DataFile } from '../../model/data-file';
import type { EqualityDeletes } from '../../model/deletes';
import type { FileHistory, FileStep, TimedEqualityFile } from '../../model/file-history';
import type { Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { parseInstant } from '../../model/temporal';
import { TimeZone } from '../../model/time-zone';
import type { Task } from '../../util/task';
import { sortChanges } from '../compare/versions';
import { fieldToRead, traceColumns, type TracedColumn } from './columns';

const GAPS_TO_NAME = 5;

export interface Span {
  since?: string;
  timeZone?: string;
}

/** A commit added a file, removed it, or changed its position deletes. */
export interface FileEvent {
  step: number;
  before?: DataFile;
  after?: DataFile;
  /** The step whose event takes `after` away again, or `Infinity`. */
  until: number;
  /** Those of `after`. They come and go without events. */
  equalities: EqualityDeletes<TimedEqualityFile>[];
  /** The event that gave `before`. */
  previous?: FileEvent;
}

/** One data file, whichever deletes each version gives it. */
export interface TracedFile {
  /** The file as it was first added. */
  first: DataFile;
  /** The schema under which it was first added. */
  addedUnder: Schema;
  /** The field to read for each traced column. Files that are read alike share the object. */
  reading: Schema;
  /** Oldest first. */
  events: FileEvent[];
}

/** Every form that the file has had. */
export function statesOf({ events }: TracedFile): DataFile[] {
  return events.flatMap(({ after }) => after ?? []);
}

/** The event that gave a file this form. A damaged table can list one file twice. */
function takeEvent(open: FileEvent[], form: DataFile): FileEvent | undefined {
  const isSame = ({ after }: FileEvent) => after && fileKey(after) === fileKey(form);
  return open.splice(open.length > 1 ? open.findLastIndex(isSame) : 0, 1)[0];
}

/** A table's history, arranged by file and by column, so that each file needs reading only once. */
export class Trace {
  readonly steps: FileStep[];
  readonly columns: TracedColumn[];
  /** In the order in which they were first added. */
  readonly files: TracedFile[];
  /** The first step whose changes are its own commit's. */
  readonly firstChange: number;
  readonly #readings = new Map<Schema, Schema>();

  private constructor(
    private readonly traits: Table['traits'],
    readonly head: Snapshot,
    readonly history: FileHistory,
    readonly zone: TimeZone | undefined,
    /** The first step that the user asked about. An earlier one is only there to compare with. */
    readonly firstAsked: number,
  ) {
    this.steps = history.steps;
    this.columns = traceColumns(head.schema, this.steps, traits.optionalSchemaRestore);
    this.firstChange = history.start === 'creation' ? 0 : 1;
    this.files = this.#traceFiles();
  }

  static async open(table: Table, head: Snapshot, span: Span, task: Task): Promise<Trace> {
    const { versionNoun: noun } = table.traits;
    const zone = TimeZone.parse(span.timeZone);
    const whole = async () =>
      new Trace(table.traits, head, await table.fileHistory(head, undefined, task), zone, 0);
    if (span.since === undefined) return whole();
    const instant = /^-?\d+$/.test(span.since) ? undefined : parseInstant(span.since);
    let since: Snapshot;
    try {
      since = await table.snapshot(span.since, task);
    } catch (error) {
      if (instant === undefined || !hasCode(error, 'version-unavailable')) throw error;
      // A time before the oldest version asks for all of them.
      const trace = await whole();
      if (Date.parse(trace.steps[0]?.commit.timestamp ?? '') < instant) throw error;
      return trace;
    }
    // A time stands for the version that was current then, whose own commit is earlier.
    const isEarlier = instant !== undefined && ((await since.timestamp()) ?? instant) < instant;
    const oldest = (isEarlier ? since.version : since.parent) ?? undefined;
    const history = await table.fileHistory(head, oldest, task);
    const asked = history.steps.findIndex(({ commit }) => commit.version === since.version);
    if (asked < 0 && since.version !== null && history.start !== 'damaged') {
      throw invalidInput(
        `The history that leads to ${noun} ${String(head.version)} does not include ${noun} ${since.version}.`,
        `Choose an earlier ${noun} that it was built on.`,
      );
    }
    return new Trace(table.traits, head, history, zone, Math.max(0, asked));
  }

  /** The schema that a user's filter refers to. */
  get schema(): Schema {
    return this.#readingFor(this.head.schema);
  }

  step(index: number): FileStep {
    const step = this.steps[index];
    if (!step) throw new RangeError(`The history has no step ${index}.`);
    return step;
  }

  /** `lost` are the steps that could not be read. */
  describe(lost: Iterable<number> = []): { latest: string | null; coverage: Coverage } {
    const noun = this.traits.versionNoun;
    const { start, rolledBack } = this.history;
    const first = this.steps[0]?.commit.version ?? null;
    const gaps = this.#gaps(new Set(lost));
    const named = gaps
      .slice(-GAPS_TO_NAME)
      .map(({ from, to }) => (from === to ? from : `${from} to ${to}`));
    const unread = gaps.reduce((total, { versions }) => total + versions, 0);
    const notes = [
      start === 'cleaned-up' &&
        `The retained history starts at ${noun} ${String(first)}. What came before has been cleaned up.`,
      start === 'damaged' &&
        `The history can be followed only from ${noun} ${String(first)}. What came before is damaged or unreadable.`,
      gaps.length > 0 &&
        `${plural(unread, noun)} could not be read, because files are gone, as after a vacuum: ${gaps.length > GAPS_TO_NAME ? '…, ' : ''}${named.join(', ')}.`,
      rolledBack > 0 && `Left out: ${plural(rolledBack, noun)} that a rollback undid.`,
    ].filter((note) => note !== false);
    return { latest: this.head.version, coverage: { first, start, gaps, notes } };
  }

  #gaps(lost: Set<number>): Coverage['gaps'] {
    const gaps: Coverage['gaps'] = [];
    for (const step of [...lost].sort((a, b) => a - b)) {
      const { version } = this.step(step).commit;
      const run = lost.has(step - 1) ? gaps.at(-1) : undefined;
      if (run) Object.assign(run, { to: version, versions: run.versions + 1 });
      else gaps.push({ from: version, to: version, versions: 1 });
    }
    return gaps;
  }

  #readingFor(schema: Schema): Schema {
    let reading = this.#readings.get(schema);
    if (!reading) {
      const fields = this.columns.map((column) => fieldToRead(column, schema));
      const isAlike = (other: Schema) => other.every((field, index) => field === fields[index]);
      reading = [...this.#readings.values()].find(isAlike) ?? fields;
      this.#readings.set(schema, reading);
    }
    return reading;
  }

  #traceFiles(): TracedFile[] {
    const files = new Map<string, TracedFile>();
    const open = new Map<TracedFile, FileEvent[]>();
    const inZone = (file: DataFile | undefined) => file && fileInZone(file, this.zone);
    for (const [step, { schema, files: changes }] of this.steps.entries()) {
      const { added, removed, changed } = sortChanges(changes);
      const events: Pick<FileEvent, 'before' | 'after'>[] = [
        ...removed.map((before) => ({ before })),
        ...changed,
        ...added.map((after) => ({ after })),
      ];
      for (const event of events) {
        const [before, after] = [inZone(event.before), inZone(event.after)];
        const first = (before ?? after) as DataFile;
        const file = files.get(first.location) ?? {
          first,
          addedUnder: schema,
          reading: this.#readingFor(schema),
          events: [],
        };
        const forms = open.get(file) ?? [];
        const previous = before && takeEvent(forms, before);
        if (previous) previous.until = step;
        const equalities = (event.after && this.history.equalityDeletes?.(event.after)) ?? [];
        const traced = { step, before, after, until: Infinity, equalities, previous };
        file.events.push(traced);
        open.set(file, after ? [...forms, traced] : forms);
        files.set(first.location, file);
      }
    }
    return [...files.values()];
  }
}

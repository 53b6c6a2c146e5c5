import { hasCode, LakewrightError } from '../../../contract/errors';
import type { Schema } from '../../model/schema';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { RowFilter } from '../compare/row-filter';
import { statesOf, type Trace, type TracedFile } from './trace';

/** A user's predicate, applied to each file with the types that its columns had then. */
export class TraceFilter {
  readonly latest: RowFilter;
  readonly #filters = new Map<Schema, RowFilter>();

  constructor(
    private readonly trace: Trace,
    private readonly where: string,
  ) {
    this.latest = new RowFilter(where, trace.schema, trace.zone);
    this.#filters.set(trace.schema, this.latest);
  }

  of(file: TracedFile): RowFilter {
    const filter = this.#filters.get(file.reading) ?? this.#parse(file);
    this.#filters.set(file.reading, filter);
    return filter;
  }

  /** Those that statistics leave. These can differ with a file's deletes, so each form is asked. */
  async candidates(files: TracedFile[], task: Task): Promise<TracedFile[]> {
    const kept: TracedFile[] = [];
    for (const file of files) {
      await pause(task);
      if (statesOf(file).some((state) => this.of(file).keeps(state))) kept.push(file);
    }
    return kept;
  }

  #parse({ reading, events }: TracedFile): RowFilter {
    try {
      return new RowFilter(this.where, reading, this.trace.zone);
    } catch (error) {
      if (!hasCode(error, 'invalid-expression')) throw error;
      const { version } = this.trace.step(events[0]?.step ?? 0).commit;
      throw new LakewrightError(
        'invalid-expression',
        `The filter does not fit the types that the columns had at ${version}. ${error.message}`,
        { hint: 'Start from a version after the type changed, or cast the column.' },
      );
    }
  }
}

import { neededFiles, type DataFile, type NeededFile } from '../model/data-file';
import {
  FileIndex,
  type FileFilter,
  type FileGroup,
  type FilteredPage,
  type FilterSide,
  type SidePage,
} from '../model/file-index';
import { Cache } from '../util/cache';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import type { DeltaDefinition } from './definition';
import type { Add } from './log/actions';
import type { CheckpointAdds, PlacedAdd } from './log/checkpoint-adds';
import { groupAdds, type AddGroup, type GroupBy } from './log/checkpoint-groups';
import { bareAdds } from './log/checkpoint-paths';
import { resolvePath } from './log/paths';
import type { LogState } from './log/state';
import { addSums, noSums, tally, toTotals } from './log/sums';

/** Files from later commits are numbered from here, so that they sort after the checkpoint's. */
const FIRST_TAIL_PLACE = 2 ** 52;

const [FIRST_BATCH, LARGEST_BATCH] = [1024, 16_384];

/** What the index needs of a snapshot. */
interface Indexed {
  readonly log: { root: string };
  readonly state: LogState;
  readonly definition: DeltaDefinition;
  fileOf(add: Add): DataFile;
  filesNamed(names: Set<string> | undefined, task: Task): AsyncIterable<DataFile[]>;
}

/** A filter's verdict on every file. */
interface Verdicts extends Omit<FilteredPage, 'files'> {
  files(page: SidePage, task: Task): Promise<FilteredPage['files']>;
}

/** Caches filter results, since paging repeats the same filter. */
const remembered = new WeakMap<LogState, Cache<Verdicts | undefined>>();

function groupOfOne({ place, add }: PlacedAdd): AddGroup {
  const sums = noSums();
  tally(sums, add, 1);
  return { sample: add, sums, place, places: [place] };
}

function sortedPlaces(runs: Float64Array[]): Float64Array {
  const places = new Float64Array(runs.reduce((total, { length }) => total + length, 0));
  let filled = 0;
  for (const run of runs) {
    places.set(run, filled);
    filled += run.length;
  }
  return places.sort();
}

/**
 * Answers queries on a large checkpoint without creating an object for each file. DuckDB groups
 * similar files, and one sample is tested for each group. Files that later commits may have touched
 * are "loose", and are tested one by one.
 */
export class DeltaFileIndex extends FileIndex {
  constructor(
    private readonly snapshot: Indexed,
    private readonly stored: CheckpointAdds,
  ) {
    super((task) => snapshot.filesNamed(undefined, task));
  }

  /** Undefined for a filter that files cannot be grouped for. */
  verdicts(filter: FileFilter, task: Task): Promise<Verdicts | undefined> {
    const { state } = this.snapshot;
    const cache = remembered.get(state) ?? new Cache<Verdicts | undefined>(2);
    remembered.set(state, cache);
    return cache.get(filter.key, () => this.#evaluate(filter, task));
  }

  override async *matching(filter: FileFilter, task: Task): AsyncGenerator<DataFile[]> {
    const verdicts = await this.verdicts(filter, task);
    if (!verdicts) {
      yield* super.matching(filter, task);
      return;
    }
    for (let offset = 0; offset < verdicts.kept.files;) {
      const limit = Math.min(FIRST_BATCH + offset, LARGEST_BATCH);
      yield (await verdicts.files({ side: 'kept', offset, limit }, task)).map(({ file }) => file);
      offset += limit;
    }
  }

  override async page(filter: FileFilter, page: SidePage, task: Task): Promise<FilteredPage> {
    const verdicts = await this.verdicts(filter, task);
    if (!verdicts) return super.page(filter, page, task);
    return { ...verdicts, files: await verdicts.files(page, task) };
  }

  override async *groups(sizeSteps: number[], task: Task): AsyncGenerator<FileGroup[]> {
    const found = await this.#group({ partition: true, sizeSteps }, task);
    if (!found) {
      yield* super.groups(sizeSteps, task);
      return;
    }
    yield found.groups
      .sort((left, right) => left.place - right.place)
      .map(({ sample, sums }) => ({
        sample: this.snapshot.fileOf(sample),
        totals: toTotals(sums),
      }));
  }

  override async *needed(task: Task): AsyncGenerator<NeededFile[]> {
    const { root } = this.snapshot.log;
    const neededBy = (adds: Add[]) => {
      const needed: NeededFile[] = [];
      for (const add of adds) {
        if (add.deletionVector) needed.push(...neededFiles(this.snapshot.fileOf(add)));
        else needed.push({ location: resolvePath(root, add.path), size: { exactly: add.size } });
      }
      return needed;
    };
    for await (const adds of bareAdds(this.stored, this.snapshot.state.tailNames(), task))
      yield neededBy(adds);
    yield neededBy((await this.#loose(task)).map(({ add }) => add));
  }

  override named(name: string, task: Task): AsyncIterable<DataFile[]> {
    return this.snapshot.filesNamed(new Set([name]), task);
  }

  async #loose(task: Task): Promise<PlacedAdd[]> {
    const { state } = this.snapshot;
    return [
      ...(await state.namesakes(task)).filter(({ isLive }) => isLive),
      ...state.tailAdds().map((add, index) => ({ add, place: FIRST_TAIL_PLACE + index })),
    ];
  }

  async #group(
    grouping: GroupBy,
    task: Task,
  ): Promise<{ groups: AddGroup[]; loose: PlacedAdd[] } | undefined> {
    const [groups, loose] = await Promise.all([
      groupAdds(this.stored, grouping, this.snapshot.state.tailNames(), task),
      this.#loose(task),
    ]);
    return groups && { groups: groups.concat(loose.map(groupOfOne)), loose };
  }

  async #evaluate(filter: FileFilter, task: Task): Promise<Verdicts | undefined> {
    const { partitionFields } = this.snapshot.definition;
    const columns = filter.columns.filter(
      ({ path: [field] }) => !partitionFields.some(({ identity }) => identity === field?.identity),
    );
    const found = await this.#group(
      { partition: columns.length < filter.columns.length, columns },
      task,
    );
    if (!found) return undefined;
    const newSide = () => ({ sums: noSums(), runs: [] as Float64Array[] });
    const [kept, skipped] = [newSide(), newSide()];
    for (const { sample, sums, places } of found.groups) {
      await pause(task);
      const side = filter.keeps(this.snapshot.fileOf(sample)) ? kept : skipped;
      addSums(side.sums, sums);
      side.runs.push(new Float64Array(places));
    }
    return {
      kept: toTotals(kept.sums),
      skipped: toTotals(skipped.sums),
      files: this.#pager(kept.runs, skipped.runs, found.loose, filter),
    };
  }

  #pager(
    kept: Float64Array[],
    skipped: Float64Array[],
    loose: PlacedAdd[],
    filter: FileFilter,
  ): Verdicts['files'] {
    const runs = { kept, skipped, all: [...kept, ...skipped] };
    const sorted: Partial<Record<FilterSide, Float64Array>> = {};
    const known = new Map(loose.map(({ place, add }) => [place, add]));
    return async ({ side, offset, limit }, task) => {
      const places = (sorted[side] ??= sortedPlaces(runs[side])).subarray(offset, offset + limit);
      const fetched = await this.stored.at(
        places.filter((place) => !known.has(place)),
        task,
      );
      const adds = new Map(fetched.map(({ place, add }) => [place, add]));
      return Array.from(places, (place) => {
        const file = this.snapshot.fileOf((known.get(place) ?? adds.get(place)) as Add);
        return { file, isKept: side === 'all' ? filter.keeps(file) : side === 'kept' };
      });
    };
  }
}

import { Cache } from '../model/cache';
import type { Task } from '../model/context';
import type { DataFile, NeededFile } from '../model/data-file';
import type { FileGroup, FileIndex, FileTest, Side, Sifting } from '../model/file-index';
import { pause } from '../model/pause';
import type { Page } from '../model/table';
import { neededFiles } from '../scan/presence';
import type { Add } from './log/actions';
import type { CheckpointAdds, PlacedAdd } from './log/checkpoint-adds';
import { groupAdds, type AddGroup, type Likeness } from './log/checkpoint-groups';
import { bareAdds } from './log/checkpoint-paths';
import { resolvePath } from './log/paths';
import type { LogState } from './log/state';
import { addSums, noSums, tally, toTotals } from './log/sums';
import type { DeltaSnapshot } from './snapshot';

/** The files of later commits come after any checkpoint's. */
const FIRST_TAIL_PLACE = 2 ** 52;

/** Paging asks for the same one again and again. */
const siftings = new WeakMap<LogState, Cache<Sifting | undefined>>();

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
 * DuckDB puts the files of a large checkpoint into groups, and one file is looked at for each. The
 * files that later commits may have touched are loose: those are looked at one by one.
 */
export class DeltaFileIndex implements FileIndex {
  constructor(
    private readonly snapshot: DeltaSnapshot,
    private readonly stored: CheckpointAdds,
  ) {}

  sift(test: FileTest, task: Task): Promise<Sifting | undefined> {
    const { state } = this.snapshot;
    const cache = siftings.get(state) ?? new Cache<Sifting | undefined>(2);
    siftings.set(state, cache);
    return cache.get(test.key, () => this.#sift(test, task));
  }

  async groups(sizeSteps: number[], task: Task): Promise<FileGroup[] | undefined> {
    const found = await this.#group({ partition: true, sizeSteps }, task);
    return found?.groups
      .sort((left, right) => left.place - right.place)
      .map(({ sample, sums }) => ({
        sample: this.snapshot.fileOf(sample),
        totals: toTotals(sums),
      }));
  }

  async *needed(task: Task): AsyncGenerator<NeededFile[]> {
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

  named(name: string, task: Task): AsyncIterable<DataFile[]> {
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
    likeness: Likeness,
    task: Task,
  ): Promise<{ groups: AddGroup[]; loose: PlacedAdd[] } | undefined> {
    const [groups, loose] = await Promise.all([
      groupAdds(this.stored, likeness, this.snapshot.state.tailNames(), task),
      this.#loose(task),
    ]);
    return groups && { groups: groups.concat(loose.map(groupOfOne)), loose };
  }

  async #sift(test: FileTest, task: Task): Promise<Sifting | undefined> {
    const { partitionFields } = this.snapshot.definition;
    const columns = test.columns.filter(
      ({ path: [field] }) => !partitionFields.some(({ identity }) => identity === field?.identity),
    );
    const found = await this.#group(
      { partition: columns.length < test.columns.length, columns },
      task,
    );
    if (!found) return undefined;
    const newSide = () => ({ sums: noSums(), runs: [] as Float64Array[] });
    const [kept, skipped] = [newSide(), newSide()];
    for (const { sample, sums, places } of found.groups) {
      await pause(task);
      const side = test.keeps(this.snapshot.fileOf(sample)) ? kept : skipped;
      addSums(side.sums, sums);
      side.runs.push(new Float64Array(places));
    }
    return {
      kept: toTotals(kept.sums),
      skipped: toTotals(skipped.sums),
      page: this.#pager(kept.runs, skipped.runs, found.loose, test),
    };
  }

  #pager(
    kept: Float64Array[],
    skipped: Float64Array[],
    loose: PlacedAdd[],
    test: FileTest,
  ): Sifting['page'] {
    const runs = { kept, skipped, all: [...kept, ...skipped] };
    const sorted: Partial<Record<Side, Float64Array>> = {};
    const known = new Map(loose.map(({ place, add }) => [place, add]));
    return async (side: Side, { offset, limit }: Page, task: Task) => {
      const places = (sorted[side] ??= sortedPlaces(runs[side])).subarray(offset, offset + limit);
      const fetched = await this.stored.at(
        places.filter((place) => !known.has(place)),
        task,
      );
      const adds = new Map(fetched.map(({ place, add }) => [place, add]));
      return Array.from(places, (place) => {
        const file = this.snapshot.fileOf((known.get(place) ?? adds.get(place)) as Add);
        return { file, isKept: side === 'all' ? test.keeps(file) : side === 'kept' };
      });
    };
  }
}

import { parseJson } from '../codecs/json';
import { neededFiles, type DataFile, type NeededFile } from '../model/data-file';
import {
  FileIndex,
  type FileFilter,
  type FileGroup,
  type FilteredPage,
  type SidePage,
} from '../model/file-index';
import { Cache } from '../util/cache';
import { sortedTogether } from '../util/collections';
import { orUndefined } from '../util/or-undefined';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import type { DeltaDefinition } from './definition';
import { toAdd, type Add } from './log/actions';
import type { CheckpointAdds, PlacedAdd } from './log/checkpoint-adds';
import { groupAdds, type AddGroup } from './log/checkpoint-groups';
import { bareAdds } from './log/checkpoint-paths';
import { pageWithout } from './log/places';
import { resolvePath } from './log/paths';
import type { LogState } from './log/state';
import { addSums, noSums, tally, toTotals, type FileSums } from './log/sums';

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

/** The files that later commits may have touched. */
interface Touched {
  /** Those that are live, in order of place. They are tested one by one. */
  loose: PlacedAdd[];
  /** The places of those in the checkpoint, live or not. */
  places: number[];
}

/** The files that a filter keeps. */
interface Kept {
  sums: FileSums;
  /** Ascending. Undefined if it keeps every file. */
  places?: Float64Array;
}

/** Caches filter results, since paging repeats the same filter. */
const remembered = new WeakMap<LogState, Cache<Verdicts | undefined>>();

function groupOfOne({ place, add }: PlacedAdd): AddGroup {
  const sums = noSums();
  tally(sums, add, 1);
  return { sample: add, sums, place, places: [place] };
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
    const { loose, places } = await this.#touched(task);
    const grouping = { partition: true, sizeSteps };
    const groups = await groupAdds(this.stored, grouping, { except: places }, task);
    if (!groups) {
      yield* super.groups(sizeSteps, task);
      return;
    }
    yield groups
      .concat(loose.map(groupOfOne))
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
    yield neededBy((await this.#touched(task)).loose.map(({ add }) => add));
  }

  override named(name: string, task: Task): AsyncIterable<DataFile[]> {
    return this.snapshot.filesNamed(new Set([name]), task);
  }

  async #touched(task: Task): Promise<Touched> {
    const { state } = this.snapshot;
    const namesakes = await state.namesakes(task);
    return {
      loose: [
        ...namesakes.filter(({ isLive }) => isLive),
        ...state.tailAdds().map((add, index) => ({ add, place: FIRST_TAIL_PLACE + index })),
      ],
      places: namesakes.map(({ place }) => place),
    };
  }

  /** The partitions that the filter cannot rule out. Undefined if it rules out none. */
  async #candidates(filter: FileFilter, task: Task): Promise<string[] | undefined> {
    const all = (await this.stored.partitions(task)) ?? [];
    const candidates: string[] = [];
    for (const partition of all) {
      await pause(task);
      const sample = { path: '-', size: 0, partitionValues: parseJson(partition) };
      const isKept = orUndefined(() => filter.keeps(this.snapshot.fileOf(toAdd(sample))));
      // An invalid value is reported later, with its file's name, if that file is still live.
      if (isKept ?? true) candidates.push(partition);
    }
    return candidates.length < all.length ? candidates : undefined;
  }

  /** Statistics are parsed only in the partitions that the filter leaves. */
  async #kept(
    filter: FileFilter,
    touching: Promise<Touched>,
    task: Task,
  ): Promise<Kept | undefined> {
    const { state, definition } = this.snapshot;
    if (filter.columns.length === 0 && filter.mayMatch(() => ({})))
      return { sums: await state.sums(task) };
    const columns = filter.columns.filter(
      ({ path: [field] }) =>
        !definition.partitionFields.some(({ identity }) => identity === field?.identity),
    );
    const partition = columns.length < filter.columns.length;
    const [{ loose, places: except }, partitions] = await Promise.all([
      touching,
      partition ? this.#candidates(filter, task) : undefined,
    ]);
    const groups = await groupAdds(
      this.stored,
      { partition, columns },
      { except, partitions },
      task,
    );
    if (!groups) return undefined;
    const [sums, runs] = [noSums(), [] as AddGroup['places'][]];
    for (const group of groups.concat(loose.map(groupOfOne))) {
      await pause(task);
      if (!filter.keeps(this.snapshot.fileOf(group.sample))) continue;
      addSums(sums, group.sums);
      runs.push(group.places);
    }
    return { sums, places: sortedTogether(runs) };
  }

  async #evaluate(filter: FileFilter, task: Task): Promise<Verdicts | undefined> {
    const touching = this.#touched(task);
    const [kept, touched, { hasInvalid }, skipped] = await Promise.all([
      this.#kept(filter, touching, task),
      touching,
      this.stored.sums(task),
      this.snapshot.state.sums(task),
    ]);
    if (!kept || hasInvalid) return undefined;
    addSums(skipped, kept.sums, -1);
    const known = new Map(touched.loose.map(({ place, add }) => [place, add]));
    return {
      kept: toTotals(kept.sums),
      skipped: toTotals(skipped),
      files: async (page, task) => {
        const places = await this.#placesOn(page, kept, touched, task);
        const fetched = await this.stored.at(
          places.filter((place) => !known.has(place)),
          task,
        );
        const adds = new Map(fetched.map(({ place, add }) => [place, add]));
        return places.map((place) => {
          const file = this.snapshot.fileOf((known.get(place) ?? adds.get(place)) as Add);
          return { file, isKept: page.side === 'all' ? filter.keeps(file) : page.side === 'kept' };
        });
      },
    };
  }

  async #placesOn(page: SidePage, kept: Kept, touched: Touched, task: Task): Promise<number[]> {
    const { side, offset, limit } = page;
    if (side === 'kept' && kept.places) return [...kept.places.subarray(offset, offset + limit)];
    if (side === 'skipped' && !kept.places) return [];
    const live = new Set(touched.loose.map(({ place }) => place));
    const omitted = sortedTogether([
      touched.places.filter((place) => !live.has(place)),
      (side === 'skipped' && kept.places) || [],
    ]);
    const stored = await this.stored.places(offset + limit + omitted.length, task);
    const tail = [...live].filter((place) => place >= FIRST_TAIL_PLACE);
    return pageWithout([stored, tail], omitted, page);
  }
}

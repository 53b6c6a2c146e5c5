import type { Totals } from '../../../contract/tables';
import type { RangeLookup } from '../../model/data-file';
import {
  FileIndex,
  type FileFilter,
  type FilteredPage,
  type FilterSide,
  type SidePage,
} from '../../model/file-index';
import { addFile, emptyTotals } from '../../model/file-sets';
import { Cache } from '../../util/cache';
import type { Task } from '../../util/task';
import type { ManifestFile } from '../manifests/layout';
import type { TableState } from '../state';
import type { IcebergDataFile } from './data-file';
import { summaryRange } from './ranges';

const FILTERS_REMEMBERED = 4;

/** What the index needs of a snapshot. */
interface Indexed {
  readonly state: TableState;
  readonly token: string;
  readonly manifests: ManifestFile[];
  readonly dataManifests: ManifestFile[];
}

type FilesIn = (manifests: ManifestFile[], task: Task) => AsyncIterable<IcebergDataFile[]>;

/** A filter's verdict on each live file of one manifest, and how many that leaves on each side. */
type Part = Record<FilterSide, number> & { manifest: ManifestFile; verdicts: boolean[] };

interface Verdicts {
  kept: Totals;
  skipped: Totals;
  parts: Part[];
}

/** Filter results by manifest list, so that they are dropped when the list is read again. */
const remembered = new WeakMap<ManifestFile[], Cache<Verdicts>>();

/** Skips manifests by their partition summaries. A page reads only the manifests that it shows. */
export class IcebergFileIndex extends FileIndex {
  constructor(
    private readonly snapshot: Indexed,
    private readonly filesIn: FilesIn,
  ) {
    super((task) => filesIn(snapshot.dataManifests, task));
  }

  override async *matching(filter: FileFilter, task: Task): AsyncGenerator<IcebergDataFile[]> {
    const { state, dataManifests } = this.snapshot;
    const kept = dataManifests.filter((manifest) => {
      const spec = state.specOf(manifest);
      const ranges: RangeLookup = (column) => {
        const field = column.at(-1);
        return field ? summaryRange(spec, manifest.partitions, field) : {};
      };
      return filter.mayMatch(ranges);
    });
    for await (const batch of this.filesIn(kept, task))
      yield batch.filter((file) => filter.keeps(file));
  }

  override async page(filter: FileFilter, page: SidePage, task: Task): Promise<FilteredPage> {
    const { manifests, token } = this.snapshot;
    const known = remembered.get(manifests) ?? new Cache<Verdicts>(FILTERS_REMEMBERED);
    remembered.set(manifests, known);
    const { kept, skipped, parts } = await known.get(`${token}\0${filter.key}`, () =>
      this.#evaluate(filter, task),
    );
    const files = await this.#files(parts, page, task);
    return { kept: { ...kept }, skipped: { ...skipped }, files };
  }

  async #evaluate(filter: FileFilter, task: Task): Promise<Verdicts> {
    const found: Verdicts = { kept: emptyTotals(), skipped: emptyTotals(), parts: [] };
    let part: Part | undefined;
    for await (const batch of this.filesIn(this.snapshot.dataManifests, task)) {
      for (const file of batch) {
        const { manifest } = file.source;
        if (part?.manifest !== manifest)
          found.parts.push((part = { manifest, verdicts: [], all: 0, kept: 0, skipped: 0 }));
        const side = filter.keeps(file) ? 'kept' : 'skipped';
        addFile(found[side], file);
        part[side] += 1;
        part.all = part.verdicts.push(side === 'kept');
      }
    }
    return found;
  }

  async #files(parts: Part[], { side, offset, limit }: SidePage, task: Task) {
    const wanted: Part[] = [];
    let [seen, toSkip] = [0, offset];
    for (const part of parts) {
      if (seen >= offset + limit) break;
      seen += part[side];
      if (seen <= offset) toSkip = offset - seen;
      else if (part[side] > 0) wanted.push(part);
    }
    const verdicts = wanted.flatMap((part) => part.verdicts).values();
    const page: { file: IcebergDataFile; isKept: boolean }[] = [];
    for await (const batch of this.filesIn(
      wanted.map(({ manifest }) => manifest),
      task,
    )) {
      for (const file of batch) {
        const isKept = verdicts.next().value === true;
        if (side !== 'all' && isKept !== (side === 'kept')) continue;
        if (toSkip-- <= 0 && page.push({ file, isKept }) === limit) return page;
      }
    }
    return page;
  }
}

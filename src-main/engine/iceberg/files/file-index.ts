import type { Totals } from '../../../contract/tables';
import { Cache } from '../../model/cache';
import type { Task } from '../../model/context';
import type { NeededFile } from '../../model/data-file';
import type { FileIndex, FileTest, Side, Sifting } from '../../model/file-index';
import { addFile, emptyTotals } from '../../model/file-sets';
import type { Page } from '../../model/table';
import { neededFiles } from '../../scan/presence';
import type { ManifestFile } from '../manifests/layout';
import type { IcebergSnapshot } from '../snapshot';
import type { IcebergDataFile } from './data-file';

const TESTS_REMEMBERED = 4;

type FilesIn = (manifests: ManifestFile[], task: Task) => AsyncIterable<IcebergDataFile[]>;

/** A test's verdict on each live file of one manifest, and how many that leaves on each side. */
type Part = Record<Side, number> & { manifest: ManifestFile; verdicts: boolean[] };

interface Sifted {
  kept: Totals;
  skipped: Totals;
  parts: Part[];
}

/** Verdicts go with their manifest list, which is read anew whenever its manifests are in doubt. */
const remembered = new WeakMap<ManifestFile[], Cache<Sifted>>();

/** Remembers a test's verdicts, so that a page costs only the manifests that it shows. */
export class IcebergFileIndex implements FileIndex {
  readonly isOnlyForPages = true;

  constructor(
    private readonly snapshot: IcebergSnapshot,
    private readonly filesIn: FilesIn,
  ) {}

  async sift(test: FileTest, task: Task): Promise<Sifting> {
    const { manifests, token } = this.snapshot;
    const known = remembered.get(manifests) ?? new Cache<Sifted>(TESTS_REMEMBERED);
    remembered.set(manifests, known);
    const { kept, skipped, parts } = await known.get(`${token}\0${test.key}`, () =>
      this.#test(test, task),
    );
    return {
      kept: { ...kept },
      skipped: { ...skipped },
      page: (side, page, reader) => this.#page(parts, side, page, reader),
    };
  }

  groups(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async *needed(task: Task): AsyncGenerator<NeededFile[]> {
    for await (const batch of this.snapshot.files(task)) yield batch.flatMap(neededFiles);
  }

  named(_name: string, task: Task): AsyncIterable<IcebergDataFile[]> {
    return this.snapshot.files(task);
  }

  async #test(test: FileTest, task: Task): Promise<Sifted> {
    const sifted: Sifted = { kept: emptyTotals(), skipped: emptyTotals(), parts: [] };
    let part: Part | undefined;
    for await (const batch of this.snapshot.files(task)) {
      for (const file of batch) {
        const { manifest } = file.source;
        if (part?.manifest !== manifest)
          sifted.parts.push((part = { manifest, verdicts: [], all: 0, kept: 0, skipped: 0 }));
        const side = test.keeps(file) ? 'kept' : 'skipped';
        addFile(sifted[side], file);
        part[side] += 1;
        part.all = part.verdicts.push(side === 'kept');
      }
    }
    return sifted;
  }

  async #page(parts: Part[], side: Side, { offset, limit }: Page, task: Task) {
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

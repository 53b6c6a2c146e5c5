import { orElse, type ErrorData } from '../../../../contract/errors';
import type { Storage } from '../../../storage/storage';
import { InFlight } from '../../../util/in-flight';
import { LIMITS, PastLimit } from '../../../util/limits';
import type { LoadedTable } from '../catalog';
import { readMetadataFile } from './file';
import { placeTable } from './placement';

/** A metadata file, and any reason that its pointer gives for refusing writes. */
export interface MetadataTarget {
  location: string;
  readOnly?: ErrorData;
  needsCatalog?: boolean;
}

/** Loads a table's metadata files, and gives the same object for as long as nothing changes. */
export class MetadataReader {
  #last: { key: string; table: LoadedTable } | undefined;
  readonly #underWay = new InFlight<LoadedTable>();

  constructor(private readonly storage: Storage) {}

  async load(target: MetadataTarget): Promise<LoadedTable> {
    const { location } = target;
    const entry = await this.storage.stat(location);
    if (entry && entry.size > LIMITS.unpackedBytes)
      throw new PastLimit('unpackedBytes', `The metadata file ${location}`, location);
    const key = JSON.stringify([target, entry?.tag]);
    if (this.#last?.key === key) return this.#last.table;
    return this.#underWay.share(key, async () => {
      const metadata = await readMetadataFile(this.storage, location);
      const placed = await placeTable(location, metadata);
      const table = {
        ...placed,
        readOnly: placed.readOnly ?? target.readOnly ?? null,
        needsCatalog: target.needsCatalog ?? false,
      };
      this.#last = { key, table };
      return table;
    });
  }

  /** The first of these files that is sound. */
  async loadFallback(locations: string[], needsCatalog = false): Promise<LoadedTable | null> {
    for (const location of locations) {
      const readOnly: ErrorData = {
        code: 'read-only',
        message: `The table's current metadata is broken, so it is shown as of ${location}.`,
        hint: 'Repair the table before changing it.',
      };
      const target = { location, readOnly, needsCatalog };
      const table = await this.load(target).catch(orElse(null, 'broken-table'));
      if (table) return table;
    }
    return null;
  }
}

import { homedir, tmpdir } from 'node:os';
import { hasCode, LakewrightError } from '../../../contract/errors';
import type { TableAddress } from '../../../contract/tables';
import { count } from '../../../contract/text';
import type { Format } from '../../model/format';
import { realLocation } from '../../storage/confined';
import { isUrl, parentOf, toLocation } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { NEVER_A_LAKE } from '../discover';
import type { Tables } from '../tables';

/** Enough to get from `lake/prod/shop/orders` to `lake/dev/shop/orders`. */
const LEVELS_UP = 3;
const MAX_FOLDERS = 10_000;
/** Folders that the search skips inside a table: log, metadata, partitions and hash prefixes. */
const PART_OF_TABLE = /=|^(?:_delta_log|_change_data|_lakewright|metadata|[a-z\d]{2}|[01]{4})$/i;

export interface Neighbour {
  format: Format;
  address: TableAddress;
}

/** Whether a failure is permanent. Any other failure aborts the clean-up. */
export function isLasting(error: unknown): error is LakewrightError {
  return error instanceof LakewrightError && !hasCode(error, 'cancelled', 'storage-failed');
}

/** Finds the tables around a table, nearest first. Unlike discovery, it looks inside tables. */
export class NearbyTables {
  readonly neighbours: Neighbour[] = [];
  /** Why some place could not be looked into. */
  readonly gaps: string[] = [];
  /** The outermost folder that was searched. */
  extent = '';
  readonly #visited = new Set<string>();
  readonly #tableFolders = new Set<string>();

  constructor(
    private readonly tables: Tables,
    private readonly task: Task,
  ) {}

  async search(root: string): Promise<void> {
    // These folders hold much besides lakes, so only the tables directly inside them count.
    const general = await Promise.all([homedir(), tmpdir()].map(toLocation).map(realLocation));
    await this.#walk(root, Infinity);
    this.extent = root;
    for (let level = 1; level <= LEVELS_UP; level++) {
      const folder = parentOf(this.extent);
      if (folder === this.extent || isUrl(folder) !== isUrl(root)) return;
      const isGeneral = parentOf(folder) === folder || general.includes(await realLocation(folder));
      if (isGeneral && level > 1) return;
      try {
        await this.tables.context.storage.list(folder);
      } catch (error) {
        if (!isLasting(error)) throw error;
        // An unlistable folder above the table's parent is taken to be outside the lake.
        if (level === 1) this.gaps.push(error.message);
        return;
      }
      if (!(await this.#walk(folder, isGeneral ? 1 : Infinity))) return;
      this.extent = folder;
      if (isGeneral) return;
    }
  }

  /** Searches breadth-first from `top`. Returns false if it stopped at `MAX_FOLDERS`. */
  async #walk(top: string, depth: number): Promise<boolean> {
    let level = [top];
    for (let down = 0; level.length > 0 && down <= depth; down++) {
      if (this.#visited.size > MAX_FOLDERS) {
        this.gaps.push(`The search of ${top} stopped after ${count(MAX_FOLDERS)} folders.`);
        return false;
      }
      this.task.report({ label: 'Looking for tables that share files', fraction: null });
      const found = await mapBounded(level, (folder) =>
        this.#visit(folder).catch((error: unknown) => {
          if (!isLasting(error)) throw error;
          if (error.code !== 'not-found') this.gaps.push(error.message);
          return [];
        }),
      );
      level = found.flat();
    }
    return true;
  }

  /** Gives the folders to visit next. */
  async #visit(folder: string): Promise<string[]> {
    const { tables, task } = this;
    task.signal.throwIfAborted();
    const identity = await realLocation(folder);
    if (this.#visited.has(identity)) return [];
    this.#visited.add(identity);
    const children = await tables.context.storage.list(folder);
    // One folder can be a table in both formats, each with files of its own.
    for (const format of tables.formats) {
      if (await format.recognises(children)) {
        this.#tableFolders.add(folder);
        this.neighbours.push({ format, address: { table: folder } });
      }
    }
    const isInTable = [folder, parentOf(folder)].some((one) => this.#tableFolders.has(one));
    for (const format of isInTable || isUrl(folder) ? [] : tables.formats) {
      const listing = await format.catalogTables?.(children, task);
      // A table in a bucket uses no file on this disk, and reading it is slow.
      for (const { address, location } of listing?.tables ?? [])
        if (!isUrl(location ?? '')) this.neighbours.push({ format, address });
      for (const { message } of listing?.problems ?? []) this.gaps.push(message);
    }
    return children
      .filter(({ kind, name }) => kind === 'folder' && !NEVER_A_LAKE.test(name))
      .filter(({ name }) => !(isInTable && PART_OF_TABLE.test(name)))
      .map(({ location }) => location);
  }
}

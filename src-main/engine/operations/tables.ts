import { LakewrightError } from '../../contract/errors';
import { withParts, type Hint } from '../../contract/hints';
import type { TableAddress } from '../../contract/tables';
import type { EngineContext } from '../context';
import type { Format } from '../model/format';
import type { Table } from '../model/table';
import { toLocation } from '../storage/locations';
import { Cache } from '../util/cache';
import type { Task } from '../util/task';

const OPEN_TABLES = 16;

async function notATable({ storage }: EngineContext, path: string): Promise<LakewrightError> {
  const entry = await storage.stat(path);
  if (!entry) {
    return new LakewrightError('not-found', `${path} does not exist.`, {
      path,
      hint: 'Check the path. For a table in a catalog, name the catalog as well.',
    });
  }
  const refusal = (cause: string, hint: Hint) =>
    new LakewrightError('not-a-table', `${path} is not a table: ${cause}.`, { path, hint });
  if (entry.kind === 'file')
    return refusal('it is a file', "Name the table's folder, or an Iceberg *.metadata.json file.");
  const children = await storage.list(path);
  if (children.some(({ name }) => name.endsWith('.parquet'))) {
    return refusal(
      'it holds Parquet files, and no _delta_log or Iceberg metadata folder',
      'If this is part of a table, open the folder above it. If the log was deleted, put it back from a backup.',
    );
  }
  return refusal(
    children.length === 0 ? 'it is empty' : 'it has no _delta_log or Iceberg metadata folder',
    withParts`Name a table's own folder. To find the tables beneath this one, open it as a lake${{ cli: ', or run lakewright tables' }}.`,
  );
}

export function resolvedAddress({ table, catalog }: TableAddress): TableAddress {
  return catalog === undefined ? { table: toLocation(table) } : { table, catalog };
}

/** Opens tables in whichever format they have, and keeps the recent ones with their caches. */
export class Tables {
  readonly #open = new Cache<Table>(OPEN_TABLES);

  constructor(
    readonly context: EngineContext,
    readonly formats: Format[],
  ) {}

  async open(given: TableAddress, task: Task): Promise<Table> {
    const address = resolvedAddress(given);
    for (const format of this.formats) {
      // Asked each time, since the folder may have been dropped and the name reused.
      const found = await format.open(address, task);
      // A catalog keeps its own caches, and its credentials may have been renewed.
      if (found && address.catalog !== undefined) return found;
      if (found)
        return this.#open.get(JSON.stringify([format.name, found.address, found.location]), () =>
          Promise.resolve(found),
        );
    }
    throw await notATable(this.context, address.table);
  }
}

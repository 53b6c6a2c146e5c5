import { LakewrightError } from '../../contract/errors';
import type { EngineContext } from '../context';
import { createDeltaFormat } from '../delta';
import { createIcebergFormat } from '../iceberg';
import { CatalogRegistry } from '../iceberg/catalogs';
import type { CommitOutcome } from '../model/commit';
import type { TableDefinition } from '../model/creation';
import type { Table } from '../model/table';
import { createEmptyTable } from '../operations/empty-table';
import { join } from '../storage/locations';
import type { Task } from '../util/task';
import { stageRows, type RowWrite } from './rows';

export const HOUR = 3_600_000;

/** Builds a demo table's history, with a clock that can be set back and seeded random numbers. */
export class Story {
  /** The engine's context, on the story's clock. */
  readonly context: EngineContext;
  /** When the story ends. */
  readonly end: number;
  #time: number;
  #seed = 20_240_229;

  constructor(
    real: EngineContext,
    readonly lake: string,
    readonly task: Task,
  ) {
    this.#time = this.end = real.now();
    this.context = { ...real, now: () => this.#time };
  }

  get time(): number {
    return this.#time;
  }

  /** Sets the clock to exactly that long before the end. */
  setClock(hoursAgo: number): void {
    this.#time = Math.floor(this.end - hoursAgo * HOUR);
  }

  /** Sets the clock to about that long before the end. */
  hoursAgo(hours: number): void {
    this.#time = Math.floor(this.end - hours * HOUR) - this.between(0, 240_000);
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number): number {
    this.#seed = (this.#seed * 48_271) % 2_147_483_647;
    return least + (this.#seed % (most - least + 1));
  }

  pick<Choices extends readonly [unknown, ...unknown[]]>(choices: Choices): Choices[number] {
    return choices[this.between(0, choices.length - 1)] ?? choices[0];
  }

  createDelta(name: string, definition: TableDefinition): Promise<Table> {
    const [format, table] = [createDeltaFormat(this.context), join(this.lake, 'shop', name)];
    return createEmptyTable(format, { table }, definition, this.task, { writer: 'platform-setup' });
  }

  createIceberg(
    catalogs: CatalogRegistry,
    name: string,
    definition: TableDefinition,
  ): Promise<Table> {
    const format = createIcebergFormat(this.context, catalogs);
    const address = { table: `warehouse.${name}`, catalog: join(this.lake, 'catalog.db') };
    return createEmptyTable(format, address, definition, this.task);
  }

  async withCatalogs(work: (catalogs: CatalogRegistry) => Promise<void>): Promise<void> {
    const catalogs = new CatalogRegistry(this.context, { env: {}, confined: false });
    await work(catalogs).finally(() => catalogs.close());
  }

  async write(table: Table, write: RowWrite): Promise<string | null> {
    const staged = await stageRows(this.context, table, write, this.task);
    return this.landed(await staged.commit(this.task, write));
  }

  /** The committed version. Any other outcome throws, since the demo lake has no other writers. */
  landed(result: CommitOutcome): string | null {
    if (result.outcome === 'committed') return result.version;
    throw new LakewrightError(
      'storage-failed',
      `The demo lake could not be written. ${result.message}`,
      {
        hint: 'Try again with a new folder.',
      },
    );
  }
}

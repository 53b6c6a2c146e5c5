import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { createDeltaFormat } from '../../../src-main/engine/delta';
import { createIcebergFormat } from '../../../src-main/engine/iceberg';
import { CatalogRegistry, openPath } from '../../../src-main/engine/iceberg/catalogs';
import { createEmptyTable } from '../../../src-main/engine/operations/empty-table';
import { Planner } from '../../../src-main/engine/operations/plans/planner';
import { Tables } from '../../../src-main/engine/operations/tables';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { ageFolder, DAY, filesIn } from '../../support/aged';
import { ID_AND_REGION, idRows, tableAt, tempFolder, testContext } from '../../support/lake';
import { writeRows } from '../../support/write';

export const FORMATS = ['delta', 'iceberg'];

export function enginesWith(overrides = {}) {
  const context = testContext(overrides);
  const catalogs = new CatalogRegistry(context, { env: {}, confined: false });
  onTestFinished(() => catalogs.close());
  return new Tables(context, [createDeltaFormat(context), createIcebergFormat(context, catalogs)]);
}

/** A table of (id, region), whose commits can be made in the past. */
export async function pastTable(format, definition = {}, path = join(tempFolder(), 'orders')) {
  let daysAgo = 40;
  const tables = enginesWith({ now: () => Math.floor(Date.now() - daysAgo * DAY) });
  const table = await createEmptyTable(
    tables.formats.find(({ name }) => name === format),
    { table: path },
    { schema: ID_AND_REGION, partitioning: ['region'], ...definition },
    UNATTENDED,
  );
  ageFolder(path, daysAgo);
  const at = async (days, work) => {
    daysAgo = days;
    const result = await work();
    ageFolder(path, days);
    return result;
  };
  const write = async (days, change) =>
    (await at(days, () => writeRows(tables.context, table, change, UNATTENDED))).version;
  const service = tableAt({ table: path });
  return {
    ...service,
    path,
    write,
    /** Replaces a region's rows. */
    replace: (days, region, ids) =>
      write(days, { rows: idRows(ids, region), deleteWhere: `region = '${region}'` }),
    commit: (days, change) =>
      at(days, async () => {
        const base = await table.snapshot(undefined, UNATTENDED);
        const target = change.at && (await table.snapshot(change.at, UNATTENDED));
        const staged = await table.stage(base, { ...change, target }, UNATTENDED);
        return (await staged.commit(UNATTENDED)).version;
      }),
    /** Iceberg's metadata updates, as another engine would make them. */
    update: (days, ...updates) =>
      at(days, async () =>
        (await openPath(tables.context, path)).commit({ requirements: [], updates }),
      ),
    dataFiles: () => filesIn(path).filter((name) => /^[^_].*\.parquet$/.test(name)),
    async toDelete(plan) {
      const { files } = await service.call('maintenance.files', { plan, offset: 0, limit: 1000 });
      return files.map((file) => file.path);
    },
  };
}

/** Ids [1, 2, 3] 30 days ago, [3, 4] 20 days ago, [3, 5] 2 days ago, and [5, 6] from yesterday. */
export async function lived(format, definition = {}) {
  const table = await pastTable(format, definition);
  const versions = [
    await table.write(30, { rows: [...idRows([1, 2], 'eu'), ...idRows([3], 'u s/%41')] }),
    await table.replace(20, 'eu', [4]),
    await table.replace(2, 'eu', [5]),
    await table.replace(1.5, 'u s/%41', [6]),
  ];
  return { ...table, versions };
}

/** What retires a format's old versions. */
export const retire = (format, options = {}) => ({
  kind: format === 'delta' ? 'vacuum' : 'expire',
  ...options,
});

/** Runs maintenance over a store of which some methods are replaced. Each is given the real call first. */
export async function maintenanceOver(
  address,
  faults,
  { now = Date.now, store = new LocalStorage() } = {},
) {
  const storage = new Proxy(store, {
    get: (_, name) =>
      name in faults
        ? (...args) => faults[name](() => store[name](...args), ...args)
        : store[name]?.bind(store),
  });
  const { context, formats } = enginesWith({ storage });
  const tables = new Tables({ ...context, now }, formats);
  const planner = new Planner(tables);
  const plan = (intent) => planner.create(address, intent, UNATTENDED);
  return { plan, apply: async (intent) => planner.apply(address, await plan(intent), UNATTENDED) };
}

/** Maintenance as it would run in a month, by this machine's clock and the store's. */
export function maintenanceLater(address, store?) {
  const now = () => Date.now() + 30 * DAY;
  const stat = async (real, path) =>
    path.includes('.lakewright-clock-') ? { ...(await real()), modified: now() } : real();
  return maintenanceOver(address, { stat }, { now, store });
}

export const fatesOf = (plan) => plan.cleanup.versions.map(({ fate, count }) => `${count} ${fate}`);

export const refused = (code, text = '') => ({ code, message: expect.stringContaining(text) });

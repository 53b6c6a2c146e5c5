import { LakewrightError } from '../contract/errors';
import type { Method } from '../contract/methods';
import { discoverTables } from '../engine/operations/discover';
import { disputedRows } from '../engine/operations/doctor/disputed-rows';
import { diagnose, diagnoseLake, openForRepair } from '../engine/operations/doctor/doctor';
import { RepairJournals } from '../engine/operations/repair/journal';
import { catalogHandlers } from './catalogs';
import type { Handlers } from './engine';

export const doctorHandlers: Handlers<Method & `doctor.${string}`> = {
  'doctor.table': ({ tables }, { address, ...search }, task) =>
    diagnose(tables, address, search, task),

  'doctor.disputedRows': async ({ tables }, { address, ...search }, task) =>
    disputedRows(tables.context, await openForRepair(tables, address, task), search, task),

  async 'doctor.lake'(engine, { path, catalog, deep }, task) {
    const { tables } = engine;
    if (path !== undefined && catalog === undefined)
      return diagnoseLake(tables, await discoverTables(tables, path, task), { deep }, task);
    if (catalog !== undefined && path === undefined) {
      const listing = await catalogHandlers['catalog.tables'](engine, { catalog }, task);
      return diagnoseLake(tables, listing, { deep }, task);
    }
    throw new LakewrightError('invalid-input', 'Name either a folder or a catalog.', {
      hint: 'Doctor examines every table in the one that you name.',
    });
  },

  async 'doctor.report'({ tables }, { address, id }, task) {
    const { location } = await openForRepair(tables, address, task);
    const journals = new RepairJournals(tables.context.storage, location);
    await journals.find(id);
    return journals.report(id);
  },
};

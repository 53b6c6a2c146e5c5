import type { Method } from '../contract/methods';
import { formatInstant } from '../engine/model/temporal';
import { maintenanceStatus } from '../engine/operations/maintenance/status';
import { readPlan } from '../engine/operations/plans/plan-document';
import type { Handlers } from './engine';

export const maintenanceHandlers: Handlers<Method & `${'maintenance' | 'spark'}.${string}`> = {
  'maintenance.status': async ({ tables }, { address }, task) =>
    maintenanceStatus(await tables.open(address, task), task),

  async 'maintenance.files'({ planner }, { address, plan, offset, limit }, task) {
    const { toDelete = [] } = await planner.derivationOf(address, readPlan(plan), task);
    const files = toDelete.slice(offset, offset + limit).map(({ path, entry }) => ({
      path,
      size: entry.size,
      modified: formatInstant(entry.modified),
    }));
    return { files, total: toDelete.length };
  },

  'spark.job': ({ planner }, { address, intent, table }, task) =>
    planner.sparkJob(address, intent, table, task),

  'spark.run': ({ planner }, { address, ...request }, task) =>
    planner.applyOnSpark(address, request, task),
};

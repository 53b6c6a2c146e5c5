import type { Method } from '../contract/methods';
import { isChorePlan } from '../engine/operations/maintenance/chores';
import { maintenanceStatus } from '../engine/operations/maintenance/status';
import { readPlan } from '../engine/operations/plans/plan-document';
import { sparkJob } from '../engine/operations/spark/job';
import { runOnSpark } from '../engine/operations/spark/run';
import type { Handlers } from './engine';

export const maintenanceHandlers: Handlers<Method & `${'maintenance' | 'spark'}.${string}`> = {
  'maintenance.status': async ({ tables }, { address }, task) =>
    maintenanceStatus(await tables.open(address, task), task),

  async 'maintenance.files'({ tables, chores }, { address, plan: document, ...page }, task) {
    const plan = readPlan(document);
    if (!isChorePlan(plan)) return { files: [], total: 0 };
    return chores.files(await tables.open(address, task), plan, page, task);
  },

  async 'spark.job'({ context, tables }, { address, intent, table: name }, task) {
    const table = await tables.open(address, task);
    const base = await table.snapshot(undefined, task);
    return sparkJob({ context, table, base, task }, intent, name);
  },

  'spark.run': async ({ context, tables, clusters }, { address, ...request }, task) =>
    runOnSpark(context, clusters, await tables.open(address, task), request, task),
};

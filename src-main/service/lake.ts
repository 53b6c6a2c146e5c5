import { invalidInput } from '../contract/errors';
import type { LakeScope } from '../contract/lake';
import type { Method } from '../contract/methods';
import type { LakeListing } from '../contract/tables';
import { discoverTables } from '../engine/operations/discover';
import { applyLake, isCommitted } from '../engine/operations/lake/apply';
import { storageUse, tableSummary } from '../engine/operations/lake/details';
import { planLake } from '../engine/operations/lake/plan';
import { narrowed } from '../engine/operations/lake/scope';
import { lakeTimeline } from '../engine/operations/lake/timeline';
import { readPlan } from '../engine/operations/plans/plan-document';
import type { Task } from '../engine/util/task';
import { catalogHandlers } from './catalogs';
import type { Engine, Handlers } from './engine';
import { planHandlers } from './plans';

export function listLake(
  engine: Engine,
  { path, catalog }: LakeScope,
  task: Task,
): Promise<LakeListing> {
  if (path && !catalog) return discoverTables(engine.tables, path, task);
  if (catalog && !path) return catalogHandlers['catalog.tables'](engine, { catalog }, task);
  throw invalidInput(
    'Name either a folder or a catalog.',
    'Give one of the two, as for listing the tables.',
  );
}

export const lakeHandlers: Handlers<Method & `lake.${string}`> = {
  'lake.tables': ({ tables }, { path }, task) => discoverTables(tables, path, task),

  'lake.timeline': async (engine, input, task) =>
    lakeTimeline(engine.tables, narrowed(await listLake(engine, input, task), input), input, task),

  'lake.plan': async (engine, input, task) =>
    planLake(engine, await listLake(engine, input, task), input, task),

  async 'lake.apply'(engine, { steps }, task) {
    const outcomes = await applyLake(
      {
        ...engine,
        async applySteps(some) {
          const result = await planHandlers['plan.applySteps'](engine, { steps: some }, task);
          return result.outcome === 'unknown' ? some.map(() => result) : result.steps;
        },
      },
      steps.map((step) => ({ ...step, plan: readPlan(step.plan) })),
      task,
    );
    return {
      outcome: outcomes.flat().every(isCommitted) ? 'committed' : 'stopped',
      steps: outcomes,
    };
  },

  'lake.tableSummary': async ({ tables }, { address }, task) =>
    tableSummary(await tables.open(address, task), task),

  'lake.storageUse': async ({ tables }, { address }, task) =>
    storageUse(tables, await tables.open(address, task), task),
};

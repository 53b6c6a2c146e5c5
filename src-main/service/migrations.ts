import type { Method } from '../contract/methods';
import type { MigrationRequest } from '../contract/migrations';
import { planMigration } from '../engine/operations/migration/review';
import type { Task } from '../engine/util/task';
import type { Engine, Handlers } from './engine';
import { listLake } from './lake';

async function plan(engine: Engine, request: MigrationRequest, task: Task) {
  return planMigration(engine, await listLake(engine, request, task), request, task);
}

export const migrationHandlers: Handlers<Method & `migration.${string}`> = {
  // A review plans too, so that it cannot pass a migration that planning would refuse.
  'migration.review': async (engine, request, task) => (await plan(engine, request, task)).review,
  'migration.plan': plan,
};

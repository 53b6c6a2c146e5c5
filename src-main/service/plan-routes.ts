import type { FileChangePage } from '../contract/diff';
import { isRepairIntent, type RepairIntent } from '../contract/doctor';
import { isCreationIntent, type CreationIntent } from '../contract/imports';
import { isChoreIntent, type ChoreIntent } from '../contract/maintenance';
import type { ApplyResult, Intent, Plan } from '../contract/plans';
import type { TableAddress } from '../contract/tables';
import type { Task } from '../engine/model/context';
import type { Conflict } from '../engine/model/outcomes';
import type { Page } from '../engine/model/table';
import { openPatient } from '../engine/operations/doctor/doctor';
import { applyCreation, checkCreation, planCreation } from '../engine/operations/import/creations';
import { checkedAfresh } from '../engine/operations/schema/saved-plan';
import type { Engine } from './engine';
import { siteFor } from './imports';

/** What can be done with the plans of one intent. Most end in a commit, but not all have a table to make it on. */
export interface PlanRoute {
  /** Absolute. */
  address: TableAddress;
  create(): Promise<Plan>;
  files(plan: Plan, page: Page): Promise<FileChangePage>;
  /** Derives a saved plan again. */
  reopen(plan: Plan): Promise<{ plan: Plan } | Conflict>;
  apply(plan: Plan): Promise<ApplyResult>;
}

type Router<I> = (
  engine: Engine,
  address: TableAddress,
  intent: I,
  task: Task,
) => Promise<PlanRoute>;

const noFiles = () => Promise.resolve({ files: [], total: 0 });

const commitRoute: Router<Intent> = async ({ tables, planner }, address, intent, task) => {
  const table = await tables.open(address, task);
  return {
    address: table.address,
    create: () => planner.create(table, intent, task),
    files: (plan, page) => planner.files(table, plan, page, task),
    async reopen(plan) {
      const fresh = await checkedAfresh(planner, table, plan, task);
      return fresh ? { plan: fresh } : planner.check(table, plan, task);
    },
    apply: (plan) => planner.apply(table, plan, task),
  };
};

const choreRoute: Router<ChoreIntent> = async ({ tables, chores }, address, intent, task) => {
  const table = await tables.open(address, task);
  return {
    address: table.address,
    create: () => chores.create(table, intent, task),
    files: noFiles,
    reopen: (plan) => chores.check(table, { ...plan, intent }, task),
    apply: (plan) => chores.apply(table, { ...plan, intent }, task),
  };
};

const repairRoute: Router<RepairIntent> = async ({ tables, repairs }, address, intent, task) => ({
  address: (await openPatient(tables, address, task)).address,
  create: () => repairs.create(address, intent, task),
  files: (plan, page) => repairs.files(address, { ...plan, intent }, page, task),
  reopen: (plan) => repairs.check(address, { ...plan, intent }, task),
  apply: (plan) => repairs.apply(address, { ...plan, intent }, task),
});

const creationRoute: Router<CreationIntent> = async ({ tables }, address, intent, task) => {
  const site = await siteFor(tables, address, intent, task);
  return {
    address: site.address,
    create: async () => (await planCreation(site, intent)).plan,
    files: noFiles,
    reopen: (plan) => checkCreation(site, { ...plan, intent }),
    apply: (plan) => applyCreation(site, { ...plan, intent }),
  };
};

export const routeFor: Router<Intent> = (engine, address, intent, task) => {
  if (isRepairIntent(intent)) return repairRoute(engine, address, intent, task);
  if (isCreationIntent(intent)) return creationRoute(engine, address, intent, task);
  if (isChoreIntent(intent)) return choreRoute(engine, address, intent, task);
  return commitRoute(engine, address, intent, task);
};

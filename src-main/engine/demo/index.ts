import { rm } from 'node:fs/promises';
import { unsafe } from '../../contract/errors';
import type { EngineContext } from '../context';
import type { Task } from '../util/task';
import { writeCustomers } from './customers';
import { writeDamagedTables } from './damaged-tables';
import { writeDoubtfulTables } from './doubtful-tables';
import { writeInventory } from './inventory';
import { writeMigration } from './migration';
import { writeOrders } from './orders';
import { writeParcels } from './parcels';
import { writeShipments } from './shipments';
import { Story } from './story';
import { writeSubscriptions } from './subscriptions';

const STORIES = [
  writeOrders,
  writeCustomers,
  writeInventory,
  writeShipments,
  writeParcels,
  writeSubscriptions,
  writeDamagedTables,
  writeDoubtfulTables,
  writeMigration,
];

/** Writes the demo lake into a folder that is new or empty. */
export async function writeDemoLake(
  context: EngineContext,
  lake: string,
  task: Task,
): Promise<void> {
  const { storage } = context;
  const existing = await storage.stat(lake);
  if (existing && (existing.kind === 'file' || (await storage.list(lake)).length > 0)) {
    throw unsafe(
      `Cannot write the demo lake into ${lake}: it is not an empty folder.`,
      'Name a new folder.',
      { path: lake },
    );
  }
  try {
    // The stages of each commit would flash by, and say nothing of how much is left.
    const quiet = { ...task, report: () => undefined };
    for (const [index, tell] of STORIES.entries()) {
      task.report({ label: 'Writing the demo lake', fraction: index / STORIES.length });
      await tell(new Story(context, lake, quiet));
    }
  } catch (error) {
    // A partly written lake would be mistaken for the demo next time. Everything in the folder is
    // ours to delete.
    for (const { location } of await storage.list(lake).catch(() => []))
      await rm(location, { recursive: true, force: true });
    throw error;
  }
}

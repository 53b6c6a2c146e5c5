import type { TableAddress } from '../contract/tables';
import type { Snapshot, Table } from '../engine/model/table';
import type { Task } from '../engine/util/task';
import type { Engine } from './engine';

export async function openVersion(
  { tables }: Engine,
  { address, at }: { address: TableAddress; at?: string },
  task: Task,
): Promise<{ table: Table; snapshot: Snapshot }> {
  const table = await tables.open(address, task);
  return { table, snapshot: await table.snapshot(at, task) };
}

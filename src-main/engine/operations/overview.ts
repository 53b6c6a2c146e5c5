import {
  operationNames,
  type PartitionTotals,
  type TableInfo,
  type TableLayout,
  type TableStatus,
} from '../../contract/tables';
import { toColumn } from '../model/columns';
import { addTotals, emptyTotals } from '../model/file-sets';
import type { Snapshot } from '../model/snapshot';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import type { Task } from '../util/task';

const KIB = 1024;
const MIB = 1024 * KIB;
const SIZE_STEPS = [
  0,
  4 * KIB,
  16 * KIB,
  64 * KIB,
  256 * KIB,
  MIB,
  4 * MIB,
  16 * MIB,
  64 * MIB,
  256 * MIB,
  1024 * MIB,
];
const MAX_PARTITIONS = 200;

export async function timestampOf(snapshot: Snapshot): Promise<string | null> {
  const time = await snapshot.timestamp();
  return time === null ? null : formatInstant(time);
}

/** What may be written depends on the table as it is now, whichever version is being looked at. */
async function refusalsNow(
  table: Table,
  shown: Snapshot,
  { damage }: TableStatus,
  task: Task,
): Promise<TableInfo['refusals']> {
  const latest = damage
    ? Object.fromEntries(operationNames.map((name) => [name, damage]))
    : (await table.snapshot(undefined, task)).refusals;
  const refusals = Object.entries({ ...latest, 'read-rows': shown.refusals['read-rows'] });
  return Object.fromEntries(refusals.filter(([, refusal]) => refusal));
}

export async function tableInfo(
  table: Table,
  at: string | undefined,
  task: Task,
): Promise<TableInfo> {
  const snapshot = await table.snapshot(at, task);
  const {
    tableId,
    version,
    description,
    partitioning,
    protocol,
    features,
    properties,
    facts,
    refs,
    needsCatalog,
  } = snapshot;
  const status = at === undefined ? undefined : await table.status(task);
  return {
    format: table.format,
    traits: table.traits,
    address: table.address,
    id: tableId,
    name: table.name,
    description,
    location: table.location,
    version,
    latestVersion: status ? status.version : version,
    timestamp: await timestampOf(snapshot),
    columns: (snapshot.declaredSchema?.() ?? snapshot.schema).map(toColumn),
    partitioning,
    ...(await snapshot.totals(task)),
    protocol,
    features,
    properties,
    facts,
    refs,
    refusals: status ? await refusalsNow(table, snapshot, status, task) : snapshot.refusals,
    needsCatalog,
  };
}

export async function tableLayout(snapshot: Snapshot, task: Task): Promise<TableLayout> {
  const histogram = SIZE_STEPS.map((from, index) => ({
    from,
    to: SIZE_STEPS[index + 1] ?? null,
    files: 0,
  }));
  const partitions = new Map<string, PartitionTotals>();
  for await (const batch of snapshot.index.groups(SIZE_STEPS, task)) {
    for (const { sample, totals } of batch) {
      const bucket = histogram.findLast(({ from }) => sample.size >= from);
      if (bucket) bucket.files += totals.files;
      const values = sample.partition();
      if (values.length === 0) continue;
      const key = JSON.stringify(values);
      const partition = partitions.get(key) ?? { values, ...emptyTotals() };
      partitions.set(key, partition);
      addTotals(partition, totals);
    }
  }
  return {
    histogram,
    partitionCount: partitions.size,
    partitions: [...partitions.values()]
      .sort((left, right) => right.bytes - left.bytes)
      .slice(0, MAX_PARTITIONS),
  };
}

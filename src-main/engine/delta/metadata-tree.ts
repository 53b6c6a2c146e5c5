import { notFound } from '../../contract/errors';
import type { MetadataNode, MetadataPage } from '../../contract/history';
import type { Page } from '../model/snapshot';
import { baseName, relativeTo } from '../storage/locations';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import type { FileAction } from './log/actions';
import { isCompaction } from './log/listing';
import type { DeltaLog } from './log/log';
import { resolvePath } from './log/paths';
import type { LogState } from './log/state';
import { liveRecords } from './log/sums';

function kindOf(location: string): string {
  if (location.includes('/_sidecars/')) return 'Checkpoint sidecar';
  if (baseName(location).includes('.checkpoint.')) return 'Checkpoint';
  return isCompaction(location) ? 'Log compaction' : 'Commit';
}

function fileNode(log: DeltaLog, kind: string, action: FileAction): MetadataNode {
  const rows = liveRecords(action);
  const deleted = action.deletionVector?.cardinality;
  return {
    id: `${kind}:${action.path}`,
    kind,
    path: relativeTo(log.root, resolvePath(log.root, action.path)),
    bytes: action.size ?? null,
    facts: [
      ...(rows === null ? [] : [{ label: 'Rows', value: String(rows) }]),
      ...(deleted === undefined ? [] : [{ label: 'Deleted by a vector', value: String(deleted) }]),
    ],
    hasChildren: false,
  };
}

async function logFiles(
  log: DeltaLog,
  state: LogState,
  { offset, limit }: Page,
): Promise<MetadataPage> {
  const checkpoint = state.checkpoint?.locations ?? [];
  const locations = [...state.replayed.map((name) => log.pathOf(name)).reverse(), ...checkpoint];
  const nodes = await mapBounded(locations.slice(offset, offset + limit), async (location) => ({
    id: baseName(location),
    kind: kindOf(location),
    path: relativeTo(log.root, location),
    bytes: (await log.context.storage.stat(location))?.size ?? null,
    facts: [],
    // A checkpoint's files are listed together, under its first part.
    hasChildren: !checkpoint.slice(1).includes(location),
  }));
  return { nodes, total: locations.length };
}

/** The log files that a version is built from, newest first, and under each the files it names. */
export async function metadataChildren(
  log: DeltaLog,
  state: LogState,
  parent: string | undefined,
  page: Page,
  task: Task,
): Promise<MetadataPage> {
  if (parent === undefined) return logFiles(log, state, page);
  const { checkpoint } = state;
  if (checkpoint?.locations.some((location) => baseName(location) === parent)) {
    const adds = (await checkpoint.stored?.page(page, task)) ?? [];
    const nodes = adds.map((add) => fileNode(log, 'Data file', add));
    return { nodes, total: checkpoint.stored?.count ?? 0 };
  }
  if (!state.replayed.includes(parent)) {
    throw notFound(`Version ${state.version} is not built from ${parent}.`, 'Open the tree again.');
  }
  const { adds, removes } = await log.actions({ name: parent, version: parseInt(parent, 10) });
  const nodes = [
    ...adds.map((add) => fileNode(log, 'Added file', add)),
    ...removes.map((remove) => fileNode(log, 'Removed file', remove)),
  ];
  return { nodes: nodes.slice(page.offset, page.offset + page.limit), total: nodes.length };
}

import type { TableMetadata } from '../../metadata/table-metadata';

/** A snapshot, and the name of its branch or else its id. */
export interface Publication {
  id: string;
  name: string;
}

/**
 * Fast-forwarding main to a branch or a staged snapshot writes only a metadata file. So where one
 * lies ahead of main, a lost commit that left no other file may have published it.
 */
export function publications(metadata: TableMetadata): Publication[] {
  const { current, refs, snapshots, snapshotLog } = metadata;
  const ahead = new Map<string, string>();
  for (const { id, summary } of snapshots.values())
    if ('wap.id' in summary && !snapshotLog.some((entry) => entry.id === id)) ahead.set(id, id);
  for (const [name, ref] of refs) if (ref.type === 'branch') ahead.set(ref['snapshot-id'], name);
  return [...ahead].flatMap(([id, name]) => {
    const tip = snapshots.get(id);
    const isAhead =
      tip && tip !== current && (!current || [...metadata.ancestry(tip)].includes(current));
    return isAhead ? { id, name } : [];
  });
}

import { mapBounded } from '../model/concurrency';
import type { Task } from '../model/context';
import type { Child, Storage } from './storage';

/** Every engine passes over these, but for partition folders such as `_day=1`. */
function isHidden({ name, kind }: Child): boolean {
  return /^[._]/.test(name) && !(kind === 'folder' && name.includes('='));
}

/** The files beneath a table's folder that could hold its rows. Tables inside it are left out. */
export async function visibleFiles(storage: Storage, root: string, task: Task): Promise<Child[]> {
  const files: Child[] = [];
  const visited = new Set<string>();
  const visit = async (folder: Child | null): Promise<Child[]> => {
    task.signal.throwIfAborted();
    const location = folder?.location ?? root;
    const children = await storage.list(location);
    if (folder && children.some(({ name }) => name === '_delta_log')) return [];
    // On a disk, links can lead back to a folder that has been seen.
    if (!children.some(({ entry }) => entry)) {
      const identity = (await storage.stat(location))?.tag || location;
      if (visited.has(identity)) return [];
      visited.add(identity);
    }
    return children.filter((child) => !isHidden(child));
  };
  for (let level: (Child | null)[] = [null]; level.length > 0;) {
    const children: Child[] = (await mapBounded(level, visit)).flat();
    for (const child of children) if (child.kind === 'file') files.push(child);
    level = children.filter(({ kind }) => kind === 'folder');
    task.report({ label: `Listed ${files.length} files`, fraction: null });
  }
  return files.sort((left, right) => (left.location < right.location ? -1 : 1));
}

import { count } from '../../contract/text';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import { realLocation } from './confined';
import type { Child, Storage } from './storage';

/** Engines ignore names that start with `.` or `_`, except partition folders such as `_day=1`. */
export function isHidden({ name, kind }: Child): boolean {
  return /^[._]/.test(name) && !(kind === 'folder' && name.includes('='));
}

/**
 * All that lies beneath a folder, by location. Hidden folders are named and not entered. Nothing
 * is taken from a folder that `isForeign`, given its children.
 */
export async function walk(
  storage: Storage,
  root: string,
  task: Task,
  isForeign: (folder: string, children: Child[]) => boolean | Promise<boolean>,
): Promise<Child[]> {
  const found: Child[] = [];
  const visited = new Set<string>();
  const visit = async (folder: string): Promise<Child[]> => {
    task.signal.throwIfAborted();
    const children = await storage.list(folder);
    // On a disk, links can lead back to a folder that has been seen.
    if (!children.some(({ entry }) => entry)) {
      const identity = await realLocation(folder);
      if (visited.has(identity)) return [];
      visited.add(identity);
    }
    return (await isForeign(folder, children)) ? [] : children;
  };
  for (let level = [root]; level.length > 0;) {
    const children = (await mapBounded(level, visit)).flat();
    for (const child of children) found.push(child);
    level = children
      .filter((child) => child.kind === 'folder' && !isHidden(child))
      .map(({ location }) => location);
    task.report({ label: `Listed ${count(found.length)} files`, fraction: null });
  }
  return found.sort((left, right) => (left.location < right.location ? -1 : 1));
}

/** The files beneath a table's folder that could hold its rows. Tables inside it are left out. */
export async function visibleFiles(storage: Storage, root: string, task: Task): Promise<Child[]> {
  const isInnerTable = (folder: string, children: Child[]) =>
    folder !== root && children.some(({ name }) => name === '_delta_log');
  const found = await walk(storage, root, task, isInnerTable);
  return found.filter((child) => child.kind === 'file' && !isHidden(child));
}

import { count } from '../../contract/text';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import { realLocation } from './confined';
import type { Child, Storage } from './storage';

/** Engines ignore names that start with `.` or `_`, except partition folders such as `_day=1`. */
export function isHidden({ name, kind }: Child): boolean {
  return /^[._]/.test(name) && !(kind === 'folder' && name.includes('='));
}

export const byLocation = (left: Child, right: Child) => (left.location < right.location ? -1 : 1);

type IsForeign = (folder: string, children: Child[]) => boolean | Promise<boolean>;

export function isTableInside(root: string): IsForeign {
  return (folder, children) =>
    folder !== root && children.some(({ name }) => name === '_delta_log');
}

/** Like `walk`, but keeps nothing, and visits in no order. */
export async function eachChild(
  storage: Storage,
  root: string,
  task: Task,
  isForeign: IsForeign,
  visit: (child: Child) => void,
): Promise<void> {
  let listed = 0;
  const entered = new Set<string>();
  /** Gives the folders to enter next. */
  const enter = async (folder: string): Promise<string[]> => {
    task.signal.throwIfAborted();
    const children = await storage.list(folder);
    // On a disk, links can lead back to a folder that has been seen.
    if (!children.some(({ entry }) => entry)) {
      const identity = await realLocation(folder);
      if (entered.has(identity)) return [];
      entered.add(identity);
    }
    if (await isForeign(folder, children)) return [];
    for (const child of children) visit(child);
    listed += children.length;
    return children
      .filter((child) => child.kind === 'folder' && !isHidden(child))
      .map(({ location }) => location);
  };
  for (let level = [root]; level.length > 0;) {
    level = (await mapBounded(level, enter)).flat();
    task.report({ label: `Listed ${count(listed)} files`, fraction: null });
  }
}

/**
 * All that lies beneath a folder, by location. Hidden folders are named and not entered. Nothing
 * is taken from a folder that `isForeign`, given its children.
 */
export async function walk(
  storage: Storage,
  root: string,
  task: Task,
  isForeign: IsForeign,
): Promise<Child[]> {
  const found: Child[] = [];
  await eachChild(storage, root, task, isForeign, (child) => found.push(child));
  return found.sort(byLocation);
}

/** The files beneath a table's folder that could hold its rows. Tables inside it are left out. */
export function eachVisibleFile(
  storage: Storage,
  root: string,
  task: Task,
  visit: (file: Child) => void,
): Promise<void> {
  return eachChild(storage, root, task, isTableInside(root), (child) => {
    if (child.kind === 'file' && !isHidden(child)) visit(child);
  });
}

/** The files of `eachVisibleFile`, by location. */
export async function visibleFiles(storage: Storage, root: string, task: Task): Promise<Child[]> {
  const found: Child[] = [];
  await eachVisibleFile(storage, root, task, (file) => found.push(file));
  return found.sort(byLocation);
}

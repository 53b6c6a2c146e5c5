import { warning } from '../../../contract/plans';
import type { Fix } from '../../model/doctor';
import { recovery } from '../../model/findings';
import { baseName, decodePercents, isInside, relativeTo } from '../../storage/locations';
import { groupsByKey } from '../../util/collections';
import type { CommitFix, FileCheckInput } from './commit-fix';
import type { FileFault } from './file-faults';

const SAME_FILE = warning(
  'file-relinked',
  'A file is taken for a missing one because it has the same name, size and row count, and nothing else names it.',
);

const nameOf = (location: string) => decodePercents(baseName(location));

export interface Misplaced {
  /** Where the file really lies. */
  location: string;
  fix: Fix | CommitFix;
}

/** Finds missing data files elsewhere in the table's folder, where just one file fits each. */
export async function misplacedFiles(
  { context: { storage }, root, inspector, unnamed }: FileCheckInput,
  faults: FileFault[],
): Promise<Map<FileFault, Misplaced>> {
  const found = new Map<FileFault, Misplaced>();
  const missing = faults.filter(({ code }) => code === 'data-file-missing');
  if (missing.length === 0) return found;
  const namesakes = groupsByKey(unnamed, ({ location }) => nameOf(location));
  for (const fault of missing) {
    const { file } = fault;
    const fitting = [];
    for (const { location } of namesakes.get(nameOf(file.location)) ?? []) {
      const candidate = {
        location,
        source: relativeTo(root, location),
        size: (await storage.stat(location))?.size ?? -1,
        read: () => storage.read(location),
        localPath: () => storage.localPath(location),
      };
      if (await inspector.isOriginal(fault, candidate, 'strictly')) fitting.push(candidate);
    }
    const [only, other] = fitting;
    if (!only || other) continue;
    const { location, source } = only;
    const inferred = { grade: 'inferred' as const, risks: [SAME_FILE] };
    // Deletes may name the file by its recorded path, so it goes back there.
    if (file.deletes.length === 0) {
      const commit = { added: [], removed: [], corrected: [{ file, location }] };
      const summary = `Record its true path, ${source}.`;
      found.set(fault, { location, fix: { ...inferred, summary, commit } });
    } else if (isInside(root, file.location)) {
      found.set(fault, { location, fix: { ...recovery(file.location, only), ...inferred } });
    }
  }
  // One file cannot stand for two.
  for (const rivals of groupsByKey(found, ([, { location }]) => location).values())
    if (rivals.length > 1) for (const [fault] of rivals) found.delete(fault);
  return found;
}

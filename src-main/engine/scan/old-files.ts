import { plural } from '../../contract/text';
import type { NeededFile } from '../model/data-file';
import type { Problem } from '../model/doctor';
import { relativeTo } from '../storage/locations';
import type { Storage } from '../storage/storage';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import { faultOf } from './presence';

const FILES_TO_NAME = 5;

/** A data or delete file that only older versions need. */
export interface OldFile extends NeededFile {
  /** One of those versions. */
  version: string | null;
  /** True if a clean-up may rightly have deleted it. */
  mayBeGone?: boolean;
}

/** One piece of advice for all the old files that are missing or torn. */
export async function lostOldFiles(
  storage: Storage,
  root: string,
  files: OldFile[],
  task: Task,
): Promise<Problem[]> {
  const faults = await mapBounded(files, async (file) => {
    task.signal.throwIfAborted();
    // This is only advice, so an error is ignored. An access error does not mean that the file is
    // lost.
    const entry = await storage.stat(file.location).catch(() => undefined);
    const fault = entry === undefined || (!entry && file.mayBeGone) ? null : faultOf(file, entry);
    return fault === null ? [] : [{ ...file, fault }];
  });
  const found = faults.flat();
  const [first] = found;
  if (!first) return [];
  return [
    {
      code: 'history-lost',
      severity: 'advice',
      title: `Older versions have lost ${plural(found.length, 'file')}`,
      location: first.location,
      evidence: found
        .slice(0, FILES_TO_NAME)
        .map(({ location, fault }) => `${relativeTo(root, location)} ${fault}.`),
      versions: first.version === null ? null : { from: first.version, to: first.version },
      fix: null,
      hint: 'The current version does not need them. Versions that do cannot be read or restored.',
    },
  ];
}

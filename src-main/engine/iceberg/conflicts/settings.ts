import type { CommitCategory } from '../../../contract/history';
import type { ConflictChecker } from '../../model/conflict-checker';
import type { Snapshot } from '../../model/snapshot';

/** What our snapshots record of their reads, since the format has no place for it. */
export const PREDICATE_KEY = 'lakewright.predicate';
export const READ_KEY = 'lakewright.read-snapshot-id';

/** Deletes, updates and merges each have their own properties. */
export function settingsFor(
  { properties }: Snapshot,
  category: CommitCategory,
): ReturnType<ConflictChecker['settings']> {
  const setting = (name: string) => properties[`write.${category}.${name}`]?.toLowerCase();
  return {
    isolation: setting('isolation-level') === 'snapshot' ? 'snapshot' : 'serializable',
    deletionVectors: setting('mode') === 'merge-on-read',
  };
}

import { targetsOf, type ReadWriteSet } from '../model/read-write-set';
import type { Schema } from '../model/schema';
import { tryPredicate } from './clashes';

/** Infers what a past commit read, since no log records it, and notes what was assumed. */
export function pastReads(
  written: ReadWriteSet,
  predicate: string | null,
  schema: Schema,
): { readWriteSet: ReadWriteSet; notes: string[] } {
  const files = targetsOf(written);
  const having = (reads: ReadWriteSet['reads'], ...notes: string[]) => ({
    readWriteSet: { ...written, reads },
    notes,
  });
  if (written.reads.kind === 'nothing') return having(written.reads);
  if (written.category === 'restore') return having({ kind: 'pinned' });
  if (written.changesData && tryPredicate(predicate, schema))
    return having({ kind: 'rows', predicate, files });
  if (files.length === 0) {
    return having(
      { kind: 'files', files },
      'It replaced no file and does not say what it read, so it is inferred to have read nothing.',
    );
  }
  return written.changesData
    ? having(
        { kind: 'files', files },
        'It records no filter that can be read, so its reads are inferred from the files that it replaced.',
      )
    : having({ kind: 'files', files });
}

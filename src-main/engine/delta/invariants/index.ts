import { brokenTable } from '../../../contract/errors';
import { MAPPING_INVARIANTS } from './column-mapping';
import { COMMIT_INVARIANTS, type ReplayedCommit } from './commits';
import { FILE_INVARIANTS } from './files';
import { IDENTITY_MARKS } from './identity';
import { breachesOf, type Invariant } from './invariant';
import { PROPERTY_INVARIANTS } from './properties';
import { PROTOCOL_INVARIANTS } from './protocol';
import { SCHEMA_INVARIANTS } from './schema';
import type { TableInvariant, TableState } from './table-state';

/**
 * The invariants of a Delta log, by what they are about: a version's definition and domains (here),
 * each live file (`files.ts`), each replayed commit (`commits.ts`), checkpoints (`checkpoints.ts`)
 * and checksums (`checksums.ts`). The doctor checks them all. The writer checks what costs no more than its
 * change. `affects` describes Delta 4.4 on Spark, and delta-rs 1.7.
 */

/** Each is judged with the repairs of those before it applied. */
export const TABLE_INVARIANTS: TableInvariant[] = [
  ...PROTOCOL_INVARIANTS,
  ...MAPPING_INVARIANTS,
  ...SCHEMA_INVARIANTS,
  IDENTITY_MARKS,
  ...PROPERTY_INVARIANTS,
];

function requireAll<Subject>(
  invariants: Invariant<Subject>[],
  subject: Subject,
  isInherited: (invariant: Invariant<Subject>) => boolean = () => false,
): void {
  for (const invariant of invariants) {
    const [breach] =
      (invariant.isAdvice ?? invariant.isLegal) ? [] : breachesOf(invariant, subject);
    if (breach === undefined) continue;
    const doctor = { action: 'doctor' } as const;
    if (isInherited(invariant))
      throw brokenTable(`Cannot commit to a damaged table. ${invariant.title}. ${breach}`, [
        'Run ',
        doctor,
        ' to see the repair, and make the change after it.',
      ]);
    throw brokenTable(`The commit would leave the table damaged (${invariant.code}). ${breach}`, [
      'If the table is damaged already, ',
      doctor,
      ' shows the repair. If this brings back a version from before a repair, choose a later one.',
    ]);
  }
}

/** Refuses a definition that is invalid. A change that cures a breach in its base may go ahead. */
export function requireValidTable(base: TableState | undefined, after: TableState): void {
  requireAll(
    TABLE_INVARIANTS,
    after,
    (invariant) => base !== undefined && breachesOf(invariant, base).length > 0,
  );
}

export function requireValidCommit(
  commit: Pick<ReplayedCommit, 'actions' | 'definition' | 'keyOf'>,
): void {
  const { definition, actions } = commit;
  for (const add of actions.adds) requireAll(FILE_INVARIANTS, { definition, add });
  requireAll(COMMIT_INVARIANTS, {
    ...commit,
    isNewest: true,
    isReplaced: () => false,
    earlierPath: () => undefined,
    lookalike: () => undefined,
    isProtocolReplaced: false,
  });
}

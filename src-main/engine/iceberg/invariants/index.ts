import { LakewrightError } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { JsonObject } from '../../codecs/json';
import { holdsDeletes, type ManifestFile } from '../manifests/layout';
import type { TableMetadata } from '../metadata/table-metadata';
import { COUNTER_INVARIANTS } from './counters';
import type { MetadataInvariant, Violation } from './invariant';
import { ITEM_INVARIANTS } from './items';
import { ROW_INVARIANTS } from './manifest-rows';
import { MEMBER_INVARIANTS } from './members';
import { PROPERTY_INVARIANTS } from './properties';
import { SCHEMA_INVARIANTS } from './schemas';
import { SNAPSHOT_INVARIANTS } from './snapshots';
import { SPEC_INVARIANTS } from './specs';
import { STATISTICS_INVARIANTS } from './statistics';
import { TIME_INVARIANTS } from './times';

/**
 * What must hold in an Iceberg table. Doctor checks all of it. The commit writer checks what needs
 * no further file read: the metadata file, and the rows of the manifest list that it builds on.
 * The rest needs manifests or storage: `avro-schemas.ts`, `summaries.ts`, `entries.ts`,
 * `delete-files.ts`, `statisticsExist` and `notInFuture`.
 */

/** In the order of repair: a later invariant may rely on an earlier one. */
export const METADATA_INVARIANTS: MetadataInvariant[] = [
  ...MEMBER_INVARIANTS,
  ...ITEM_INVARIANTS,
  ...SCHEMA_INVARIANTS,
  ...COUNTER_INVARIANTS,
  ...SPEC_INVARIANTS,
  ...SNAPSHOT_INVARIANTS,
  ...TIME_INVARIANTS,
  ...PROPERTY_INVARIANTS,
  ...STATISTICS_INVARIANTS,
];

type Damage = Map<MetadataInvariant, Violation<JsonObject>>;

const checked = new WeakMap<JsonObject, Damage>();

/** The violations that are damage. Metadata is never changed in place, so it is checked once. */
export function damageIn(json: JsonObject): Damage {
  let damage = checked.get(json);
  if (damage) return damage;
  checked.set(json, (damage = new Map() as Damage));
  for (const invariant of METADATA_INVARIANTS) {
    const violation = invariant.check(json);
    if (violation && !violation.isAdvice) damage.set(invariant, violation);
  }
  return damage;
}

function damagedBase({ title, evidence, hint }: Violation<unknown>, path: string): LakewrightError {
  const message = `Cannot commit to a damaged table. ${title}. ${evidence[0] ?? ''}`;
  return new LakewrightError('broken-table', message, {
    path,
    hint: withParts`Nothing was changed. Run ${{ action: 'doctor', cli: 'doctor' }} on the table to see the repairs on offer.${hint === undefined ? '' : ` ${hint}`}`,
  });
}

/** Before any work is done. `mayMend` is for a change, such as an alter, that could end damage. */
export function requireSoundBase({ json, file }: TableMetadata, mayMend: boolean): void {
  for (const [{ spoilsCommits }, violation] of damageIn(json))
    if (spoilsCommits ?? !mayMend) throw damagedBase(violation, file);
}

/** A repair may leave damage that was there, but like any other commit it may add none. */
export function requireSoundResult(base: TableMetadata, next: JsonObject, isRepair: boolean): void {
  for (const [invariant, violation] of damageIn(next)) {
    if (!damageIn(base.json).has(invariant)) {
      const message = `The change would damage the table. ${violation.title}. ${violation.evidence[0] ?? ''}`;
      throw new LakewrightError('unsafe-operation', message, {
        hint: 'Nothing was changed. Plan the change again without that part.',
      });
    }
    if (!isRepair) throw damagedBase(violation, base.file);
  }
}

export function requireSoundRows(metadata: TableMetadata, rows: ManifestFile[]): void {
  const hasDeletes = rows.some(holdsDeletes);
  for (const row of rows) {
    for (const invariant of ROW_INVARIANTS) {
      const violation = invariant.check({ metadata, row, hasDeletes, entries: [] });
      if (violation && !violation.isAdvice) throw damagedBase(violation, row.manifest_path);
    }
  }
}

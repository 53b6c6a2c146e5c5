import type { FileChanges } from '../../model/data-file';
import { allPaths, idsOf, lastOf, pathByIds } from '../../model/field-paths';
import { childrenOf, typeName } from '../../model/schema';
import { DeltaFile } from '../data-file';
import { DeltaDefinition } from '../definition';
import { raisedProtocol } from '../evolution/upgrades';
import { FEATURES, supportedFeatures } from '../features';
import type { Metadata, Protocol } from '../log/actions';
import { TYPE_CHANGES } from '../property-names';
import type { DeltaSnapshot } from '../snapshot';

/** What a revert must heed where a feature has been dropped since its commit. */

/** A dropped feature comes back only if the revert needs it, or takes back its drop. */
export function revertedProtocol(
  parent: DeltaSnapshot,
  commit: DeltaSnapshot,
  later: DeltaSnapshot,
  metadata: Metadata,
  { added }: FileChanges,
): Protocol {
  const { protocol } = parent.definition;
  const isNeeded = (name: string) =>
    !commit.definition.supports(name) ||
    // Returning files bring their row ids, and an unknown feature may ask anything of them.
    name === 'rowTracking' ||
    !FEATURES.has(name) ||
    new DeltaDefinition(protocol, metadata).calls(FEATURES.get(name)?.usage ?? {}) ||
    (name === 'deletionVectors' && added.some((file) => DeltaFile.of(file).add.deletionVector));
  const missing = [...supportedFeatures(protocol)].filter(
    (name) => !later.definition.supports(name),
  );
  return raisedProtocol(later.definition, missing.filter(isNeeded));
}

/** Whether files may hold a column in a narrower type, while `live` records no type change. */
export function isWidenedOffRecord(written: DeltaDefinition, live: DeltaDefinition): boolean {
  const recorded = ({ rawFields }: DeltaDefinition) =>
    rawFields.filter(({ metadata }) => TYPE_CHANGES in metadata).map(({ path }) => path);
  if (recorded(live).length > 0) return false;
  if (recorded(written).some((path) => live.rawFields.some((field) => field.path === path)))
    return true;
  return allPaths(written.schema).some((path) => {
    const [{ type }, now] = [lastOf(path), pathByIds(live.schema, idsOf(path))];
    if (!now || childrenOf(type).length > 0 || ['void', 'string'].includes(type.kind)) return false;
    return typeName(type) !== typeName(lastOf(now).type);
  });
}

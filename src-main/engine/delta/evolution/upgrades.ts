import type { Upgrade } from '../../../contract/schema';
import { lockedOutBy } from '../../model/engine-support';
import type { TableDesign } from '../../model/evolution';
import type { DeltaDefinition } from '../definition';
import {
  FEATURES,
  lowestProtocol,
  mergeProtocols,
  NAMED_WRITER,
  namedProtocol,
  supportedFeatures,
} from '../features';
import type { Protocol } from '../log/actions';

const TITLES: Partial<Record<string, string>> = {
  checkConstraints: 'CHECK constraints',
  v2Checkpoint: 'V2 checkpoints',
};

/** A table that has the preview of a feature keeps using the preview's name. */
export function featureName(definition: DeltaDefinition, feature: string): string {
  const preview = `${feature}-preview`;
  return !definition.supports(feature) && definition.supports(preview) ? preview : feature;
}

export function upgradeTo(feature: string): Upgrade {
  const known = FEATURES.get(feature);
  return {
    feature,
    title: TITLES[feature] ?? known?.title.toLowerCase() ?? feature,
    affects: known?.reader ? 'readers and writers' : 'writers',
    locksOut: lockedOutBy('delta', feature),
  };
}

/** These affect readers only once used, so they need consent even if the protocol has them. */
const CONSENT_TO_USE = ['columnMapping', 'typeWidening'];

export function needsConsent(definition: DeltaDefinition, feature: string): boolean {
  const name = featureName(definition, feature);
  return CONSENT_TO_USE.includes(feature) ? !definition.uses(name) : !definition.supports(name);
}

/** The lowest protocol that also supports these features, which may be the table's own. */
export function raisedProtocol(definition: DeltaDefinition, features: string[]): Protocol {
  const { protocol } = definition;
  const missing = features.filter((name) => !definition.supports(featureName(definition, name)));
  if (missing.length === 0) return protocol;
  const isLegacy =
    protocol.minWriterVersion < NAMED_WRITER && missing.every((name) => FEATURES.get(name)?.legacy);
  return mergeProtocols(protocol, isLegacy ? lowestProtocol(missing) : namedProtocol(missing));
}

/** The table's features that a design has dropped. */
export function droppedFeatures(
  { protocol }: DeltaDefinition,
  { supported }: TableDesign,
): string[] {
  return [...supportedFeatures(protocol)].filter(
    (name) => !supported?.some((kept) => kept.name === name),
  );
}

/** The protocol that a design needs. After a drop it has legacy versions if any say just that. */
export function protocolFor(definition: DeltaDefinition, design: TableDesign): Protocol {
  const [raised, dropped] = [
    raisedProtocol(definition, design.features),
    droppedFeatures(definition, design),
  ];
  if (dropped.length === 0) return raised;
  const kept = [...supportedFeatures(raised)].filter((name) => !dropped.includes(name));
  if (kept.length === 0) return { minReaderVersion: 1, minWriterVersion: 1 };
  const legacy = lowestProtocol(kept);
  const isExact =
    legacy.minWriterVersion < NAMED_WRITER && supportedFeatures(legacy).size === kept.length;
  return isExact ? legacy : namedProtocol(kept);
}

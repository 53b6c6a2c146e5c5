import type { Upgrade } from '../../../contract/schema';
import type { DeltaDefinition } from '../definition';
import { FEATURES, lowestProtocol, mergeProtocols, NAMED_WRITER, namedProtocol } from '../features';
import type { Protocol } from '../log/actions';

const VERSIONING = "Delta Lake's documentation, on versioning";
const sparkBefore = (version: string) => ({
  engine: `Spark with Delta Lake before ${version}`,
  source: VERSIONING,
});
const deltaRs = (what: string) => ({
  engine: `delta-rs 1.7's ${what}`,
  source: "Lakewright's tests",
});
const PYARROW = deltaRs('PyArrow reader');

/** Engines documented or tested to reject a feature. Unlisted ones may reject it too. */
const LOCKED_OUT: Partial<Record<string, Upgrade['locksOut']>> = {
  columnMapping: [sparkBefore('1.2'), PYARROW, deltaRs('compaction'), deltaRs('schema merging')],
  typeWidening: [sparkBefore('4.0'), deltaRs('reads and writes, all of them')],
  timestampNtz: [sparkBefore('2.4')],
  deletionVectors: [sparkBefore('2.3'), PYARROW],
  variantType: [sparkBefore('4.0')],
  v2Checkpoint: [sparkBefore('3.0')],
  changeDataFeed: [sparkBefore('2.0')],
  checkConstraints: [sparkBefore('0.8')],
};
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
    locksOut: LOCKED_OUT[feature] ?? [],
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

import type { ProtocolFeature } from '../../../contract/schema';
import type { TableDesign } from '../../model/evolution';
import { allFields } from '../../model/schema';
import { CLUSTERING_DOMAIN, clusteringPaths } from '../domains';
import { supportedFeatures } from '../features';
import type { Protocol } from '../log/actions';
import { constraintName, constraintsOf } from '../property-names';
import type { DeltaSnapshot } from '../snapshot';
import { MAX_COLUMN_ID } from '../write/settled-metadata';
import { schemaWithRules } from './column-rules';
import { removalOf } from './removable-features';
import { upgradeTo } from './upgrades';

/** Spark shows a table's description as this property, and sets it through it. */
export const COMMENT = 'comment';

export function featuresIn(protocol: Protocol): ProtocolFeature[] {
  return [...supportedFeatures(protocol)].sort().map((name) => {
    const { title, affects } = upgradeTo(name);
    return { name, title, affects, isRemovable: removalOf(name) !== undefined };
  });
}

export function designOf({ definition, state }: DeltaSnapshot): TableDesign {
  const { schema, metadata, protocol, partitionFields, mappingMode } = definition;
  const entries = Object.entries(metadata.configuration);
  return {
    schema: schemaWithRules(definition),
    properties: {
      ...Object.fromEntries(entries.filter(([key]) => constraintName(key) === undefined)),
      ...(typeof metadata.description === 'string' && { [COMMENT]: metadata.description }),
    },
    constraints: Object.fromEntries(
      constraintsOf(metadata.configuration).map(([name, sql]) => [name.toLowerCase(), sql]),
    ),
    partitioning: partitionFields.map(({ name, identity }) => ({
      name,
      transform: 'identity',
      source: [identity],
    })),
    clustering: clusteringPaths(state.domains.get(CLUSTERING_DOMAIN)),
    sortOrder: null,
    identifiers: null,
    supported: featuresIn(protocol),
    features: mappingMode === 'none' ? [] : ['columnMapping'],
    lastId: allFields(schema).reduce(
      (highest, { id = 0 }) => Math.max(highest, id),
      Number(metadata.configuration[MAX_COLUMN_ID]) || 0,
    ),
  };
}

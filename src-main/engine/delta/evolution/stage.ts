import { isDeepStrictEqual } from 'node:util';
import { refuse } from '../../../contract/errors';
import type { PlanItem } from '../../../contract/plans';
import { stringifyJson } from '../../codecs/json';
import type { StagedChange } from '../../model/commit';
import type { Alteration, EvolutionStep, TableDesign } from '../../model/evolution';
import { pathByIds } from '../../model/field-paths';
import { allFields } from '../../model/schema';
import type { Task } from '../../util/task';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import { DeltaDefinition } from '../definition';
import { CLUSTERING_DOMAIN, clusteringPaths } from '../domains';
import { describeProtocol, supportedFeatures } from '../features';
import type { Domain, Metadata, Protocol } from '../log/actions';
import { CONSTRAINT_PREFIX } from '../property-names';
import type { DeltaSnapshot } from '../snapshot';
import type { CommitDraft } from '../write/commit';
import { stage } from '../write/staging';
import { BARRIER_COMMITS, commitBehindBarrier } from './barrier';
import { COMMENT } from './design';
import { needsBarrier } from './drop-feature';
import { PROTECTED_BEFORE } from './removable-features';
import { SchemaWriter } from './schema-json';
import { schemaPeriodsOf } from './schema-periods';
import { droppedFeatures, featureName, needsConsent, protocolFor } from './upgrades';

/** In Spark's words, so that DESCRIBE HISTORY and its readers understand. */
function operationOf(step: EvolutionStep): string {
  switch (step.op) {
    case 'add':
    case 'restore':
      return 'ADD COLUMNS';
    case 'drop':
      return 'DROP COLUMNS';
    case 'rename':
      return 'RENAME COLUMN';
    case 'property':
      return step.value === null ? 'UNSET TBLPROPERTIES' : 'SET TBLPROPERTIES';
    case 'constraint':
      return step.condition === null ? 'DROP CONSTRAINT' : 'ADD CONSTRAINT';
    case 'cluster':
      return 'CLUSTER BY';
    case 'drop-feature':
      return 'DROP FEATURE';
    default:
      return 'CHANGE COLUMN';
  }
}

function operationName(steps: EvolutionStep[]): string {
  const [only = '', ...others] = new Set(steps.map(operationOf));
  if (others.length === 0) return only;
  return steps.every(({ op }) => op === 'property') ? 'SET TBLPROPERTIES' : 'UPDATE SCHEMA';
}

export function protocolItems(before: Protocol, after: Protocol): PlanItem[] {
  const [had, has] = [supportedFeatures(before), supportedFeatures(after)];
  const [was, is] = [describeProtocol(before), describeProtocol(after)];
  const features = [...has].filter((name) => !had.has(name));
  const dropped = [...had].filter((name) => !has.has(name));
  return [
    ...(was === is
      ? []
      : [{ topic: 'protocol', key: 'Protocol', before: was, after: is } as const]),
    ...features.map(
      (key) => ({ topic: 'protocol', key, before: null, after: 'supported' }) as const,
    ),
    ...dropped.map(
      (key) => ({ topic: 'protocol', key, before: 'supported', after: null }) as const,
    ),
  ];
}

/** Moves the `comment` property to the description, unless it is as the table has it. */
function described({ description, configuration }: Metadata, { properties }: TableDesign) {
  const { [COMMENT]: comment, ...others } = properties;
  const stored = configuration[COMMENT];
  if (comment !== (description ?? stored)) return { description: comment, properties: others };
  return {
    description,
    properties: stored === undefined ? others : { ...properties, [COMMENT]: stored },
  };
}

function clusteringChange({ state }: DeltaSnapshot, { clustering }: TableDesign): Domain[] {
  if (isDeepStrictEqual(clustering, clusteringPaths(state.domains.get(CLUSTERING_DOMAIN))))
    return [];
  const configuration = stringifyJson({ clusteringColumns: clustering });
  return [{ domain: CLUSTERING_DOMAIN, configuration, removed: false }];
}

export async function definitionAfter(
  base: DeltaSnapshot,
  { design, steps }: Alteration,
  task: Task,
): Promise<DeltaDefinition> {
  const { definition } = base;
  const restored = steps.flatMap((step) => (step.op === 'restore' ? allFields([step.field]) : []));
  const past = restored.length > 0 ? (await schemaPeriodsOf(base, task)).periods.toReversed() : [];
  const widening = featureName(definition, 'typeWidening');
  const dropped = droppedFeatures(definition, design);
  const hasBarrier = dropped.some(needsBarrier);
  const version = base.state.version + 1 + (hasBarrier ? BARRIER_COMMITS : 0);
  const writer = new SchemaWriter(
    new Set(restored.map(({ identity }) => identity)),
    // Readers of `typeWidening-preview` expect each type change to record its table version.
    widening === 'typeWidening' ? {} : { tableVersion: version },
    definition.supports(widening),
    { typeChanges: dropped.includes(widening), mapping: dropped.includes('columnMapping') },
  );
  const schema = writer.write(design.schema, [
    definition,
    ...past.map((period) => period.definition),
  ]);
  const constraints = Object.entries(design.constraints ?? {}).map(
    ([name, condition]) => [CONSTRAINT_PREFIX + name, condition] as const,
  );
  const recordsTimes =
    design.properties['delta.enableInCommitTimestamps']?.toLowerCase() === 'true';
  const { description, properties: settings } = described(definition.metadata, design);
  const protection = hasBarrier ? { [PROTECTED_BEFORE]: String(version) } : {};
  const properties = Object.entries({ ...settings, ...protection }).filter(
    ([key]) => recordsTimes || (key !== ENABLEMENT_VERSION && key !== ENABLEMENT_TIMESTAMP),
  );
  return new DeltaDefinition(protocolFor(definition, design), {
    ...definition.metadata,
    description,
    schemaString: stringifyJson(schema),
    partitionColumns: design.partitioning.map(
      ({ name, source }) => pathByIds(design.schema, source)?.[0]?.name ?? name,
    ),
    configuration: Object.fromEntries([...properties, ...constraints]),
  });
}

export async function stageAlter(
  base: DeltaSnapshot,
  alteration: Alteration,
  task: Task,
): Promise<StagedChange> {
  const { design, steps, clauses, items, risks, restsOnData } = alteration;
  const definition = await definitionAfter(base, alteration, task);
  refuse(definition.writeRefusal());
  // The preview of type widening records the version that the change lands at.
  const namesVersion =
    featureName(definition, 'typeWidening') !== 'typeWidening' &&
    steps.some(({ op }) => op === 'retype');
  const dropped = droppedFeatures(base.definition, design);
  const isPinned = restsOnData || namesVersion || dropped.length > 0;
  const draft: CommitDraft = {
    operation: operationName(steps),
    parameters: {
      clauses: JSON.stringify(clauses),
      ...(dropped.length > 0 && { featureName: dropped.join(), truncateHistory: 'false' }),
    },
    metrics: {},
    reads: { kind: isPinned ? 'pinned' : 'nothing' },
    definition,
    adds: [],
    removes: [],
    domains: clusteringChange(base, design),
  };
  const staged = stage(base, draft, {
    files: { added: [], removed: [] },
    items: [...items, ...protocolItems(base.definition.protocol, definition.protocol)],
    risks,
  });
  const isUpgrade = design.features.some((name) => needsConsent(base.definition, name));
  return {
    ...staged,
    ...((isUpgrade || dropped.length > 0) && { undo: () => null }),
    ...(dropped.some(needsBarrier) && {
      commit: (during, options) => commitBehindBarrier(base, draft, dropped, during, options),
    }),
  };
}

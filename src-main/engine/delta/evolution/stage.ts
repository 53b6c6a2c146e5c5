import { refuse } from '../../../contract/errors';
import type { PlanItem } from '../../../contract/plans';
import { stringifyJson } from '../../codecs/json';
import type { StagedChange } from '../../model/commit';
import type { Alteration, EvolutionStep } from '../../model/evolution';
import { pathByIds } from '../../model/field-paths';
import { allFields } from '../../model/schema';
import type { Task } from '../../util/task';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import { DeltaDefinition } from '../definition';
import { describeProtocol, supportedFeatures } from '../features';
import type { Protocol } from '../log/actions';
import { CONSTRAINT_PREFIX } from '../property-names';
import type { DeltaSnapshot } from '../snapshot';
import { stage } from '../write/staging';
import { SchemaWriter } from './schema-json';
import { schemaPeriodsOf } from './schema-periods';
import { featureName, needsConsent, raisedProtocol } from './upgrades';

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
  const had = supportedFeatures(before);
  const [was, is] = [describeProtocol(before), describeProtocol(after)];
  const features = [...supportedFeatures(after)].filter((name) => !had.has(name));
  return [
    ...(was === is
      ? []
      : [{ topic: 'protocol', key: 'Protocol', before: was, after: is } as const]),
    ...features.map(
      (key) => ({ topic: 'protocol', key, before: null, after: 'supported' }) as const,
    ),
  ];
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
  const writer = new SchemaWriter(
    new Set(restored.map(({ identity }) => identity)),
    // Readers of `typeWidening-preview` expect each type change to record its table version.
    widening === 'typeWidening' ? {} : { tableVersion: base.state.version + 1 },
    definition.supports(widening),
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
  const properties = Object.entries(design.properties).filter(
    ([key]) => recordsTimes || (key !== ENABLEMENT_VERSION && key !== ENABLEMENT_TIMESTAMP),
  );
  return new DeltaDefinition(raisedProtocol(definition, design.features), {
    ...definition.metadata,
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
  const staged = stage(
    base,
    {
      operation: operationName(steps),
      parameters: { clauses: JSON.stringify(clauses) },
      metrics: {},
      reads: { kind: restsOnData || namesVersion ? 'pinned' : 'nothing' },
      definition,
      adds: [],
      removes: [],
      domains: [],
    },
    {
      files: { added: [], removed: [] },
      items: [...items, ...protocolItems(base.definition.protocol, definition.protocol)],
      risks,
    },
  );
  const isUpgrade = design.features.some((name) => needsConsent(base.definition, name));
  return isUpgrade ? { ...staged, undo: () => null } : staged;
}

import { messageOf, unsafe } from '../../../contract/errors';
import type { Upgrade } from '../../../contract/schema';
import {
  isJsonObject,
  jsonText,
  member,
  stringifyJson,
  type Fitted,
  type Json,
} from '../../codecs/json';
import { parseDataType } from '../../expression';
import type { Declaration } from '../../model/declaration';
import type { Evolution } from '../../model/evolution';
import { type DataType } from '../../model/schema';
import { rethrowPastLimit } from '../../util/limits';
import { DeltaDefinition } from '../definition';
import { lowestProtocol } from '../features';
import { MAPPING_MODE } from '../property-names';
import { serialiseType } from '../schema';
import { DeltaSnapshot } from '../snapshot';
import { SPARK_RULES } from '../spark-rules';
import { breakage, columnDeclaration, declarationOf, following } from './declaration';
import { designOf } from './design';
import { TYPE_WIDENING } from './properties';
import { requirementsOf } from './requirements';
import { DeltaEvolutionRules } from './rules';
import { schemaPeriodsOf } from './schema-periods';
import { stageAlter } from './stage';

const TYPES =
  'string boolean tinyint smallint int bigint float double decimal(18,2) date timestamp timestamp_ntz binary variant';

function storedType(type: DataType): DataType {
  if (type.kind === 'void') throw unsafe('Files cannot hold a void column.', 'Choose a type.');
  serialiseType(type);
  return type;
}

function sparkProperties({ feature }: Upgrade): Record<string, string> {
  if (feature === 'columnMapping') return { [MAPPING_MODE]: 'name' };
  if (feature === 'typeWidening') return { [TYPE_WIDENING]: 'true' };
  // Spark enables any other feature by itself when a statement needs it.
  return ['timestampNtz', 'variantType', 'allowColumnDefaults'].includes(feature)
    ? { [`delta.feature.${feature}`]: 'supported' }
    : {};
}

export function deltaEvolution(base: DeltaSnapshot): Evolution {
  const rules = new DeltaEvolutionRules(base);
  return {
    design: designOf(base),
    types: TYPES.split(' ').map(parseDataType),
    canRepartition: false,
    hasInitialDefaults: false,
    nullParentsCount: true,
    sparkName: `delta.\`${base.log.root.replaceAll('`', '``')}\``,
    periods: (task) => schemaPeriodsOf(base, task),
    declaration: () => declarationOf(base.definition),
    async pastDeclaration(version, task) {
      if (version) return declarationOf(DeltaSnapshot.of(version).definition);
      const { periods, oldest = base.definition } = await schemaPeriodsOf(base, task);
      return declarationOf(periods.at(-2)?.definition ?? oldest);
    },
    following: (stated) => following(base.definition, stated),
    breakage,
    requirements: (design) => requirementsOf(base.definition, design),
    visibleSnapshots: () => Promise.resolve([base]),
    storedType,
    promotes: (from, to) => rules.promotes(from, to),
    dependants: (design, path) => [
      ...new Set(rules.dependants.of(design, path).map(({ label }) => label)),
    ],
    apply: (design, step) => rules.apply(design, step),
    sparkRules: SPARK_RULES,
    sparkSetsDefaults: true,
    sparkProperties,
    stage: (alteration, task) => stageAlter(base, alteration, task),
  };
}

/** From Spark's JSON for a struct, or a `metaData` action. */
export function readDeltaSchema(json: Json): Fitted<Declaration> | undefined {
  const text = member(member(json, 'metaData') ?? json, 'schemaString') ?? stringifyJson(json);
  const fields = member(member(json, 'schema') ?? json, 'fields');
  const isIceberg = Array.isArray(fields) && fields.some((f) => isJsonObject(f) && 'required' in f);
  if (isIceberg) return undefined;
  try {
    const definition = new DeltaDefinition(lowestProtocol([]), {
      id: '',
      schemaString: jsonText(text),
      partitionColumns: [],
      configuration: {},
    });
    return { data: { ...columnDeclaration(definition), constraints: undefined } };
  } catch (error) {
    rethrowPastLimit(error, 'schema');
    return { fault: messageOf(error) };
  }
}

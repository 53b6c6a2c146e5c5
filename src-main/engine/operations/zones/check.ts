import { invalidInput, LakewrightError } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { Intent } from '../../../contract/intents';
import { note, type Risk, warning } from '../../../contract/plans';
import { listed } from '../../../contract/text';
import { dependsOnZone, inZone, referencedColumns, type Expression } from '../../expression';
import type { Assignment } from '../../expression/assignment';
import { inputsOf, mapColumns } from '../../expression/tree';
import { needsInstant } from '../../expression/zones';
import type { Field } from '../../model/schema';
import { TimeZone } from '../../model/time-zone';
import type { PlanningContext } from '../plans/derivation';
import { contradiction, tableRules } from './evidence';
import { zonelessColumns } from './zoneless';

/** The parts of a change that may depend on the time zone, over the base snapshot's columns. */
export interface ZoneUse {
  conditions?: Expression[];
  /** Assignments to existing rows. */
  assignments?: Assignment[];
  /** The values of inserted rows. */
  values?: Expression[];
  inserts?: boolean;
  /** Columns by which rows are compared with each other. */
  compared?: Field[];
  /** Whether every column is checked, as Spark evaluates even the rows that it only copies. */
  isEveryColumn?: boolean;
}

const HOW = withParts`Give the time zone of the jobs that write this table, with ${{ option: 'timeZone' }}`;

type Asked = Intent | { timeZone?: string };

const statedZone = (intent: Asked) => ('timeZone' in intent ? intent.timeZone : undefined);

export const zoneOf = (intent: Asked) => TimeZone.parse(statedZone(intent));

/** The stated time zone's name, even if it is UTC. Undefined if none is stated. */
export const statedZoneName = (intent: Asked) =>
  statedZone(intent) && (zoneOf(intent)?.name ?? 'UTC');

export function planningInZone(planning: PlanningContext, intent: Intent): PlanningContext {
  return { ...planning, zone: zoneOf(intent), statedZone: statedZoneName(intent) };
}

/** The columns that refuse a timestamp without a time zone, since nothing says which is meant. */
export async function columnsNeedingZone({ base, task }: PlanningContext, intent: Intent) {
  return statedZone(intent) ? [] : (await zonelessColumns(base, task)).map(({ name }) => name);
}

function refusal(message: string, examples = ''): LakewrightError {
  return invalidInput(message, ['Nothing was changed. ', ...HOW, `${examples}.`]);
}

/** Refuses a change that depends on a time zone which is unknown, or contradicts the rows. */
export async function checkZone(
  planning: Omit<PlanningContext, 'files'>,
  intent: Asked,
  use: ZoneUse,
): Promise<Risk[]> {
  const { base, task, zone } = planning;
  const { conditions = [], assignments = [], values = [], compared = [], isEveryColumn } = use;
  const isStated = statedZone(intent) !== undefined;
  const assigned = assignments.flatMap(({ path }) => path.slice(0, 1));
  const rules = tableRules(base);
  const rechecked = rules
    .map(({ holds }) => holds)
    .filter((holds) => isEveryColumn ?? inputsOf(holds).some((field) => assigned.includes(field)));
  const evaluated = [
    ...conditions,
    ...values,
    ...assignments.flatMap(({ value }) => value ?? []),
    ...rechecked,
  ];
  const named = new Set([
    ...evaluated.flatMap((one) => referencedColumns(one).flat()),
    ...assigned,
    ...compared,
  ]);
  const zoneless = (await zonelessColumns(base, task)).flatMap(({ name, isMixed }) =>
    base.schema.filter((field) => field.name === name).map((field) => ({ field, isMixed })),
  );
  const needed = zoneless.filter(
    ({ field, isMixed }) =>
      isEveryColumn ??
      (assigned.includes(field) ||
        (isMixed && named.has(field)) ||
        evaluated.some((one) => needsInstant(one, (column) => column === field))),
  );
  const telling = rules.filter(
    ({ holds, readsClock }) =>
      !readsClock &&
      (dependsOnZone(holds) || zoneless.some(({ field }) => inputsOf(holds).includes(field))),
  );
  const matters =
    needed.length > 0 ||
    evaluated.some(dependsOnZone) ||
    (use.inserts === true && telling.length > 0);
  if (!matters) return [];

  const contradicted = await contradiction(planning, telling);
  const fitting = contradicted?.fitting;
  const [name, titles] = [zone?.name ?? 'UTC', listed(telling.map(({ title }) => title))];
  const doubt = `Going by ${titles}, the rows of this table were not all written in ${name}`;
  if (fitting)
    throw refusal(`${doubt}, and this change depends on the time zone. They fit ${fitting}.`);
  if (contradicted && !isStated)
    throw refusal(`${doubt}, nor in any other one zone, and this change depends on the time zone.`);
  if (needed.length > 0 && !isStated) {
    throw refusal(
      `The log records no time zone for the partition values of ${listed(needed.map(({ field }) => field.name))}, and this change depends on it.`,
      ', such as UTC or America/Los_Angeles',
    );
  }
  return contradicted
    ? [
        warning(
          'mixed-time-zones',
          `${doubt}, nor in any other one zone. This change uses ${name}.`,
        ),
      ]
    : [
        note(
          'time-zone',
          `Times without a zone, and the days and hours of instants, are those of ${name}.`,
        ),
      ];
}

/** A new constraint's condition, as it is meant in the stated zone. Refuses as `checkZone` does. */
export async function conditionInZone(
  subject: Omit<PlanningContext, 'files'> & { timeZone?: string },
  condition: Expression,
): Promise<Expression> {
  const zone = zoneOf(subject);
  const overBase = mapColumns(condition, (path) =>
    path.map(
      (field) => subject.base.schema.find(({ identity }) => identity === field.identity) ?? field,
    ),
  );
  await checkZone({ ...subject, zone }, subject, { conditions: [overBase] });
  return inZone(condition, zone);
}

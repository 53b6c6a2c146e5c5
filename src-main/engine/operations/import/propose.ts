import { invalidInput } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { IntentOf } from '../../../contract/intents';
import { REPLACE_ALL, type ColumnChoice } from '../../../contract/intents/imports';
import { note, type Risk, warning } from '../../../contract/plans';
import { objectionTo } from '../../../contract/schema';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { plural } from '../../../contract/text';
import { inZone, parsePredicate, toDuckDb, typeSql } from '../../expression';
import type { Alteration } from '../../model/evolution';
import { childrenOf, mapChildren, type Field, type Schema } from '../../model/schema';
import type { WriteConstraints, WriteTarget } from '../../model/writing';
import {
  indexOfName,
  inferSchema,
  loadSource,
  nameKey,
  type LoadedSource,
  type SourceField,
} from '../../sources';
import { ABSENT } from '../../sources/absence';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { requireAllowed } from '../requirements';
import { validateEdits } from '../schema/check';
import { upgradeRisk } from '../schema/wording';
import { matching } from '../selection';
import { proposeEdit } from '../writing/edit';
import { targetOf } from '../writing/job';
import { columnsNeedingZone, planningInZone, statedZoneName } from '../zones/check';
import { excludedBy, filesLabel, rowsByShape, withChoices } from './columns';

/** An edit for each field that the table lacks, at any depth. */
function additions(own: Field[], offered: Field[], parent: string[] = []): SchemaEdit[] {
  return offered.flatMap((field): SchemaEdit[] => {
    const match = own[indexOfName(own, field.name)];
    if (!match)
      return [
        {
          op: 'add',
          column: [...parent, field.name],
          type: typeSql(field.type),
          nullable: field.nullable,
        },
      ];
    if (match.type.kind !== field.type.kind) return [];
    return additions(childrenOf(match.type), childrenOf(field.type), [...parent, match.name]);
  });
}

/** New columns are judged like any other change of schema. */
async function alterationOf(planning: PlanningContext, wanted: SchemaEdit[]): Promise<Alteration> {
  requireAllowed(planning.base, 'alter');
  const { edits, design, steps, restsOnData, upgrades } = await validateEdits(planning, wanted);
  const objection = objectionTo(edits);
  if (objection) throw objection;
  const risks = [
    ...[...upgrades.values()].map(upgradeRisk),
    ...edits.flatMap(({ notes }) => notes),
  ];
  return {
    design,
    steps,
    clauses: edits.map(({ clause }) => clause),
    items: [],
    risks,
    restsOnData,
  };
}

async function newColumns(planning: PlanningContext, { source, columns = [] }: IntentOf<'import'>) {
  const { context, base, task } = planning;
  const inferred = await inferSchema(context, source, base.schema, task);
  const edits = additions(base.schema, withChoices(inferred.schema, columns));
  if (edits.length === 0) return {};
  const doubts = inferred.doubts.filter(({ column }) => indexOfName(base.schema, column) < 0);
  return {
    alteration: await alterationOf(planning, edits),
    doubts: doubts.map(({ risk }) => risk),
  };
}

function requireFitting(choices: ColumnChoice[], before: Schema, after: Schema): void {
  for (const { name, as, type, required } of choices.filter((one) => !one.exclude)) {
    if (indexOfName(after, as ?? name) < 0)
      throw invalidInput(
        `The table has no column ${as ?? name}.`,
        withParts`Add it with ${{ action: 'alter', cli: '--add-columns' }}.`,
      );
    if ((type ?? required) && indexOfName(before, as ?? name) >= 0)
      throw invalidInput(
        `The table has ${as ?? name} already, so its type stands.`,
        withParts`Change it with ${{ action: 'alter' }} first.`,
      );
  }
}

function isFilled({ defaults, generated, identities }: WriteConstraints, field: Field): boolean {
  return defaults.has(field) || generated.has(field) || identities.has(field);
}

/** Once a struct is loaded, a field that was left out cannot be told from a null. */
function withInnerDefaults(writeConstraints: WriteConstraints, { type }: Field): Field['type'] {
  return mapChildren(type, (child): SourceField => {
    const fallback = writeConstraints.defaults.get(child);
    const field = { ...child, type: withInnerDefaults(writeConstraints, child) };
    if (typeof fallback !== 'object') return field;
    // A default that we cannot apply must not turn into null.
    return fallback.value === undefined
      ? { ...field, nullable: false }
      : { ...field, whenAbsent: fallback.value };
  });
}

/** The table's columns as the reader must find them. One that the table fills in may be absent. */
function fieldsToRead(
  { schema, layout: { writeConstraints } }: WriteTarget,
  before: Schema,
  choices: ColumnChoice[],
) {
  const renames = choices.filter(({ as, exclude }) => as !== undefined && !exclude);
  return schema.map((field): SourceField => {
    const renamed = renames.find(({ as = '' }) => nameKey(as) === nameKey(field.name));
    const isTaken = renames.some(({ name }) => nameKey(name) === nameKey(field.name));
    return {
      ...field,
      type: withInnerDefaults(writeConstraints, field),
      nullable: field.nullable || isFilled(writeConstraints, field),
      // The empty name matches no column of a source file, so the field reads as absent.
      sourceName: renamed?.name ?? (isTaken ? '' : undefined),
      isChosen: indexOfName(before, field.name) < 0 || undefined,
    };
  });
}

function absences(
  { schema, layout: { writeConstraints } }: WriteTarget,
  loaded: LoadedSource,
): Risk[] {
  const absent = schema.filter(({ name }) => !loaded.present.some((field) => field.name === name));
  const names = (fields: Field[]) => fields.map(({ name }) => name).join(', ');
  const [filled, empty] = [true, false].map((is) =>
    absent.filter((field) => isFilled(writeConstraints, field) === is),
  ) as [Field[], Field[]];
  if (loaded.rows === 0) return [warning('no-rows', `There are no rows in ${filesLabel(loaded)}.`)];
  return [
    ...(empty.length > 0
      ? [
          warning(
            'absent-columns',
            `The new rows will have null in ${names(empty)}, which the files lack.`,
          ),
        ]
      : []),
    ...(filled.length > 0 ? [note('filled-columns', `The table fills in ${names(filled)}.`)] : []),
  ];
}

export async function proposeImport(
  given: PlanningContext,
  intent: IntentOf<'import'>,
): Promise<Proposal> {
  const planning = planningInZone(given, intent);
  const { context, base, task } = planning;
  const { source, columns = [], replace } = intent;
  requireAllowed(base, 'append');
  const { alteration, doubts = [] } = intent.addColumns ? await newColumns(planning, intent) : {};
  const target = await targetOf(planning, { alteration });
  requireFitting(columns, base.schema, target.schema);
  const needing = await columnsNeedingZone(planning, intent);
  const filled = target.schema.filter((field) => isFilled(target.layout.writeConstraints, field));
  const fields = [
    ...fieldsToRead(target, base.schema, columns).map((field) => ({
      ...field,
      needsZone: needing.includes(field.name),
    })),
    ...(filled.length > 0 ? [ABSENT] : []),
  ];
  const loaded = await loadSource(context, source, fields, task, {
    excluded: excludedBy(columns),
    known: base.schema,
    statedZone: statedZoneName(intent),
  });
  const old = replace === undefined ? undefined : await matching(planning, replace);
  // The new rows must match the condition whose rows they replace.
  const bounds =
    replace === undefined ? [] : [inZone(parsePredicate(replace, target.schema), planning.zone)];
  const verb =
    replace === undefined ? 'Append' : replace === REPLACE_ALL ? 'Overwrite with' : 'Replace with';
  return proposeEdit(planning, {
    intent: { ...intent, source: loaded.source },
    title: () => `${verb} ${plural(loaded.rows, 'row')}`,
    source: { bytes: loaded.bytes, fingerprint: [loaded.digest] },
    alteration,
    risks: [...doubts, ...absences(target, loaded), ...loaded.notes],
    predicate: old?.predicate,
    files: old?.files ?? null,
    whole: old?.whole,
    use: { conditions: bounds, inserts: true },
    whenIdle: 'There are no rows to add.',
    async find(session, scanned) {
      const conditions = bounds.map((bound) => toDuckDb(bound, target.schema));
      return {
        deletes: conditions.map((condition) => `FROM (${scanned}) WHERE ${condition}`),
        inserts: await rowsByShape(session, loaded, target.schema, filled),
        rules: conditions.map((condition) => ({
          isBroken: `(${condition}) IS NOT TRUE`,
          fault: `is outside the rows being replaced (${replace ?? ''})`,
        })),
      };
    },
  });
}

import type { ColumnState, DraftColumn, SchemaCheck, Verdict } from '../../../contract/schema';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { typeSql } from '../../expression';
import { fieldTypeSql } from '../../expression/syntax/data-types';
import { idsOf, isNamed, keyOf, namesOf } from '../../model/field-paths';
import {
  childrenOf,
  MAX_PRECISION,
  type DataType,
  type Field,
  type FieldPath,
} from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import { designDifferences, rulesOf } from './differences';
import { EditValidator } from './edit-validator';
import { withNewName } from './new-names';
import { TableData, type RemoteCheck, type EditContext } from './table-data';

const WORST_FIRST: Verdict[] = ['refused', 'rewrite', 'upgrade'];

export const worstVerdict = (edits: { verdict: Verdict }[]): Verdict =>
  WORST_FIRST.find((worst) => edits.some(({ verdict }) => verdict === worst)) ?? 'safe';

export async function validateEdits(
  subject: EditContext,
  edits: SchemaEdit[],
  { skipData = false, elsewhere }: { skipData?: boolean; elsewhere?: RemoteCheck } = {},
): Promise<EditValidator> {
  const { table, base, task } = subject;
  const evolution = table.evolution(base);
  const data = skipData ? null : new TableData(subject, evolution, elsewhere);
  const validator = new EditValidator(evolution, data, task);
  let pending = edits;
  for (const [index, written] of edits.entries()) {
    task.signal.throwIfAborted();
    const { changes } = await validator.consider(pending[index] ?? written);
    if (changes) pending = withNewName(pending, index);
  }
  return validator;
}

export function stateOf(field: Field): ColumnState {
  const { name, nullable, comment = '', default: value } = field;
  return {
    name,
    type: fieldTypeSql(field),
    nullable,
    comment,
    ...(value !== undefined && { default: value }),
  };
}

function widenings({ evolution }: EditValidator, from: DataType): string[] {
  const scale = from.kind === 'decimal' ? from.scale : 0;
  return [...evolution.types, { kind: 'decimal', precision: MAX_PRECISION, scale } as const]
    .filter((to) => typeSql(to) !== typeSql(from) && evolution.promotes(from, to))
    .map(typeSql);
}

/** The draft's fields, with each dropped one back behind the sibling that it followed. */
function withDropped(saved: Field[], drafted: Field[]): Field[] {
  const fields = [...drafted];
  const kept = new Set(drafted.map(({ identity }) => identity));
  const placeOf = (wanted?: Field) =>
    fields.findIndex(({ identity }) => identity === wanted?.identity);
  saved.forEach((field, index) => {
    if (!kept.has(field.identity)) fields.splice(placeOf(saved[index - 1]) + 1, 0, field);
  });
  return fields;
}

function columnsUnder(
  validator: EditValidator,
  parent: FieldPath,
  saved: Field[],
  drafted: Field[],
): DraftColumn[] {
  const originals = new Map(saved.map((field) => [field.identity, field]));
  const kept = new Set(drafted);
  return withDropped(saved, drafted).map((field) => {
    const path = [...parent, field];
    const original = originals.get(field.identity);
    const isDropped = !kept.has(field);
    const { kind } = field.type;
    return {
      ...stateOf(field),
      ids: idsOf(path),
      path: namesOf(path),
      fieldId: field.id ?? null,
      isNamed: isNamed(path),
      container: kind === 'struct' || kind === 'list' || kind === 'map' ? kind : null,
      saved: original ? stateOf(original) : null,
      isDropped,
      addedBy: validator.additions.get(keyOf(path)) ?? null,
      usedBy: isDropped ? [] : validator.evolution.dependants(validator.design, path),
      widenings: original ? widenings(validator, original.type) : [],
      children: isDropped
        ? []
        : columnsUnder(
            validator,
            path,
            original ? childrenOf(original.type) : [],
            childrenOf(field.type),
          ),
    };
  });
}

function draftColumns(validator: EditValidator): DraftColumn[] {
  return columnsUnder(validator, [], validator.evolution.design.schema, validator.design.schema);
}

export function describeCheck(base: Snapshot, validator: EditValidator): SchemaCheck {
  const { evolution, edits } = validator;
  const upgrades = [...validator.upgrades.values()];
  return {
    version: base.version,
    token: base.token,
    verdict: worstVerdict(edits),
    edits,
    upgrades,
    differences: designDifferences(
      evolution.design,
      validator.design,
      upgrades,
      evolution.breakage,
    ),
    columns: draftColumns(validator),
    rules: rulesOf(evolution.design),
    types: evolution.types.map(typeSql),
    canRepartition: evolution.canRepartition,
    hasInitialDefaults: evolution.hasInitialDefaults,
    refusal: base.refusals.alter ?? null,
  };
}

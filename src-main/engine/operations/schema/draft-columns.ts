import type { ColumnState, DraftColumn } from '../../../contract/schema';
import { typeSql } from '../../expression';
import { idsOf, isNamed, keyOf, namesOf } from '../../model/field-paths';
import {
  childrenOf,
  MAX_PRECISION,
  type DataType,
  type Field,
  type FieldPath,
} from '../../model/schema';
import type { EditValidator } from './edit-validator';

export function stateOf({ name, type, nullable, comment = '' }: Field): ColumnState {
  return { name, type: typeSql(type), nullable, comment };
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
  judge: EditValidator,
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
      addedBy: judge.additions.get(keyOf(path)) ?? null,
      usedBy: isDropped ? [] : judge.evolution.dependants(judge.design, path),
      widenings: original ? widenings(judge, original.type) : [],
      children: isDropped
        ? []
        : columnsUnder(
            judge,
            path,
            original ? childrenOf(original.type) : [],
            childrenOf(field.type),
          ),
    };
  });
}

export function draftColumns(judge: EditValidator): DraftColumn[] {
  return columnsUnder(judge, [], judge.evolution.design.schema, judge.design.schema);
}

import type { CheckedEdit } from '../../../contract/schema';
import type { EditOf } from '../../../contract/schema-edits';
import { typeSql } from '../../expression';
import type { SchemaPeriod } from '../../model/evolution';
import { fieldsUnder, idsOf, lastOf, pathByIds } from '../../model/field-paths';
import type { Field, FieldPath, Schema } from '../../model/schema';

export interface FormerColumn {
  /** The field as it was in the last schema that had it. */
  field: Field;
  lastSeen: SchemaPeriod;
}

/** The columns that the struct once had and has no longer, newest first. */
export function formerColumns(
  periods: SchemaPeriod[],
  schema: Schema,
  parent: FieldPath,
): FormerColumn[] {
  const seen = new Set(idsOf(fieldsUnder(schema, parent)));
  return periods.toReversed().flatMap((lastSeen) => {
    const then = pathByIds(lastSeen.schema, idsOf(parent));
    const isSameKind = then?.at(-1)?.type.kind === parent.at(-1)?.type.kind;
    const fields = then && isSameKind ? fieldsUnder(lastSeen.schema, then) : [];
    return fields
      .filter(({ identity }) => !seen.has(identity) && seen.add(identity))
      .map((field) => ({ field, lastSeen }));
  });
}

/** The dropped columns that a restore edit could refer to. */
export function meantBy(edit: EditOf<'restore'>, former: FormerColumn[]): FormerColumn[] {
  const [name = '', identity] = [edit.column.at(-1), edit.basis?.ids?.at(-1)];
  return former.filter(({ field }) =>
    identity === undefined
      ? field.name.toLowerCase() === name.toLowerCase() &&
        (edit.id === undefined || [field.id?.toString(), field.identity].includes(edit.id))
      : field.identity === identity,
  );
}

/** One edit for each candidate, naming it by field id, or by identity if it has no unique id. */
export function choicesAmong(
  edit: EditOf<'restore'>,
  namesakes: FormerColumn[],
): NonNullable<CheckedEdit['choices']> {
  return namesakes.map(({ field, lastSeen }) => {
    const isShared = namesakes.filter((other) => other.field.id === field.id).length > 1;
    const id = field.id === undefined || isShared ? field.identity : String(field.id);
    const numbered = field.id === undefined ? '' : `, id ${field.id}`;
    const label = `${typeSql(field.type)}${numbered}, last in ${lastSeen.label.toLowerCase()}`;
    return { label, edit: { ...edit, id } };
  });
}

/** Why a column cannot stand for one that was to be added under its name; undefined if it can. */
export function whyNotNew(periods: SchemaPeriod[], path: FieldPath): string | undefined {
  const { name } = lastOf(path);
  const names = periods.map(({ schema }) => pathByIds(schema, idsOf(path))?.at(-1)?.name);
  const earlier = names.findLast((then) => then !== undefined && then !== name);
  if (earlier !== undefined) return `the column that was called ${earlier}`;
  const lastAbsent = names.lastIndexOf(undefined);
  if (lastAbsent < 0) return 'a column older than the history that is left';
  return names.indexOf(name) < lastAbsent ? 'a dropped column, brought back' : undefined;
}

import { namedField, type Field } from '../model/schema';
import { groupBy } from '../util/collections';
import { indexOfName, type SourceField } from './names';
import { slotOf, type StagedValue, type StagedRow } from './staging';

/**
 * Tells a key that a row leaves out from one that is null. As the last of the fields to load, it
 * lists the row's absent keys, as in ",2,3.1,". A key is a path of indexes through structs.
 */
export const ABSENT: SourceField = {
  ...namedField('lakewright_absent', { kind: 'string' }),
  // The empty name matches no column of a source file.
  sourceName: '',
};

/** `membersAt` is undefined for an absent field, and null for one whose members do not count. */
function absentKeys<T>(
  fields: Field[],
  members: T | undefined,
  membersAt: (members: T, index: number, siblings: Field[]) => T | null | undefined,
  prefix = '',
): string[] {
  return fields.flatMap((field, index) => {
    if (field === ABSENT) return [];
    const inner = members === undefined ? undefined : membersAt(members, index, fields);
    const key = `${prefix}${index}`;
    const below =
      field.type.kind === 'struct' && inner !== null
        ? absentKeys(field.type.fields, inner, membersAt, `${key}.`)
        : [];
    return inner === undefined ? [key, ...below] : below;
  });
}

const listOf = (keys: string[]) => (keys.length > 0 ? `,${keys.join(',')},` : null);

export function withAbsence(fields: Field[], row: StagedRow): StagedRow {
  if (fields.at(-1) !== ABSENT) return row;
  const keys = absentKeys<StagedValue>(
    fields,
    row,
    (members, index) => (members as StagedRow)[slotOf(index)],
  );
  row[slotOf(fields.length - 1)] = listOf(keys);
  return row;
}

/** The same for every row of a file that has these columns. */
export function absenceIn(fields: SourceField[], columns: Field[]): string | null {
  return listOf(
    absentKeys(fields, columns, (members, index, siblings) => {
      const type = members.find(({ name }) => indexOfName(siblings, name) === index)?.type;
      return type && (type.kind === 'struct' ? type.fields : null);
    }),
  );
}

/** A LIKE pattern for the lists that hold the key. */
export const lackingPattern = (key: string): string => `%,${key},%`;

export function keysIn(list: string | null): string[] {
  return list?.split(',').filter(Boolean) ?? [];
}

/** The ways in which rows differ as to these keys: for each, the keys that are absent. */
export function shapesOf(absences: string[][], keys: string[]): string[][] {
  const shapes = absences.map((absent) => keys.filter((key) => absent.includes(key)));
  return shapes.length > 0 ? groupBy(shapes, String).map(([shape = []]) => shape) : [[]];
}

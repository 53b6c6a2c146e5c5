import { mapChildren, namedField, type DataType, type Field } from '../model/schema';

/** A checked value on its way to DuckDB: plain JSON, whose shape is `stagingType`. */
export type StagedValue = null | boolean | number | string | StagedValue[] | StagedRow;
export interface StagedRow {
  [slot: string]: StagedValue;
}

export const slotOf = (index: number) => `c${index}`;

/** Members go by position, bytes as Base64, and maps as lists of entries. */
export function stagingType(type: DataType): DataType {
  const struct = (fields: Field[]): DataType => ({
    kind: 'struct',
    fields: fields.map((field, index) => namedField(slotOf(index), stagingType(field.type))),
  });
  if (type.kind === 'struct') return struct(type.fields);
  if (type.kind === 'map')
    return { kind: 'list', element: namedField('element', struct([type.key, type.value])) };
  if (['binary', 'fixed', 'variant'].includes(type.kind)) return { kind: 'string' };
  return mapChildren(type, (child) => ({ ...child, type: stagingType(child.type) }));
}

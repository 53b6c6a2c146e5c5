import { describeTransform } from '../../../contract/schema-edits';
import type { PartitionValue } from '../../../contract/tables';
import { formatScalar } from '../../model/scalars';
import { isPrimitive, pathName, type FieldPath, type Scalar } from '../../model/schema';
import type { PartitionFieldJson, TransformedJson } from './shapes';
import { bindTransform, type Transform } from './transforms';

export const FIRST_PARTITION_ID = 1000;

export interface SpecField {
  id: number;
  name: string;
  transformName: string;
  /** Undefined where the transform takes several columns. */
  sourceId: number | undefined;
  /** Undefined where the transform is unknown, or no schema has its source any more. */
  transform: Transform | undefined;
  description: string;
}

export interface PartitionSpec {
  id: number;
  fields: SpecField[];
}

type FindColumn = (id: number) => FieldPath | undefined;

export function sourceIds(json: TransformedJson): number[] {
  const single = json['source-id'];
  return json['source-ids'] ?? (typeof single === 'number' ? [single] : []);
}

export function describeTransformed(json: TransformedJson, find: FindColumn): string {
  const names = sourceIds(json).map((id) => pathName(find(id) ?? []) || `column ${id}`);
  return describeTransform(json.transform, names.join(', '));
}

export function bindSpec(id: number, json: PartitionFieldJson[], find: FindColumn): PartitionSpec {
  const fields = json.map((field, index): SpecField => {
    const sources = sourceIds(field);
    const sourceId = sources.length === 1 ? sources[0] : undefined;
    const type = sourceId === undefined ? undefined : find(sourceId)?.at(-1)?.type;
    const transformName = field.transform.toLowerCase();
    return {
      id: field['field-id'] ?? FIRST_PARTITION_ID + index,
      name: field.name,
      transformName,
      sourceId,
      transform: type && isPrimitive(type) ? bindTransform(transformName, type) : undefined,
      description: describeTransformed(field, find),
    };
  });
  return { id, fields };
}

/** Version 1 drops a partition field by turning it into `void`. */
export function isActive(field: SpecField): boolean {
  return field.transformName !== 'void';
}

export function describeSpec(spec: PartitionSpec): string[] {
  return spec.fields.filter(isActive).map((field) => field.description);
}

export function describePartition(
  spec: PartitionSpec,
  values: (Scalar | null)[],
): PartitionValue[] {
  const described: PartitionValue[] = [];
  for (const [index, field] of spec.fields.entries()) {
    const value = values[index] ?? null;
    if (!isActive(field)) continue;
    const text =
      value === null
        ? null
        : (field.transform?.format(value) ?? formatScalar({ kind: 'long' }, value));
    described.push({ name: field.name, value: text });
  }
  return described;
}

export function specJson({ fields }: PartitionSpec): PartitionFieldJson[] {
  return fields.map((field) => ({
    name: field.name,
    transform: field.transformName,
    'source-id': field.sourceId,
    'field-id': field.id,
  }));
}

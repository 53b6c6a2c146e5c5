import { unsafe } from '../../../contract/errors';
import { describeTransform } from '../../../contract/schema-edits';
import type { JsonObject } from '../../codecs/json';
import type { TableDesign, PartitionTerm, EvolutionStep } from '../../model/evolution';
import { idsOf, isInCollection, lastOf } from '../../model/field-paths';
import { isPrimitive, pathName, typeName, type FieldPath } from '../../model/schema';
import { lastPartitionId } from '../catalogs/metadata/state';
import { isActive, specJson } from '../metadata/partition-spec';
import type { TableMetadata } from '../metadata/table-metadata';
import { bindTransform, isByTime } from '../metadata/transforms';

const LARGEST_WIDTH = 2 ** 31 - 1;

export function termsOf(metadata: TableMetadata): PartitionTerm[] {
  return metadata.defaultSpec.fields.filter(isActive).map((field) => ({
    name: field.name,
    transform: field.transformName,
    source: idsOf(metadata.column(field.sourceId ?? -1) ?? []),
    id: field.id,
  }));
}

/** As Java names a field that it adds. */
function defaultName(column: string, transform: string): string {
  if (transform === 'identity') return column;
  return `${column}_${transform.replace('truncate', 'trunc').replace(/\[(\d+)\]/, '_$1')}`;
}

/** Whether a partition or sort field can be this transform of this column. */
export function canTransform(path: FieldPath, transform: string): boolean {
  const { type } = lastOf(path);
  const [, width = '1'] = /^(?:identity|year|month|day|hour|(?:bucket|truncate)\[(\d+)\])$/.exec(
    transform,
  ) ?? ['', '0'];
  const isWellFormed = Number(width) > 0 && Number(width) <= LARGEST_WIDTH;
  return (
    isWellFormed && !isInCollection(path) && isPrimitive(type) && !!bindTransform(transform, type)
  );
}

export function newTerm(
  metadata: TableMetadata,
  { schema, partitioning }: TableDesign,
  { path, transform, name: chosen }: EvolutionStep & { op: 'add-partition' },
): PartitionTerm {
  const { type, id: sourceId, identity } = lastOf(path);
  const text = describeTransform(transform, pathName(path));
  if (!canTransform(path, transform)) {
    throw unsafe(
      `The table cannot be partitioned by ${text}, where ${pathName(path)} is ${typeName(type)}.`,
      'Use a primitive column outside lists and maps, with a transform that takes its type and a width from 1 up.',
    );
  }
  const twin = partitioning.find(
    (term) =>
      term.source.at(-1) === identity &&
      (term.transform === transform || [term.transform, transform].every(isByTime)),
  );
  if (twin)
    throw unsafe(`${text} repeats the partition field ${twin.name}.`, 'Drop that field first.');

  // From version 2, a field that returns has its old id, so that old and new files group together.
  const known = metadata.specFields;
  const reusable = metadata.formatVersion === 1 ? metadata.defaultSpec.fields : known;
  const old = reusable.find(
    (field) =>
      field.sourceId === sourceId &&
      field.transformName === transform &&
      field.name === (chosen ?? field.name),
  );
  const name = old?.name ?? chosen ?? defaultName(pathName(path), transform);
  const isTaken =
    [...partitioning, ...(old ? [] : known)].some((field) => field.name === name) ||
    schema.some(
      (field) => field.name === name && (transform !== 'identity' || field.id !== sourceId),
    );
  if (isTaken) {
    throw unsafe(
      `The name ${name} belongs to a column, or to a partition field past or present.`,
      'Name the new field with AS.',
    );
  }
  const lastId = Math.max(lastPartitionId(metadata.json), ...partitioning.map(({ id = 0 }) => id));
  return { name, transform, source: idsOf(path), id: old?.id ?? lastId + 1 };
}

/** Version 1 tells fields by position, so there a dropped field stays, as `void`. */
export function specFieldsJson(metadata: TableMetadata, terms: PartitionTerm[]): JsonObject[] {
  const fields = terms.map(({ name, transform, source, id }) => ({
    name,
    transform,
    'source-id': Number(source.at(-1)),
    'field-id': id,
  }));
  if (metadata.formatVersion > 1) return fields;
  const old = specJson(metadata.defaultSpec);
  const isIn = (list: { 'field-id'?: number | null }[], id: number | null | undefined) =>
    list.some((field) => field['field-id'] === id);
  return [
    ...old.map((field) =>
      isIn(fields, field['field-id']) ? field : { ...field, transform: 'void' },
    ),
    ...fields
      .filter((field) => !isIn(old, field['field-id']))
      .map((field, index) => ({
        ...field,
        'field-id': lastPartitionId(metadata.json) + index + 1,
      })),
  ];
}

/** Reads raw metadata, filling in what version 1 may leave out. */
import { isJsonObject, jsonNumber, type Json, type JsonObject } from '../../../codecs/json';
import { FIRST_PARTITION_ID } from '../../metadata/partition-spec';
import { MAIN } from '../../metadata/table-metadata';
import { highest, listAt, longAt, numberAt, objectAt } from './fields';

export function formatVersion(metadata: JsonObject): number {
  return numberAt(metadata, 'format-version') ?? 1;
}

export function currentSnapshotId(metadata: JsonObject): bigint | undefined {
  const id = longAt(metadata, 'current-snapshot-id');
  return id === -1n ? undefined : id;
}

export function snapshotJsonIn(metadata: JsonObject, id: string): Json | undefined {
  return listAt(metadata, 'snapshots').find((one) => longAt(one, 'snapshot-id') === BigInt(id));
}

export function refsOf(metadata: JsonObject): JsonObject {
  const refs = objectAt(metadata, 'refs');
  const current = currentSnapshotId(metadata);
  if (current === undefined || MAIN in refs) return refs;
  return { [MAIN]: { 'snapshot-id': jsonNumber(current), type: 'branch' }, ...refs };
}

export function currentSchemaId(metadata: JsonObject): number {
  return numberAt(metadata, 'current-schema-id') ?? numberAt(metadata.schema, 'schema-id') ?? 0;
}

export function schemasOf(metadata: JsonObject): JsonObject[] {
  if (Array.isArray(metadata.schemas)) return metadata.schemas.filter(isJsonObject);
  return [{ ...objectAt(metadata, 'schema'), 'schema-id': currentSchemaId(metadata) }];
}

export function defaultSpecId(metadata: JsonObject): number {
  return numberAt(metadata, 'default-spec-id') ?? 0;
}

export function specsOf(metadata: JsonObject): JsonObject[] {
  const specs = metadata['partition-specs'];
  if (Array.isArray(specs)) return specs.filter(isJsonObject);
  return [{ 'spec-id': defaultSpecId(metadata), fields: listAt(metadata, 'partition-spec') }];
}

export function highestPartitionId(specs: JsonObject[]): number {
  const ids = specs.flatMap((spec) =>
    listAt(spec, 'fields').map(
      (field, index) => numberAt(field, 'field-id') ?? FIRST_PARTITION_ID + index,
    ),
  );
  return highest(ids, FIRST_PARTITION_ID - 1);
}

export function lastPartitionId(metadata: JsonObject): number {
  return numberAt(metadata, 'last-partition-id') ?? highestPartitionId(specsOf(metadata));
}

/** Every id in a type, with those of list elements and map entries. */
export function fieldIds(type: Json | undefined): number[] {
  if (!isJsonObject(type)) return [];
  const own = ['id', 'element-id', 'key-id', 'value-id'].flatMap(
    (key) => numberAt(type, key) ?? [],
  );
  const nested = [...listAt(type, 'fields'), type.type, type.element, type.key, type.value];
  return [...own, ...nested.flatMap(fieldIds)];
}

import { member, type JsonObject } from '../../../codecs/json';
import type { Requirement, Update } from '../updates';
import { longAt, numberAt, textAt } from './fields';
import { currentSchemaId, defaultSpecId, lastPartitionId, refsOf } from './state';

type Value = string | number | bigint | null | undefined;

const sortOrderId = (metadata: JsonObject) => numberAt(metadata, 'default-sort-order-id') ?? 0;

function compare(metadata: JsonObject, requirement: Requirement): [string, Value, Value] {
  switch (requirement.type) {
    case 'assert-table-uuid':
      return [
        "The table's UUID",
        requirement.uuid.toLowerCase(),
        textAt(metadata, 'table-uuid')?.toLowerCase(),
      ];
    case 'assert-ref-snapshot-id':
      return [
        `The snapshot of "${requirement.ref}"`,
        requirement['snapshot-id'],
        longAt(member(refsOf(metadata), requirement.ref), 'snapshot-id'),
      ];
    case 'assert-current-schema-id':
      return ['The current schema', requirement['current-schema-id'], currentSchemaId(metadata)];
    case 'assert-last-assigned-field-id':
      return [
        'The last column id',
        requirement['last-assigned-field-id'],
        numberAt(metadata, 'last-column-id'),
      ];
    case 'assert-default-spec-id':
      return ['The partition spec', requirement['default-spec-id'], defaultSpecId(metadata)];
    case 'assert-default-sort-order-id':
      return ['The sort order', requirement['default-sort-order-id'], sortOrderId(metadata)];
    case 'assert-last-assigned-partition-id':
      return [
        'The last partition field id',
        requirement['last-assigned-partition-id'],
        lastPartitionId(metadata),
      ];
  }
}

/**
 * Asserts everything that the updates depend on, since a REST catalog checks nothing else. It
 * includes what Java's `UpdateRequirements` asks for. `refs` are those that were read and are not
 * being moved.
 */
export function requirementsFor(
  metadata: JsonObject,
  updates: Update[],
  refs: string[],
): Requirement[] {
  const requirements: Requirement[] = [
    { type: 'assert-current-schema-id', 'current-schema-id': currentSchemaId(metadata) },
    { type: 'assert-default-spec-id', 'default-spec-id': defaultSpecId(metadata) },
  ];
  const uuid = textAt(metadata, 'table-uuid');
  if (uuid !== undefined) requirements.unshift({ type: 'assert-table-uuid', uuid });
  // A concurrent commit that adds a field and drops it again leaves the same schema or spec
  // current. Its id is used up all the same, and files may hold values under it.
  const lastFieldId = numberAt(metadata, 'last-column-id');
  if (updates.some(({ action }) => action === 'add-schema') && lastFieldId !== undefined) {
    requirements.push({
      type: 'assert-last-assigned-field-id',
      'last-assigned-field-id': lastFieldId,
    });
  }
  if (updates.some(({ action }) => action === 'add-spec')) {
    requirements.push({
      type: 'assert-last-assigned-partition-id',
      'last-assigned-partition-id': lastPartitionId(metadata),
    });
  }
  if (updates.some(({ action }) => action === 'set-default-sort-order')) {
    requirements.push({
      type: 'assert-default-sort-order-id',
      'default-sort-order-id': sortOrderId(metadata),
    });
  }
  const moved = updates.flatMap((update) => ('ref-name' in update ? [update['ref-name']] : []));
  const known = refsOf(metadata);
  for (const ref of new Set([...refs, ...moved])) {
    const id = longAt(member(known, ref), 'snapshot-id') ?? null;
    requirements.push({ type: 'assert-ref-snapshot-id', ref, 'snapshot-id': id });
  }
  return requirements;
}

/** Describes the first requirement that the table does not meet. */
export function unmetRequirement(metadata: JsonObject, requirements: Requirement[]): string | null {
  for (const requirement of requirements) {
    const [subject, expected, actual] = compare(metadata, requirement);
    if ((expected ?? null) !== (actual ?? null)) {
      return `${subject} has changed from ${expected ?? 'none'} to ${actual ?? 'none'}.`;
    }
  }
  return null;
}

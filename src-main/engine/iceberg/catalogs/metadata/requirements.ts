import { member, type JsonObject } from '../../../model/json';
import type { Requirement } from '../updates';
import { longAt, numberAt, textAt } from './fields';
import { currentSchemaId, defaultSpecId, lastPartitionId, refsOf } from './state';

type Value = string | number | bigint | null | undefined;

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
    case 'assert-last-assigned-partition-id':
      return [
        'The last partition field id',
        requirement['last-assigned-partition-id'],
        lastPartitionId(metadata),
      ];
  }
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

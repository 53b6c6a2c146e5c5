/** The keys of table properties and column metadata that several parts of the engine act on. */

export const MAPPING_MODE = 'delta.columnMapping.mode';
export const CONSTRAINT_PREFIX = 'delta.constraints.';
export const IDENTITY_MARK = 'delta.identity.highWaterMark';
export const TYPE_CHANGES = 'delta.typeChanges';

/** The constraint that a property holds, if it is one. The prefix is matched in any case. */
export function constraintName(key: string): string | undefined {
  return key.toLowerCase().startsWith(CONSTRAINT_PREFIX)
    ? key.slice(CONSTRAINT_PREFIX.length)
    : undefined;
}

export function constraintsOf(properties: Record<string, string>): [name: string, sql: string][] {
  return Object.entries(properties).flatMap(([key, sql]): [string, string][] => {
    const name = constraintName(key);
    return name === undefined ? [] : [[name, sql]];
  });
}

export function mapsColumns(properties: Record<string, string>): boolean {
  return /^(?:name|id)$/i.test(properties[MAPPING_MODE] ?? '');
}

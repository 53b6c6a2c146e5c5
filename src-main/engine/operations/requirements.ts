import { LakewrightError, refuse, versionUnavailable } from '../../contract/errors';
import type { OperationName } from '../../contract/tables';
import { findByName, type Field, type Schema } from '../model/schema';
import type { Snapshot } from '../model/snapshot';
import type { Table } from '../model/table';

export function requireAllowed(snapshot: Snapshot, operation: OperationName): void {
  refuse(snapshot.refusals[operation]);
}

export function requireVersion(table: Table, { version }: Snapshot): string {
  if (version !== null) return version;
  throw versionUnavailable(
    `The table had no ${table.traits.versionNoun} then.`,
    'Choose one from the history.',
  );
}

export function requireColumn(schema: Schema, name: string): Field {
  const field = findByName(schema, name);
  if (field) return field;
  throw new LakewrightError('invalid-input', `The table has no column ${name}.`, {
    hint: `Its columns are ${schema.map((column) => column.name).join(', ')}.`,
  });
}

import { DeltaDefinition } from '../definition';
import type { Add, Metadata, Protocol } from '../log/actions';
import { recordCount } from '../statistics';
import type { Invariant, Repair } from './invariant';

/** What the definition must allow for. The writer knows only part of it, and the doctor all. */
export interface LogContents {
  hasVectors: boolean;
  hasV2Checkpoint: boolean;
  /** -1 if no file has row ids. */
  highestRowId: number;
  /** One live file, and the keys of partition values that all of them have, and that any has. */
  files?: { sample: Add; sharedKeys: string[]; keys: Set<string> };
  /** The names of the columns in the newest data file, by field id. */
  storedNames?: Map<number, string>;
  /** By name, how many steps from its start the live files take an identity column. */
  identitySteps?: Map<string, bigint>;
  /** The commit from which all have an in-commit timestamp, if the log still shows it. */
  firstTimed?: { version: number; timestamp: number };
}

export function noContents(): LogContents {
  return { hasVectors: false, hasV2Checkpoint: false, highestRowId: -1 };
}

export function noteFile(contents: LogContents, add: Add): void {
  if (add.deletionVector) contents.hasVectors = true;
  if (typeof add.baseRowId !== 'number') return;
  const last = add.baseRowId + (recordCount(add) ?? 1) - 1;
  contents.highestRowId = Math.max(contents.highestRowId, last);
}

/** Only for a pass over all the live files. */
export function notePartition(contents: LogContents, add: Add): void {
  const keys = Object.keys(add.partitionValues ?? {});
  const files = (contents.files ??= { sample: add, sharedKeys: keys, keys: new Set() });
  files.sharedKeys = files.sharedKeys.filter((key) => keys.includes(key));
  for (const key of keys) files.keys.add(key.toLowerCase());
}

/** One version of a table, without its files. */
export interface TableState {
  definition: DeltaDefinition;
  /** Each domain's configuration. */
  domains: Map<string, string>;
  contents: LogContents;
}

export interface TableChanges {
  protocol?: Protocol;
  metadata?: Metadata;
  domains?: Record<string, string>;
}

export interface TableInvariant extends Invariant<TableState> {
  /** The kind of action that breaks it. */
  action: 'protocol' | 'metadata' | 'domains';
  repair?(table: TableState): Repair<TableChanges> | null;
}

export function changed(table: TableState, changes: TableChanges): TableState {
  const { protocol = table.definition.protocol, metadata = table.definition.metadata } = changes;
  return {
    ...table,
    definition: new DeltaDefinition(protocol, metadata),
    domains: new Map([...table.domains, ...Object.entries(changes.domains ?? {})]),
  };
}

/** Sets properties, or with undefined removes them. */
export function withProperties(
  { metadata }: DeltaDefinition,
  properties: Record<string, string | undefined>,
): TableChanges {
  const entries = Object.entries({ ...metadata.configuration, ...properties });
  const kept = entries.filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { metadata: { ...metadata, configuration: Object.fromEntries(kept) } };
}

import type { Fact, FeatureInfo, Ref } from '../../contract/tables';
import { pathName } from '../model/schema';
import { formatInstant } from '../model/temporal';
import { jsonFields } from './metadata/schemas';
import type { SchemaJson } from './metadata/shapes';
import {
  MAIN,
  summaryNumber,
  type SnapshotRecord,
  type TableMetadata,
} from './metadata/table-metadata';
import type { TableState } from './state';

/** The facts that have a value, in order. */
export function factsOf(values: Record<string, string | number | null | undefined>): Fact[] {
  return Object.entries(values).flatMap(([label, value]) =>
    value === null || value === undefined || value === '' ? [] : [{ label, value: String(value) }],
  );
}

export function describeRefs({ refs }: TableMetadata): Ref[] {
  return [...refs]
    .map(([name, ref]) => ({
      name,
      kind: ref.type,
      version: ref['snapshot-id'],
      isDefault: name === MAIN,
    }))
    .sort((a, b) => Number(b.isDefault) - Number(a.isDefault) || a.name.localeCompare(b.name));
}

export function describeFacts({ metadata, loaded }: TableState, schema: SchemaJson): Fact[] {
  const identifiers = (schema['identifier-field-ids'] ?? []).map(
    (id) => pathName(metadata.column(id, schema) ?? []) || `column ${id}`,
  );
  return factsOf({
    'Metadata file': metadata.file,
    'Metadata written': formatInstant(metadata.lastUpdated),
    'Moved from': loaded.movedFrom,
    'Sort order': metadata.describeSortOrder(),
    'Identifier columns': identifiers.join(', '),
    Snapshots: metadata.snapshots.size,
  });
}

/** Iceberg declares no features, so they are derived from the format version and what is in use. */
export function describeFeatures(
  metadata: TableMetadata,
  snapshot: SnapshotRecord | null,
  schema: SchemaJson,
): FeatureInfo[] {
  const uses = (total: string): boolean => Boolean(snapshot && summaryNumber(snapshot, total));
  const { formatVersion, nameMapping } = metadata;
  const candidates: (Omit<FeatureInfo, 'affects'> & { offered: boolean; writersOnly?: true })[] = [
    {
      name: 'position-deletes',
      title: formatVersion < 3 ? 'Position deletes' : 'Deletion vectors',
      description: 'Deleted rows are marked by position, and their data files stay as they are.',
      offered: formatVersion >= 2,
      active: uses('total-position-deletes'),
    },
    {
      name: 'equality-deletes',
      title: 'Equality deletes',
      description: 'Deleted rows are named by their values, so only reading can count the rows.',
      offered: formatVersion >= 2,
      active: uses('total-equality-deletes'),
    },
    {
      name: 'default-values',
      title: 'Default values',
      description: 'A column can have a value for the rows written before it was added.',
      offered: formatVersion >= 3,
      active: jsonFields(schema).some((field) => (field['initial-default'] ?? null) !== null),
    },
    {
      name: 'name-mapping',
      title: 'Name mapping',
      description: 'Imported files without field ids are matched to columns by name.',
      offered: false,
      active: nameMapping !== undefined,
    },
    {
      name: 'row-lineage',
      title: 'Row lineage',
      description: 'Each row keeps an id through updates and compaction.',
      offered: false,
      active: formatVersion >= 3,
      writersOnly: true,
    },
  ];
  return candidates
    .filter(({ offered, active }) => offered || active)
    .map(({ name, title, description, active, writersOnly }) => ({
      name,
      title,
      description,
      active,
      affects: writersOnly ? 'writers' : 'readers and writers',
    }));
}

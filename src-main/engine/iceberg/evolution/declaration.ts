import { hasCode } from '../../../contract/errors';
import { quotedText } from '../../../contract/spark-quoting';
import { listed } from '../../../contract/text';
import { stringifyJson } from '../../codecs/json';
import type { Declaration } from '../../model/declaration';
import { namesOf, pathByIds } from '../../model/field-paths';
import { firstWhere } from '../../util/collections';
import { readMetadataFile } from '../catalogs';
import { listAt, numberAt } from '../catalogs/metadata/fields';
import { NAME_MAPPING } from '../metadata/name-mapping';
import { jsonFields, pathsById, toSchema } from '../metadata/schemas';
import type { SchemaJson } from '../metadata/shapes';
import { TableMetadata, type SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { termsOf } from './partitioning';
import { DATE_PROMOTION } from './rules';

/** An Iceberg table's definition in the terms that a review compares. */

/** Spark's SHOW CREATE TABLE lists these among the properties. */
const NOT_STORED = /^(format|format-version|current-snapshot-id|sort-order|identifier-fields)$/;

const settingsAmong = (properties: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(properties).filter(([key]) => key !== NAME_MAPPING && !NOT_STORED.test(key)),
  );

function protocolOf(
  metadata: TableMetadata,
  schema: SchemaJson,
  version: number,
): Declaration['protocol'] {
  const dates = [...metadata.schemas.values()]
    .flatMap(jsonFields)
    .filter(({ type }) => type === 'date');
  const promotesDates = jsonFields(schema).some(
    ({ id, type }) => type !== 'date' && dates.some((field) => field.id === id),
  );
  const versions = [...new Set([2, 3, version])].filter((each) => each > 1 && each <= version);
  return {
    label: `Format version ${version}`,
    features: [
      ...versions.map(
        (each) => ({ title: `format version ${each}`, affects: 'readers and writers' }) as const,
      ),
      ...(promotesDates ? [DATE_PROMOTION] : []),
    ],
  };
}

/** The part of a declaration that the schema JSON holds: the columns and their rules. */
export function columnDeclaration(json: SchemaJson): Declaration {
  const schema = toSchema(json);
  const paths = pathsById(schema);
  const columnOf = (id: number) => namesOf(paths.get(id) ?? []);
  return {
    schema,
    default: jsonFields(json).flatMap(({ id, 'write-default': value = null }) => {
      if (value === null) return [];
      const sql = typeof value === 'string' ? quotedText(value) : stringifyJson(value);
      return [{ column: columnOf(id), value: sql }];
    }),
    identifier: (json['identifier-field-ids'] ?? []).map((id) => ({
      column: columnOf(id),
      value: 'on',
    })),
    generated: [],
    identity: [],
  };
}

export function declarationOf(metadata: TableMetadata, json = metadata.currentSchema): Declaration {
  const columns = columnDeclaration(json);
  return {
    ...columns,
    constraints: {},
    partitioning: termsOf(metadata).map(({ name, source, transform }) => {
      const path = pathByIds(columns.schema, source);
      return { column: path ? namesOf(path) : [name], transform };
    }),
    properties: settingsAmong(metadata.properties),
    protocol: protocolOf(metadata, json, metadata.formatVersion),
  };
}

export function following(metadata: TableMetadata, stated: Declaration): Declaration {
  const version = Math.max(
    metadata.formatVersion,
    Number(stated.properties?.['format-version']) || 0,
  );
  return {
    ...stated,
    properties:
      stated.properties && settingsAmong({ ...metadata.properties, ...stated.properties }),
    protocol: protocolOf(metadata, metadata.currentSchema, version),
  };
}

/** Null if it cannot be read: old metadata files are routinely deleted. */
async function logged(
  { services, locations }: TableState,
  path: string,
): Promise<TableMetadata | null> {
  try {
    const location = locations.resolve(path);
    return new TableMetadata(await readMetadataFile(services.storage, location), location);
  } catch (error) {
    if (hasCode(error, 'broken-table', 'not-found', 'unsupported', 'outside-roots')) return null;
    throw error;
  }
}

/** The first metadata file that passes a test, and the one before. All later ones must pass. */
async function turningPoint(state: TableState, test: (metadata: TableMetadata) => boolean) {
  const paths = state.metadata.metadataLog.map(({ path }) => path);
  const index = await firstWhere(paths, async (path) => {
    const metadata = await logged(state, path);
    return metadata !== null && test(metadata);
  });
  const [previous, first] = [paths[index - 1], paths[index]];
  return {
    before: previous === undefined ? null : await logged(state, previous),
    first: first === undefined ? state.metadata : await logged(state, first),
  };
}

/** The declaration as far as the snapshot shows it, for when its metadata file is gone. */
function remainsOf(
  metadata: TableMetadata,
  json: SchemaJson,
  record?: SnapshotRecord,
): Declaration {
  const { partitioning } = declarationOf(metadata, json);
  const written = listAt(metadata.json, 'snapshots')[
    [...metadata.snapshots.keys()].indexOf(record?.id ?? '')
  ];
  const version = !record
    ? undefined
    : record.sequenceNumber === 0
      ? 1
      : numberAt(written, 'first-row-id') === undefined
        ? 2
        : 3;
  const isSameLayout = metadata.specs.size === 1;
  const lost = ['properties', !isSameLayout && 'partitioning', !version && 'format version'];
  return {
    ...columnDeclaration(json),
    constraints: {},
    ...(isSameLayout && { partitioning }),
    ...(version && {
      protocol: protocolOf(metadata, json, Math.min(version, metadata.formatVersion)),
    }),
    unread: [
      `The earlier ${listed(lost.filter((part) => part !== false))}: the metadata file of that time is gone.`,
    ],
  };
}

/** A snapshot records only its schema. The rest is in the metadata file that it came with. */
export async function declarationAt(
  state: TableState,
  record: SnapshotRecord,
  json: SchemaJson,
): Promise<Declaration> {
  const { before, first } = await turningPoint(state, ({ snapshots }) => snapshots.has(record.id));
  const isItsOwn = before ?? (first?.metadataLog.at(-1)?.timestamp ?? 0) < record.timestamp;
  return first && isItsOwn ? declarationOf(first, json) : remainsOf(state.metadata, json, record);
}

/** The declaration before the current schema replaced `previous`, or else the oldest one known. */
export async function declarationBefore(
  state: TableState,
  previous: SchemaJson | undefined,
): Promise<Declaration> {
  const { metadata } = state;
  const isOn = (schema: SchemaJson) => (other: TableMetadata) =>
    other.currentSchema['schema-id'] === schema['schema-id'];
  const { before, first } = await turningPoint(state, isOn(metadata.currentSchema));
  if (!previous) return declarationOf(first ?? metadata);
  return before && isOn(previous)(before) ? declarationOf(before) : remainsOf(metadata, previous);
}

import { warning } from '../../../contract/plans';
import { isJsonObject, jsonInteger, member, stringifyJson, type Json } from '../../codecs/json';
import { isPrimitive, type Field } from '../../model/schema';
import { orUndefined } from '../../util/or-undefined';
import type { DeltaDefinition } from '../definition';
import { mistypedFields } from '../log/action-fields';
import type { Add, FileAction, VectorDescriptor } from '../log/actions';
import { encodePath, escapedPath } from '../log/paths';
import { parseStatistics, recordCount } from '../statistics';
import {
  both,
  CANNOT_OPEN,
  CANNOT_READ,
  deltaRs,
  everyEngine,
  spark,
  type Invariant,
  type Repair,
} from './invariant';
import {
  emptyValueBreaches,
  partitionBreaches,
  withNullsSpelled,
  withRightPartition,
} from './partition-values';

/** A live file. The optional facts take other files or storage, so only the doctor has them. */
export interface FileEntry {
  definition: DeltaDefinition;
  add: Add;
  /** Nothing lies at the decoded path, and a file lies at the path as it is spelled. */
  isAtLiteralPath?: boolean;
  /** The same data file is live under a later deletion vector too. */
  hasNewerEntry?: boolean;
  /** The path of an earlier file whose row ids overlap this one's. */
  sharesRowIdsWith?: string;
  /** The descriptor that the vector's own bytes call for, where it is not the recorded one. */
  trueVector?: VectorDescriptor;
}

/** `remove` ends the entry. */
export type FileChanges = Partial<Add> | 'remove';

export interface FileInvariant extends Invariant<FileEntry> {
  /** Whether engines fail on such an `add` even after a later action has replaced it. */
  breaksReplay?: true;
  /** Whether the file cannot be read while it is broken. */
  hidesRows?: true;
  /** Whether the repair takes `rows`, the number of rows in the data file. */
  countsRows?: (entry: FileEntry) => boolean;
  repair(entry: FileEntry, rows?: number): Repair<FileChanges> | null;
}

const lossless = (summary: string, changes: FileChanges): Repair<FileChanges> => ({
  grade: 'lossless',
  summary,
  changes,
});

/** The fields of the action that are required and absent, or of the wrong type. */
export function invalidFields(action: FileAction, kind: 'add' | 'remove'): string[] {
  return [
    ...mistypedFields(action),
    typeof action.dataChange !== 'boolean' && 'dataChange',
    kind === 'add' && typeof action.modificationTime !== 'number' && 'modificationTime',
    kind === 'add' && !action.partitionValues && 'partitionValues',
  ].filter((name) => name !== false);
}

/** NOT NULL columns with more nulls than a sibling, so that a null parent cannot explain them. */
function requiredWithNulls(fields: Field[], counts: Json | undefined, isRequired = true): string[] {
  const nulls = fields.map(({ identity }) => member(counts, identity));
  const ofParent = isRequired ? 0 : Math.min(...nulls.filter((each) => typeof each === 'number'));
  return fields.flatMap(({ name, type, nullable }, index) => {
    const own = nulls[index];
    if (type.kind === 'struct') return requiredWithNulls(type.fields, own, isRequired && !nullable);
    // Older delta-rs counts a list's null elements and empty values as its nulls.
    return !nullable && isPrimitive(type) && typeof own === 'number' && own > ofParent ? name : [];
  });
}

function hasValidStatistics({ stats, statsFromStruct }: Add): boolean {
  if (typeof stats !== 'string' || statsFromStruct) return true;
  const parsed = orUndefined(() => JSON.parse(stats) as { numRecords?: unknown } | null);
  if (typeof parsed !== 'object' || Array.isArray(parsed)) return false;
  return Number.isInteger(parsed?.numRecords ?? 0);
}

/** Keeps what is sound. JSON has no word for NaN or infinity, so such a bound becomes unknown. */
function soundStatistics(add: Add): string | undefined {
  const stats = add.stats?.replace(/"(?:[^"\\]|\\.)*"|-?Infinity|NaN/g, (token) =>
    token.startsWith('"') ? token : 'null',
  );
  return hasValidStatistics({ ...add, stats }) ? stats : undefined;
}

/** Statistics for a file with a deletion vector, whose bounds may cover deleted rows. */
export function wideStatistics(action: FileAction, numRecords?: number): string {
  const parsed = parseStatistics(action);
  return stringifyJson({
    ...(isJsonObject(parsed) && parsed),
    ...(numRecords !== undefined && { numRecords }),
    tightBounds: false,
  });
}

function vectorFault({ storageType, offset, sizeInBytes, cardinality }: VectorDescriptor) {
  if (!/^[uip]$/.test(storageType)) return `the storage type "${storageType}"`;
  if (storageType !== 'i' && typeof offset !== 'number') return 'no offset';
  return Math.min(offset ?? 0, sizeInBytes, cardinality) < 0 && 'a negative number';
}

const FRESH_ROW_IDS = { baseRowId: undefined, defaultRowCommitVersion: undefined };

export const FILE_INVARIANTS: FileInvariant[] = [
  {
    code: 'action-invalid',
    title: 'A file is logged with fields that are absent or of the wrong type',
    source: '§Add File and Remove File; kernel actions::Add',
    affects: [deltaRs(CANNOT_OPEN), spark('Cannot read a file without partitionValues.')],
    breaksReplay: true,
    breaches: ({ add }) =>
      invalidFields(add, 'add').map((name) => `${add.path} has no valid ${name}.`),
    repair: () => lossless('Log the files again, with valid fields.', {}),
  },
  {
    code: 'path-invalid',
    title: 'A file lies at its logged path, taken literally',
    source: '§Add File and Remove File: a path is a URI',
    affects: [everyEngine('Decode the path, find no file there, and fail.')],
    hidesRows: true,
    breaches: ({ add, isAtLiteralPath = false }) => [
      isAtLiteralPath && `${add.path} was logged without escaping its percent signs.`,
    ],
    repair: ({ add }) =>
      lossless('Log the files under their escaped paths.', { path: encodePath(add.path) }),
  },
  {
    code: 'path-invalid',
    title: 'A logged path is not a URI',
    source: '§Add File and Remove File; Spark DeltaLog.CanonicalPathFunction',
    affects: [spark(CANNOT_READ)],
    breaksReplay: true,
    breaches: ({ add: { path } }) => [
      escapedPath(path) !== path && `${path} has characters that must be escaped.`,
    ],
    repair: ({ add }) =>
      lossless('Log the files under their escaped paths.', { path: escapedPath(add.path) }),
  },
  {
    code: 'partition-value-invalid',
    title: "A file's partition values do not fit the partition columns",
    source: '§Partition Value Serialization; kernel partition',
    affects: [deltaRs('Cannot read the rows, or reads null.'), spark('Reads null for the column.')],
    breaksReplay: true,
    hidesRows: true,
    hint: 'Its folder does not tell the value either. Restore a version from before the file was added, and import the file.',
    breaches: partitionBreaches,
    repair: withRightPartition,
  },
  {
    code: 'partition-value-invalid',
    title: 'A partition value that is not text is an empty string',
    source: '§Partition Value Serialization; Spark DeltaLog.rewritePartitionFilters',
    affects: [spark('Fails on a filter on that column, in ANSI mode.')],
    isLegal: true,
    breaches: (entry) => emptyValueBreaches(entry, 'others'),
    repair: withNullsSpelled,
  },
  {
    code: 'partition-value-invalid',
    title: 'A partition value is an empty string, which engines read differently',
    source: '§Partition Value Serialization',
    affects: [
      both('Read empty text.'),
      { engines: ['Lakewright'], effect: 'Reads null, as the protocol says.' },
    ],
    isAdvice: true,
    hint: 'Give those rows another value, or null, with the engine that wrote them.',
    breaches: (entry) => emptyValueBreaches(entry, 'text'),
    repair: () => null,
  },
  {
    code: 'statistics-invalid',
    title: "A file's statistics are not valid JSON",
    source: '§Per-file Statistics; kernel scan::data_skipping',
    affects: [deltaRs(CANNOT_READ), spark('Reads the file without its statistics.')],
    breaches: ({ add }) => [!hasValidStatistics(add) && `Those of ${add.path} do not parse.`],
    countsRows: ({ add }) => soundStatistics(add) === undefined,
    repair: ({ add }, numRecords) =>
      lossless('Log the files again, with the statistics that are sound.', {
        stats:
          soundStatistics(add) ??
          (numRecords === undefined ? undefined : stringifyJson({ numRecords })),
      }),
  },
  {
    code: 'metadata-invalid',
    title: 'A NOT NULL column has nulls',
    source: '§Consistency Between Table Metadata and Data Files; Spark Invariants',
    affects: [deltaRs(CANNOT_READ), spark('May read a null as another value.')],
    hint: 'Let the column take nulls, or delete those rows.',
    // The counts of a file with a vector cover its deleted rows.
    breaches: ({ definition, add }) =>
      add.deletionVector || !definition.hasRequiredColumn
        ? []
        : requiredWithNulls(definition.schema, member(parseStatistics(add), 'nullCount')).map(
            (name) => `${add.path} counts nulls in ${name}.`,
          ),
    repair: () => null,
  },
  {
    code: 'deletion-vector-invalid',
    title: 'A deletion vector is described wrongly',
    source:
      '§Deletion Vector Descriptor Schema; Spark DeletionVectorStore; kernel actions::deletion_vector',
    affects: [both(CANNOT_READ)],
    hidesRows: true,
    hint: 'Without the vector, deleted rows would come back. Restore a version from before it.',
    breaches({ add: { path, deletionVector }, trueVector }) {
      const fault = deletionVector ? vectorFault(deletionVector) : false;
      if (fault) return [`That of ${path} has ${fault}.`];
      return [trueVector !== undefined && `That of ${path} is whole, and not as the log says.`];
    },
    repair: ({ trueVector: deletionVector }) =>
      deletionVector
        ? lossless('Describe the vectors as they are stored.', { deletionVector })
        : null,
  },
  {
    code: 'deletion-vector-invalid',
    title: 'A file with a deletion vector has no row count',
    source: '§Writer Requirement for Deletion Vectors',
    affects: [deltaRs(CANNOT_READ)],
    breaches: ({ add }) => [
      !!add.deletionVector && recordCount(add) === null && `${add.path} has no numRecords.`,
    ],
    countsRows: () => true,
    repair: ({ add }, rows) =>
      rows === undefined
        ? null
        : lossless('Record the row counts.', { stats: wideStatistics(add, rows) }),
  },
  {
    code: 'file-repeated',
    title: 'A data file is in the table twice',
    source: '§Add File and Remove File: one live entry for a path',
    affects: [everyEngine('Read its rows twice, and rows that were deleted.')],
    hidesRows: true,
    breaches: ({ add, hasNewerEntry = false }) => [
      hasNewerEntry &&
        `${add.path} got another deletion vector, and its old entry was not removed.`,
    ],
    repair: () => ({ grade: 'inferred', summary: 'Remove the older entries.', changes: 'remove' }),
  },
  {
    code: 'row-tracking-invalid',
    title: 'A file has no row ids of its own',
    source: '§Writer Requirements for Row Tracking; Spark RowId, DefaultRowCommitVersion',
    affects: [spark('Cannot read a file without row ids, and takes rows with one id for one row.')],
    breaches: ({ definition, add, sharesRowIdsWith }) => [
      sharesRowIdsWith !== undefined && `${add.path} has row ids that ${sharesRowIdsWith} has.`,
      ...['baseRowId', 'defaultRowCommitVersion'].map(
        (name) =>
          jsonInteger(member(add, name)) === undefined &&
          definition.supports('rowTracking') &&
          definition.isOn('delta.enableRowTracking') &&
          `${add.path} has no ${name}.`,
      ),
    ],
    countsRows: ({ add }) => recordCount(add) === null,
    repair({ add }, numRecords) {
      if (recordCount(add) === null && numRecords === undefined) return null;
      const counted = numRecords === undefined ? {} : { stats: stringifyJson({ numRecords }) };
      return {
        grade: 'inferred',
        summary: 'Give the files fresh row ids.',
        risks: [warning('row-ids-change', 'Whoever follows rows by id sees those rows as new.')],
        changes: { ...FRESH_ROW_IDS, ...counted },
      };
    },
  },
];

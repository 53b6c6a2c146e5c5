import { CATALOG_MANAGED } from '../model/format';
import type { Protocol } from './log/actions';

/** What decides whether a supported feature is in use. */
export interface Usage {
  /** A pattern for `key=value` among the table's properties. */
  property?: RegExp;
  /** A key in some column's metadata. */
  columnMetadata?: RegExp;
  /** The name of some column's type. */
  type?: string;
}

export interface Feature {
  title: string;
  description: string;
  /** Whether readers must understand it too. */
  reader?: true;
  /** The protocol versions that imply it, from before features had names. */
  legacy?: { reader: number; writer: number };
  /** Absent: in use wherever it is supported. */
  usage?: Usage;
  /** What we refuse while it is in use, and why. */
  refuses?: { what: 'everything' | 'writes'; because: string };
}

const enabledBy = (property: string): Usage => ({
  property: new RegExp(`^delta\\.${property}=true$`, 'i'),
});

const CATALOG_OWNED = {
  what: 'everything',
  because: 'its newest commits may be known only to its catalog',
} as const;
const REDIRECTED = { what: 'everything', because: 'the table may have moved elsewhere' } as const;

/** Only the table's catalog can open it. */
const MANAGED: Feature = {
  title: 'Catalog-managed',
  description: 'A catalog decides each commit.',
  reader: true,
};

const TYPE_WIDENING: Feature = {
  title: 'Type widening',
  description: 'Columns can change to wider types without rewriting older files.',
  reader: true,
  usage: { ...enabledBy('enableTypeWidening'), columnMetadata: /^delta\.typeChanges$/ },
};
const VARIANT: Feature = {
  title: 'Variant columns',
  description: 'Columns can hold semi-structured values.',
  reader: true,
  usage: { type: 'variant' },
};
const VARIANT_SHREDDING: Feature = {
  title: 'Variant shredding',
  description: 'Parts of variant values can be stored as typed columns.',
  reader: true,
  usage: enabledBy('enableVariantShredding'),
};
const COLLATIONS: Feature = {
  title: 'Collations',
  description: 'String columns can have their own rules for comparing and sorting.',
  usage: { columnMetadata: /^__COLLATIONS$/ },
};
const icebergCompatibility = (version: number): Feature => ({
  title: `Iceberg compatibility ${version}`,
  description: 'Files are written so that Iceberg readers can use them too.',
  usage: enabledBy(`enableIcebergCompatV${version}`),
});

const KNOWN: Record<string, Feature> = {
  appendOnly: {
    title: 'Append only',
    description: 'Rows can be added, and never changed or deleted.',
    legacy: { reader: 1, writer: 2 },
    usage: enabledBy('appendOnly'),
  },
  invariants: {
    title: 'Column invariants',
    description: 'New rows must satisfy conditions attached to columns.',
    legacy: { reader: 1, writer: 2 },
    usage: { columnMetadata: /^delta\.invariants$/ },
  },
  checkConstraints: {
    title: 'CHECK constraints',
    description: 'New rows must satisfy the named conditions of the table.',
    legacy: { reader: 1, writer: 3 },
    usage: { property: /^delta\.constraints\./i },
  },
  changeDataFeed: {
    title: 'Change data feed',
    description: 'Writers record the rows that they change, for downstream readers.',
    legacy: { reader: 1, writer: 4 },
    usage: enabledBy('enableChangeDataFeed'),
  },
  generatedColumns: {
    title: 'Generated columns',
    description: 'Some columns are computed from others.',
    legacy: { reader: 1, writer: 4 },
    usage: { columnMetadata: /^delta\.generationExpression$/ },
  },
  columnMapping: {
    title: 'Column mapping',
    description: 'Files store columns under stable names, so columns can be renamed and dropped.',
    reader: true,
    legacy: { reader: 2, writer: 5 },
    usage: { property: /^delta\.columnMapping\.mode=(name|id)$/i },
  },
  identityColumns: {
    title: 'Identity columns',
    description: 'Writers number new rows automatically.',
    legacy: { reader: 1, writer: 6 },
    usage: { columnMetadata: /^delta\.identity\./ },
  },
  allowColumnDefaults: {
    title: 'Column defaults',
    description: 'A column left out of a write gets its default value.',
    usage: { columnMetadata: /^CURRENT_DEFAULT$/ },
  },
  deletionVectors: {
    title: 'Deletion vectors',
    description: 'Deleted rows can be marked in a side file, without rewriting the data file.',
    reader: true,
    usage: enabledBy('enableDeletionVectors'),
  },
  rowTracking: {
    title: 'Row tracking',
    description: 'Each row keeps an id across updates and compaction.',
    usage: enabledBy('enableRowTracking'),
  },
  timestampNtz: {
    title: 'Zoneless timestamps',
    description: 'Columns can hold a date and time with no time zone.',
    reader: true,
    usage: { type: 'timestamp_ntz' },
  },
  inCommitTimestamp: {
    title: 'In-commit timestamps',
    description: 'Each commit records its own time, which survives copying the table.',
    usage: enabledBy('enableInCommitTimestamps'),
  },
  v2Checkpoint: {
    title: 'V2 checkpoints',
    description: 'Checkpoints can spread their file lists over sidecar files.',
    reader: true,
    usage: { property: /^delta\.checkpointPolicy=v2$/i },
  },
  domainMetadata: {
    title: 'Domain metadata',
    description: 'Features and applications keep their own state in the log.',
  },
  clustering: {
    title: 'Liquid clustering',
    description: 'Compaction groups rows by the clustering columns.',
  },
  vacuumProtocolCheck: {
    title: 'Vacuum protocol check',
    description: 'Only engines that understand every feature of the table may vacuum it.',
    reader: true,
  },
  checkpointProtection: {
    title: 'Checkpoint protection',
    description: 'Checkpoints from before a feature was dropped must be kept.',
  },
  materializePartitionColumns: {
    title: 'Stored partition columns',
    description: 'Data files hold the partition columns as well.',
  },
  typeWidening: TYPE_WIDENING,
  'typeWidening-preview': TYPE_WIDENING,
  variantType: VARIANT,
  'variantType-preview': VARIANT,
  variantShredding: VARIANT_SHREDDING,
  'variantShredding-preview': VARIANT_SHREDDING,
  collations: COLLATIONS,
  'collations-preview': COLLATIONS,
  geospatial: {
    title: 'Geospatial columns',
    description: 'Columns can hold geometries and geographies, which Lakewright leaves out.',
    reader: true,
    refuses: { what: 'writes', because: "Delta's protocol does not state its rules for writers" },
  },
  icebergCompatV1: icebergCompatibility(1),
  icebergCompatV2: icebergCompatibility(2),
  ...Object.fromEntries(CATALOG_MANAGED.map((name) => [name, MANAGED])),
  'coordinatedCommits-preview': {
    title: 'Coordinated commits',
    description: 'A coordinator decides each commit.',
    refuses: CATALOG_OWNED,
  },
  'redirectReaderWriter-preview': {
    title: 'Redirect',
    description: 'Readers and writers are sent to another table.',
    reader: true,
    refuses: REDIRECTED,
  },
  'redirectWriterOnly-preview': {
    title: 'Writer redirect',
    description: 'Writers are sent to another table.',
    refuses: REDIRECTED,
  },
};

export const FEATURES: ReadonlyMap<string, Feature> = new Map(Object.entries(KNOWN));

/** From these versions on, a protocol lists its features by name. */
export const NAMED_READER = 3;
export const NAMED_WRITER = 7;

function implied(side: 'reader' | 'writer', version: number): string[] {
  return [...FEATURES]
    .filter(
      ([, { legacy, reader }]) =>
        legacy && legacy[side] <= version && (side === 'writer' || reader),
    )
    .map(([name]) => name);
}

export function readerFeatures({ minReaderVersion, readerFeatures: named }: Protocol): string[] {
  return minReaderVersion >= NAMED_READER ? (named ?? []) : implied('reader', minReaderVersion);
}

/** Every feature that the protocol supports, by name or by version. */
export function supportedFeatures(protocol: Protocol): Set<string> {
  const { minWriterVersion, writerFeatures: named } = protocol;
  const writer =
    minWriterVersion >= NAMED_WRITER ? (named ?? []) : implied('writer', minWriterVersion);
  return new Set([...writer, ...readerFeatures(protocol)]);
}

/** The protocol that lists exactly these features. */
export function namedProtocol(features: Iterable<string>): Protocol {
  const writerFeatures = [...new Set(features)].sort();
  const forReaders = writerFeatures.filter((name) => FEATURES.get(name)?.reader);
  if (forReaders.some((name) => !FEATURES.get(name)?.legacy)) {
    return {
      minReaderVersion: NAMED_READER,
      minWriterVersion: NAMED_WRITER,
      readerFeatures: forReaders,
      writerFeatures,
    };
  }
  return {
    minReaderVersion: forReaders.length > 0 ? 2 : 1,
    minWriterVersion: NAMED_WRITER,
    writerFeatures,
  };
}

/** The lowest protocol that supports these features. */
export function lowestProtocol(features: string[]): Protocol {
  const versions = features.flatMap((name) => FEATURES.get(name)?.legacy ?? []);
  if (versions.length < features.length)
    return namedProtocol(['appendOnly', 'invariants', ...features]);
  return {
    minReaderVersion: Math.max(1, ...versions.map(({ reader }) => reader)),
    minWriterVersion: Math.max(2, ...versions.map(({ writer }) => writer)),
  };
}

/** Supports all that either does. It is `current` itself where that is enough. */
export function mergeProtocols(current: Protocol, other: Protocol): Protocol {
  const [ours, theirs] = [supportedFeatures(current), supportedFeatures(other)];
  if ([...theirs].every((name) => ours.has(name))) return current;
  const minReaderVersion = Math.max(current.minReaderVersion, other.minReaderVersion);
  const minWriterVersion = Math.max(current.minWriterVersion, other.minWriterVersion);
  if (minWriterVersion < NAMED_WRITER) return { minReaderVersion, minWriterVersion };
  const merged = namedProtocol([...ours, ...theirs]);
  if (merged.minReaderVersion >= minReaderVersion) return merged;
  const listed = minReaderVersion >= NAMED_READER ? { readerFeatures: readerFeatures(merged) } : {};
  return { ...merged, minReaderVersion, ...listed };
}

export function describeProtocol({ minReaderVersion, minWriterVersion }: Protocol): string {
  return `Reader ${minReaderVersion}, writer ${minWriterVersion}`;
}

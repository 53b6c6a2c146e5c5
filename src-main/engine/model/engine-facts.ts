import type { FormatName } from '../../contract/tables';

/**
 * Which versions of other engines have which table features. A version that no bound covers is
 * unknown. `test/interop/lock-outs` puts the facts to the engines that are installed.
 */

export interface Fact {
  /** This version has it, and so does every later one. */
  from?: string;
  /** Every earlier version lacks it. */
  lacksBefore?: string;
  /** This version lacks it, and so does every earlier one. */
  lacksThrough?: string;
  source: string;
}

export interface Support extends Fact {
  /** Where writing differs from reading. */
  writing?: Fact;
  /** What still fails in a version that has the feature. */
  gaps?: { part: string; side: 'readers' | 'writers'; lacksThrough: string; source: string }[];
}

export interface EngineFacts {
  /** Goes before a version, as in "Spark with Delta Lake 3.2". */
  title: string;
  /** By the name of a `Requirement`. A format that is absent is one that it does not use. */
  formats: Partial<Record<FormatName, Partial<Record<string, Support>>>>;
}

const since = (version: string, source: string): Fact => ({
  from: version,
  lacksBefore: version,
  source,
});
const each = (features: string, support: Support) =>
  Object.fromEntries(features.split(' ').map((feature) => [feature, support]));

const TESTS = "Lakewright's tests";

const VERSIONING = "Delta Lake's documentation, on versioning";
const FEATURE_LIST = "TableFeature.scala in Delta Lake's releases";
const DELTA_SPARK = {
  checkConstraints: since('0.8', VERSIONING),
  generatedColumns: since('1.0', VERSIONING),
  columnMapping: since('1.2', VERSIONING),
  changeDataFeed: since('2.0', VERSIONING),
  ...each('tableFeatures deletionVectors', since('2.3', VERSIONING)),
  timestampNtz: since('2.4', VERSIONING),
  ...each('v2Checkpoint domainMetadata icebergCompatV1', since('3.0', VERSIONING)),
  ...each('clustering icebergCompatV2', since('3.1', VERSIONING)),
  allowColumnDefaults: since('3.1', FEATURE_LIST),
  ...each('rowTracking typeWidening-preview', since('3.2', VERSIONING)),
  vacuumProtocolCheck: since('3.2', FEATURE_LIST),
  identityColumns: since('3.3', VERSIONING),
  inCommitTimestamp: since('3.3', FEATURE_LIST),
  ...each(
    'typeWidening variantType variantShredding-preview checkpointProtection',
    since('4.0', VERSIONING),
  ),
};

const CHECKER = "protocol.rs in delta-rs's releases";
const deltaRsGap = (part: string, side: 'readers' | 'writers') =>
  ({ part, side, lacksThrough: '1.7', source: TESTS }) as const;
const PYARROW = deltaRsGap('PyArrow reader', 'readers');
const NEW_IN_1_7 = { from: '1.7', lacksThrough: '1.6.3', source: `${CHECKER}, and ${TESTS}` };
const DELTA_RS = {
  checkConstraints: since('0.15', CHECKER),
  tableFeatures: { from: '0.16', source: CHECKER },
  timestampNtz: since('0.16', CHECKER),
  ...each('changeDataFeed generatedColumns', since('0.18', CHECKER)),
  deletionVectors: { ...since('1.4', CHECKER), gaps: [PYARROW] },
  ...each('variantType variantType-preview', since('1.6', CHECKER)),
  columnMapping: {
    ...since('1.6', CHECKER),
    writing: since('1.6.1', CHECKER),
    gaps: [PYARROW, deltaRsGap('compaction', 'writers'), deltaRsGap('schema merging', 'writers')],
  },
  v2Checkpoint: since('1.6.3', CHECKER),
  ...each('inCommitTimestamp domainMetadata checkpointProtection', NEW_IN_1_7),
  vacuumProtocolCheck: { ...NEW_IN_1_7, gaps: [PYARROW] },
  ...each('typeWidening identityColumns allowColumnDefaults rowTracking clustering', {
    lacksThrough: '1.7',
    source: TESTS,
  }),
};

const RUNTIMES = "Databricks' documentation, on feature compatibility";
const DATABRICKS = {
  ...each('checkConstraints changeDataFeed generatedColumns', { from: '9.1', source: RUNTIMES }),
  ...each('columnMapping identityColumns', since('10.4', RUNTIMES)),
  ...each('tableFeatures deletionVectors', since('12.2', RUNTIMES)),
  ...each('timestampNtz clustering', since('13.3', RUNTIMES)),
  // The page does not say when the previews' names gave way to the final ones.
  'typeWidening-preview': since('15.2', RUNTIMES),
  typeWidening: { lacksBefore: '15.2', source: RUNTIMES },
  'variantType-preview': since('15.3', RUNTIMES),
  variantType: { lacksBefore: '15.3', source: RUNTIMES },
};

const notes = (release: string) => `Trino's release notes for ${release}`;
const trinoSince = (release: string) => since(release, notes(release));
const trinoBy = (release: string) => ({ from: release, source: notes(release) });
const NOT_IN_TRINO = { lacksThrough: '470', source: 'DeltaLakeTableFeatures.java in Trino' };
const TRINO_DELTA = {
  changeDataFeed: trinoBy('408'),
  // Writing to a table with column mapping takes writer version 5, which includes constraints.
  checkConstraints: trinoBy('414'),
  columnMapping: {
    ...trinoBy('414'),
    writing: { from: '418', lacksBefore: '414', source: notes('414 and 418') },
  },
  ...each('tableFeatures timestampNtz', { ...trinoBy('427'), writing: trinoSince('427') }),
  deletionVectors: { ...trinoSince('427'), writing: trinoSince('454') },
  v2Checkpoint: { ...trinoSince('444'), writing: NOT_IN_TRINO },
  variantType: { ...trinoSince('471'), writing: NOT_IN_TRINO },
  // It accepts the feature, and leaves out a column whose change of type it does not know.
  typeWidening: { source: 'Trino issue 22433', writing: NOT_IN_TRINO },
  ...each(
    'inCommitTimestamp allowColumnDefaults rowTracking domainMetadata clustering checkpointProtection',
    NOT_IN_TRINO,
  ),
};
const TRINO_ICEBERG = each('formatVersion3 columnDefaults', {
  ...trinoBy('480'),
  writing: trinoSince('480'),
});

const JAVA_NOTES = "Iceberg's release notes";
const SPARK_TYPES = "TypeToSparkType.java in Iceberg's releases";
const ICEBERG_SPARK = {
  formatVersion2: { from: '0.12', source: JAVA_NOTES },
  // The releases in between have parts of it.
  formatVersion3: { from: '1.10', lacksBefore: '1.7', source: JAVA_NOTES },
  columnDefaults: {
    from: '1.8',
    lacksBefore: '1.7',
    source: JAVA_NOTES,
    writing: { from: '1.11', lacksBefore: '1.7', source: JAVA_NOTES },
  },
};
const NOT_IN_SPARK_4 = { lacksThrough: '1.12', source: TESTS };
const NOT_IN_SPARK_3 = { lacksThrough: '1.11', source: SPARK_TYPES };
const NO_DATE_PROMOTION = { lacksThrough: '1.12', source: 'TypeUtil.java in Iceberg' };

const PYTHON_SOURCE = "types.py and metadata.py in PyIceberg's releases";
const NOT_IN_PYICEBERG = { lacksThrough: '0.12', source: TESTS };
const PYICEBERG = {
  ...each('formatVersion2 timeType', { from: '0.8.1', source: PYTHON_SOURCE }),
  formatVersion3: { ...since('0.9', PYTHON_SOURCE), writing: NOT_IN_PYICEBERG },
  ...each('nanosecondTimestamps unknownType', since('0.10', PYTHON_SOURCE)),
  variantType: NOT_IN_PYICEBERG,
  columnDefaults: since('0.10', "pyarrow.py in PyIceberg's releases"),
  datePromotion: {
    from: '0.12',
    source: TESTS,
    gaps: [{ part: 'filters on that column', side: 'readers', ...NOT_IN_PYICEBERG }],
  } satisfies Support,
};

/** Engines that a policy may name, and of which nothing is known. */
const OTHERS =
  'Athena BigQuery ClickHouse Dremio DuckDB Flink Hive Polars Presto Redshift Snowflake StarRocks Other'
    .split(' ')
    .map((title) => [title.toLowerCase(), { title, formats: { delta: {}, iceberg: {} } }] as const);

/** By the name that a policy uses. */
export const ENGINES: ReadonlyMap<string, EngineFacts> = new Map<string, EngineFacts>([
  ['delta-spark', { title: 'Spark with Delta Lake', formats: { delta: DELTA_SPARK } }],
  ['delta-rs', { title: 'delta-rs', formats: { delta: DELTA_RS } }],
  ['databricks', { title: 'Databricks Runtime', formats: { delta: DATABRICKS, iceberg: {} } }],
  ['trino', { title: 'Trino', formats: { delta: TRINO_DELTA, iceberg: TRINO_ICEBERG } }],
  [
    'iceberg-spark3',
    {
      title: 'Spark 3 with Iceberg',
      formats: {
        iceberg: {
          ...ICEBERG_SPARK,
          ...each('variantType timeType nanosecondTimestamps', NOT_IN_SPARK_3),
          unknownType: since('1.11', SPARK_TYPES),
          datePromotion: NO_DATE_PROMOTION,
        },
      },
    },
  ],
  [
    'iceberg-spark4',
    {
      title: 'Spark 4 with Iceberg',
      formats: {
        iceberg: {
          ...ICEBERG_SPARK,
          unknownType: since('1.10', SPARK_TYPES),
          variantType: {
            ...since('1.10', SPARK_TYPES),
            gaps: [
              { part: 'queries of the column on Spark 4.1', side: 'readers', ...NOT_IN_SPARK_4 },
            ],
          },
          ...each('timeType nanosecondTimestamps', NOT_IN_SPARK_4),
          datePromotion: NO_DATE_PROMOTION,
        },
      },
    },
  ],
  ['pyiceberg', { title: 'PyIceberg', formats: { iceberg: PYICEBERG } }],
  ...OTHERS,
]);

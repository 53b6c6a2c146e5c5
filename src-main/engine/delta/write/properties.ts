import { CODEC_PROPERTY, type WriteProperty } from '../../model/write-properties';

export const CODEC = 'delta.parquet.compression.codec';

/**
 * How a write treats each property that affects data files. Properties that turn a feature on are
 * in `FEATURES`, and `DeltaDefinition` refuses those that Lakewright cannot honour.
 */
export const WRITE_PROPERTIES: WriteProperty[] = [
  [/^delta\.parquet\.compression\.codec$/, ...CODEC_PROPERTY],
  [/^delta\.parquet\.format\.version$/, /^1\./, 'Lakewright writes version 1 data pages'],
  [/^delta\.dataSkipping(StatsColumns|NumIndexedCols|StringPrefixLength)$/, true],
  [/^delta\.(targetFileSize|randomizeFilePrefixes|randomPrefixLength)$/, true],
  [/^delta\.writePartitionColumnsToParquet$/, true],
  [/^delta\.checkpoint(Interval|Policy|\.writeStatsAs(Json|Struct))$/, true],
  // A write already gathers each partition's rows into files of the target size.
  [/^delta\.autoOptimize\.optimizeWrite$/, true],
  [
    /^delta\.autoOptimize(\.autoCompact)?$/,
    /^false$/i,
    'Lakewright compacts only when you run optimize',
  ],
  [/^delta\.tuneFileSizesForRewrites$/, /^false$/i, 'New files have the target size'],
  [/^(delta\.)?parquet\./, false],
];

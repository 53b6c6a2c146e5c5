import { hasCode, unsafe } from '../../../contract/errors';
import { note, type Risk } from '../../../contract/plans';
import { quotedPath } from '../../../contract/spark-quoting';
import { Cursor } from '../../expression/syntax/cursor';
import type { TableDesign } from '../../model/evolution';
import { idsOf, namesOf, pathByIds, pathByNames } from '../../model/field-paths';
import type { Schema } from '../../model/schema';
import { nearestNames } from '../../util/nearest-names';
import { constraintName } from '../property-names';
import { BOOKKEEPING } from '../write/settled-metadata';

export const TYPE_WIDENING = 'delta.enableTypeWidening';
export const CHANGE_FEED = 'delta.enableChangeDataFeed';
export const STATISTICS_COLUMNS = 'delta.dataSkippingStatsColumns';

interface Setting {
  accepts: RegExp;
  expected: string;
  /** The table feature that is required when the value matches the pattern. */
  calls?: [value: RegExp, feature: string];
}

const flag = (feature?: string): Setting => ({
  accepts: /^(true|false)$/i,
  expected: 'true or false',
  ...(feature && { calls: [/^true$/i, feature] }),
});
const POSITIVE: Setting = { accepts: /^[1-9]\d{0,8}$/, expected: 'a whole number from 1 up' };
const INTERVAL: Setting = {
  accepts: /^(interval )?\d{1,6} (week|day|hour|minute|second|millisecond|microsecond)s?$/i,
  expected: "an interval in weeks or less, such as 'interval 30 days'",
};

/** Spark cannot load a table on which one of these has a value that it cannot parse. */
const SETTINGS = new Map<string, Setting>([
  ['delta.appendOnly', flag('appendOnly')],
  [CHANGE_FEED, flag('changeDataFeed')],
  [TYPE_WIDENING, flag('typeWidening')],
  ['delta.enableDeletionVectors', flag('deletionVectors')],
  ['delta.enableInCommitTimestamps', flag('inCommitTimestamp')],
  ['delta.enableExpiredLogCleanup', flag()],
  ['delta.randomizeFilePrefixes', flag()],
  ['delta.checkpoint.writeStatsAsJson', flag()],
  ['delta.checkpoint.writeStatsAsStruct', flag()],
  ['delta.autoOptimize.optimizeWrite', flag()],
  ['delta.autoOptimize.autoCompact', flag()],
  ['delta.checkpointInterval', POSITIVE],
  ['delta.randomPrefixLength', POSITIVE],
  ['delta.logRetentionDuration', INTERVAL],
  ['delta.deletedFileRetentionDuration', INTERVAL],
  ['delta.setTransactionRetentionDuration', INTERVAL],
  ['delta.dataSkippingNumIndexedCols', { accepts: /^(-1|\d{1,9})$/, expected: '-1 or a count' }],
  ['delta.dataSkippingStringPrefixLength', { accepts: /^\d{1,9}$/, expected: 'a count' }],
  [
    'delta.parquet.compression.codec',
    {
      accepts: /^(none|uncompressed|snappy|gzip|lz4|lz4_raw|zstd)$/i,
      expected: 'zstd, snappy, gzip, lz4_raw or uncompressed',
    },
  ],
  [
    'delta.parquet.format.version',
    { accepts: /^(1\.0\.0|2\.\d+\.\d+)$/, expected: '1.0.0 or 2.12.0' },
  ],
  [
    'delta.targetFileSize',
    { accepts: /^[1-9]\d{0,14}([kmg]b?)?$/i, expected: 'a size such as 134217728 or 128mb' },
  ],
  ['delta.writePartitionColumnsToParquet', flag()],
  ['delta.isolationLevel', { accepts: /^Serializable$/, expected: 'Serializable' }],
  [STATISTICS_COLUMNS, { accepts: /\S/, expected: 'a list of columns' }],
  [
    'delta.checkpointPolicy',
    { accepts: /^(classic|v2)$/, expected: 'classic or v2', calls: [/^v2$/, 'v2Checkpoint'] },
  ],
]);

/** Features that ask nothing of a table's existing files. */
const PLAIN_FEATURES = [
  ...[...SETTINGS.values()].flatMap(({ calls }) => calls?.[1] ?? []),
  ...['timestampNtz', 'checkConstraints', 'invariants', 'variantType', 'allowColumnDefaults'],
];
const NOT_OURS =
  /^delta\.(enableRowTracking|enableIcebergCompat|universalFormat\.|compatibility\.)/i;

const FEED_COLUMNS = ['_change_type', '_commit_version', '_commit_timestamp'];

export function requireNoFeedColumns({
  schema,
  properties,
}: Pick<TableDesign, 'schema' | 'properties'>): void {
  const reserved = schema.find(({ name }) => FEED_COLUMNS.includes(name.toLowerCase()));
  if (!reserved || properties[CHANGE_FEED]?.toLowerCase() !== 'true') return;
  throw unsafe(
    `The change data feed keeps the name ${reserved.name} for itself.`,
    'Give the column another name.',
  );
}

export function unstoredNote(key: string): Risk {
  const message = `${key} is not stored. The protocol rises as far as the features in use need.`;
  return note('protocol-property', message);
}

export interface PropertyChange {
  /** As Delta spells it; null where nothing is stored. */
  key: string | null;
  feature?: string;
}

/** Checks any property but the mapping mode. A null value removes it. */
export function checkProperty(written: string, value: string | null): PropertyChange {
  if (!/^delta\./i.test(written)) return { key: written };
  const spelt = (keys: Iterable<string>) =>
    [...keys].find((key) => key.toLowerCase() === written.toLowerCase());
  if (constraintName(written) !== undefined)
    throw unsafe(`${written} is a constraint.`, 'Use ADD CONSTRAINT or DROP CONSTRAINT.');
  const purpose = BOOKKEEPING.get(spelt(BOOKKEEPING.keys()) ?? '');
  if (purpose) throw unsafe(`${written} is kept by Delta itself. ${purpose}`, 'Leave it as it is.');
  if (NOT_OURS.test(written))
    throw unsafe(`Changing ${written} takes more than metadata.`, 'Make this change with Spark.');
  if (value === null) return { key: written };
  if (/^delta\.min(Reader|Writer)Version$/i.test(written)) return { key: null };
  const feature = PLAIN_FEATURES.find((name) => spelt([`delta.feature.${name}`]));
  if (feature && /^(supported|enabled)$/i.test(value)) return { key: null, feature };
  const key = spelt(SETTINGS.keys());
  const setting = SETTINGS.get(key ?? '');
  if (!key || !setting) {
    throw unsafe(
      `Lakewright does not know ${written}, and Delta reserves names that begin with "delta.".`,
      `The nearest that it knows are ${nearestNames(written, [...SETTINGS.keys()]).join(', ')}.`,
    );
  }
  if (!setting.accepts.test(value))
    throw unsafe(`${key} cannot be "${value}".`, `It must be ${setting.expected}.`);
  return { key, feature: setting.calls?.[0].test(value) ? setting.calls[1] : undefined };
}

/** Parses a comma-separated list of column paths, as in `delta.dataSkippingStatsColumns`. */

export function parseColumns(text: string): string[][] {
  const cursor = new Cursor(text);
  const columns = cursor.list(() => {
    const path = [cursor.identifier()];
    while (cursor.accept('.')) path.push(cursor.identifier());
    return path;
  });
  cursor.take('end', 'a comma or the end');
  return columns;
}

export function requireStatisticsColumns(
  { schema, partitioning }: Pick<TableDesign, 'schema' | 'partitioning'>,
  text: string,
): void {
  for (const names of parseColumns(text)) {
    const top = pathByNames(schema, names)?.[0];
    if (top && !partitioning.some(({ source }) => source[0] === top.identity)) continue;
    throw unsafe(
      `${names.join('.')} is not a column that can have statistics.`,
      'Name columns of the table other than its partition columns.',
    );
  }
}

/** Applies renames and drops to `STATISTICS_COLUMNS`: Spark cannot write if a column is missing. */
export function followStatisticsColumns(
  before: TableDesign,
  schema: Schema,
): TableDesign['properties'] {
  const { [STATISTICS_COLUMNS]: text, ...others } = before.properties;
  try {
    const old = text?.trim() ? parseColumns(text) : [];
    const kept = old.flatMap((names) => {
      const path = pathByNames(before.schema, names);
      const now = path && pathByIds(schema, idsOf(path));
      return path ? (now ? [namesOf(now)] : []) : [names];
    });
    const [was, is] = [old, kept].map((columns) => columns.map(quotedPath).join(','));
    if (was === is) return before.properties;
    return is ? { ...others, [STATISTICS_COLUMNS]: is } : others;
  } catch (error) {
    if (hasCode(error, 'invalid-expression')) return before.properties;
    throw error;
  }
}

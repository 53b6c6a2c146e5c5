import { warning } from '../../../contract/plans';
import { member, parseJson, stringifyJson } from '../../codecs/json';
import { childrenOf, type Field } from '../../model/schema';
import { orUndefined } from '../../util/or-undefined';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import type { DeltaDefinition } from '../definition';
import { derivedId } from '../derived-id';
import { CLUSTERING_DOMAIN, clusteringPaths, ROW_TRACKING_DOMAIN, rowIdMark } from '../domains';
import { constraintName } from '../property-names';
import { CANNOT_WRITE, spark } from './invariant';
import { withProperties, type TableInvariant, type TableState } from './table-state';

const UNIT = 'week|day|hour|minute|second|millisecond|microsecond';

/** All that Spark parses, which is more than Lakewright lets a user set. */
const PARSED: [key: RegExp, value: RegExp, expected: string][] = [
  [
    /^delta\.(?:appendOnly|enable(?:ChangeDataFeed|DeletionVectors|ExpiredLogCleanup|InCommitTimestamps|RowTracking|TypeWidening|VariantShredding|IcebergCompatV\d)|rowTrackingSuspended|randomizeFilePrefixes|checkpoint\.writeStatsAs(?:Json|Struct)|autoOptimize\.optimizeWrite)$/,
    /^(?:true|false)$/i,
    'true or false',
  ],
  [
    /^delta\.(?:log|deletedFile|setTransaction|checkpoint)RetentionDuration$/,
    new RegExp(`^\\s*(?:interval\\s+)?(?:[+-]?\\s*[\\d.]+\\s+(?:${UNIT})s?\\s*)+$`, 'i'),
    'an interval in weeks or less',
  ],
  [/^delta\.(?:checkpointInterval|randomPrefixLength)$/, /^\+?0*[1-9]\d*$/, 'a number from 1 up'],
  [
    /^delta\.(?:dataSkipping(?:NumIndexedCols|StringPrefixLength)|columnMapping\.maxColumnId|inCommitTimestampEnablement(?:Version|Timestamp))$/,
    /^[+-]?\d+$/,
    'a whole number',
  ],
  [/^delta\.checkpointPolicy$/, /^(?:classic|v2)$/i, 'classic or v2'],
];

/** Spark's SQL is wider than ours, so only text that no dialect could parse counts. */
function isNoExpression(sql: string): boolean {
  if (/\\|--|\/\*/.test(sql)) return false;
  const bare = sql.replace(/'[^']*'|"[^"]*"|`[^`]*`/g, 'x');
  return /^\s*$|['"`]|[<=(,]\s*$/.test(bare) || bare.split('(').length !== bare.split(')').length;
}

function unparsable({ metadata }: DeltaDefinition): { key: string; breach: string }[] {
  return Object.entries(metadata.configuration).flatMap(([key, value]) => {
    if (constraintName(key) !== undefined && isNoExpression(value))
      return [{ key, breach: `${key} is "${value}", and must be a SQL expression.` }];
    const [, accepts, expected = ''] = PARSED.find(([pattern]) => pattern.test(key)) ?? [];
    return !accepts || accepts.test(value)
      ? []
      : [{ key, breach: `${key} is "${value}", and must be ${expected}.` }];
  });
}

const ROW_TRACKING_COLUMNS = {
  'delta.rowTracking.materializedRowIdColumnName': '_row-id-col-',
  'delta.rowTracking.materializedRowCommitVersionColumnName': '_row-commit-version-col-',
};

function unnamedRowTrackingColumns(definition: DeltaDefinition): [key: string, prefix: string][] {
  if (!definition.uses('rowTracking')) return [];
  return Object.entries(ROW_TRACKING_COLUMNS).filter(([key]) => !definition.property(key));
}

function hasPath(fields: Field[], [name, ...rest]: string[]): boolean {
  const field = fields.find(({ identity }) => identity.toLowerCase() === name?.toLowerCase());
  return field !== undefined && (rest.length === 0 || hasPath(childrenOf(field.type), rest));
}

function clustering({ definition, domains }: TableState) {
  const configuration = domains.get(CLUSTERING_DOMAIN);
  const paths = clusteringPaths(configuration);
  // The protocol's own example spells a nested column as one dotted name.
  const isKnown = (path: string[]) =>
    hasPath(definition.schema, path) || hasPath(definition.schema, path.join('.').split('.'));
  const columns = orUndefined(() => member(parseJson(configuration ?? ''), 'clusteringColumns'));
  return {
    isUnreadable: configuration !== undefined && !Array.isArray(columns),
    known: paths.filter(isKnown),
    unknown: paths.filter((path) => !isKnown(path)),
  };
}

export const PROPERTY_INVARIANTS: TableInvariant[] = [
  {
    code: 'property-invalid',
    action: 'metadata',
    title: 'A table property has a value that does not parse',
    source: '§Table Properties; Spark DeltaConfigs',
    affects: [spark('Fails wherever it needs the property: on opening the table, or on a write.')],
    breaches: ({ definition }) => unparsable(definition).map(({ breach }) => breach),
    repair({ definition }) {
      const keys = unparsable(definition).map(({ key }) => key);
      const message = `The default applies to ${keys.join(', ')}. Set what was meant before the next write or vacuum.`;
      return {
        grade: 'inferred',
        summary: `Remove ${keys.join(', ')}.`,
        risks: [warning('property-removed', message)],
        changes: withProperties(
          definition,
          Object.fromEntries(keys.map((key) => [key, undefined])),
        ),
      };
    },
  },
  {
    code: 'commit-time-invalid',
    action: 'metadata',
    title: 'The start of in-commit timestamps is only half recorded',
    source: '§Writer Requirements for In-Commit Timestamps; kernel table_configuration',
    affects: [spark(CANNOT_WRITE)],
    hint: 'The commit that turned them on is gone. Salvage copies the rows to a new table.',
    breaches: ({ definition }) => [
      definition.uses('inCommitTimestamp') &&
        !definition.property(ENABLEMENT_VERSION) !== !definition.property(ENABLEMENT_TIMESTAMP) &&
        `${ENABLEMENT_VERSION} and ${ENABLEMENT_TIMESTAMP} must be set together.`,
    ],
    repair: ({ definition, contents: { firstTimed } }) =>
      firstTimed
        ? {
            grade: 'lossless',
            summary: `Record that they began at version ${firstTimed.version}.`,
            changes: withProperties(definition, {
              [ENABLEMENT_VERSION]: String(firstTimed.version),
              [ENABLEMENT_TIMESTAMP]: String(firstTimed.timestamp),
            }),
          }
        : null,
  },
  {
    code: 'row-tracking-invalid',
    action: 'metadata',
    title: 'Row tracking has no columns to keep row ids in',
    source: '§Writer Requirements for Row Tracking; Spark MaterializedRowTrackingColumn',
    affects: [spark(CANNOT_WRITE)],
    breaches: ({ definition }) =>
      unnamedRowTrackingColumns(definition).map(([key]) => `${key} is not set.`),
    repair({ definition }) {
      const names = unnamedRowTrackingColumns(definition).map(
        ([key, prefix]) => [key, prefix + derivedId(definition.metadata.id + key)] as const,
      );
      const message = 'Rows that were rewritten under an earlier name get other row ids.';
      return {
        grade: 'inferred',
        summary: 'Give those columns new names.',
        risks: [warning('row-ids-change', message)],
        changes: withProperties(definition, Object.fromEntries(names)),
      };
    },
  },
  {
    code: 'row-tracking-invalid',
    action: 'domains',
    title: 'The high-water mark of row ids is wrong',
    source: '§Writer Requirements for Row Tracking; Spark RowId; kernel row_tracking',
    affects: [spark('Gives new rows the ids of old ones, or cannot write.')],
    breaches({ definition, domains, contents: { highestRowId } }) {
      if (!definition.supports('rowTracking')) return [];
      const mark = orUndefined(() => rowIdMark(domains.get(ROW_TRACKING_DOMAIN)));
      if (mark === undefined) return [`The domain ${ROW_TRACKING_DOMAIN} has no valid mark.`];
      return [mark < highestRowId && `It is ${mark}, and a file has the row id ${highestRowId}.`];
    },
    repair: ({ contents: { highestRowId } }) => ({
      grade: 'lossless',
      summary: `Set it to ${highestRowId}, the highest row id in the log.`,
      changes: {
        domains: { [ROW_TRACKING_DOMAIN]: stringifyJson({ rowIdHighWaterMark: highestRowId }) },
      },
    }),
  },
  {
    code: 'domain-invalid',
    action: 'domains',
    title: 'The clustering columns are not those of the schema',
    source: '§Writer Requirements for Clustered Table; Spark ClusteringMetadataDomain',
    affects: [spark('Cannot cluster the table, and may refuse to write to it.')],
    breaches(table) {
      const { isUnreadable, unknown } = clustering(table);
      return [
        isUnreadable && `The domain ${CLUSTERING_DOMAIN} holds no list of columns.`,
        ...unknown.map((path) => `The schema has no column stored as ${path.join('.')}.`),
      ];
    },
    repair: (table) => ({
      grade: 'inferred',
      summary: 'Cluster only by the columns that exist.',
      changes: {
        domains: {
          [CLUSTERING_DOMAIN]: stringifyJson({ clusteringColumns: clustering(table).known }),
        },
      },
    }),
  },
];

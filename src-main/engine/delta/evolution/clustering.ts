import { isDeepStrictEqual } from 'node:util';
import { unsafe } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import { isNumeric } from '../../expression/numeric-types';
import type { TableDesign } from '../../model/evolution';
import { idsOf, isInCollection, keyOf, lastOf, pathByIds } from '../../model/field-paths';
import { collectFiles } from '../../model/file-sets';
import { isCollated, pathName, typeName, type FieldPath } from '../../model/schema';
import { countStored, isStored } from '../../scan/count-stored';
import type { Task } from '../../util/task';
import type { DeltaSnapshot } from '../snapshot';
import { indexedPaths } from '../write/indexed-columns';
import type { Outcome } from './outcome';
import { STATISTICS_COLUMNS } from './properties';
import { rewriteAll } from './removable-features';

/** Spark's limit. */
const MOST_COLUMNS = 4;

/** The clustering columns for which the table collects no statistics. */
export function withoutStatistics({
  schema,
  properties,
  clustering,
}: Pick<TableDesign, 'schema' | 'properties' | 'clustering'>): FieldPath[] {
  if (!clustering?.length) return [];
  const indexed = new Set(indexedPaths(schema, properties).map(keyOf));
  return clustering
    .map((ids) => pathByIds(schema, ids) ?? [])
    .filter((path) => path.length > 0 && !indexed.has(keyOf(path)));
}

/** Spark cannot optimize a table whose clustering columns get no statistics. */
export function requireClusteringStatistics(before: TableDesign, after: TableDesign): void {
  const known = withoutStatistics(before).map(keyOf);
  const path = withoutStatistics(after).find((one) => !known.includes(keyOf(one)));
  if (!path) return;
  throw unsafe(
    `Clustering needs statistics for ${pathName(path)}, and the table would collect none.`,
    `List it in ${STATISTICS_COLUMNS}, or keep it among the first columns (delta.dataSkippingNumIndexedCols).`,
  );
}

function requireClusterable(path: FieldPath): void {
  const { type } = lastOf(path);
  const hasBounds = isNumeric(type) || ['date', 'timestamp', 'string'].includes(type.kind);
  if (hasBounds && !isCollated(type) && !isInCollection(path)) return;
  throw unsafe(
    `The table cannot be clustered by ${pathName(path)}, which is ${isInCollection(path) ? 'inside a list or map' : typeName(type)}.`,
    'Choose a number, a date, a timestamp or a plain string, outside lists and maps.',
  );
}

/** The protocol wants them in every file. One that lacks the column has no values to describe. */
async function requireFileStatistics(base: DeltaSnapshot, paths: FieldPath[], task: Task) {
  const files = await collectFiles(base.files(task));
  for (const path of paths) {
    const bare = files.filter((file) => file.statistics(path).nulls === undefined);
    const holding = await countStored(base.log.context, bare, (all) => isStored(path, all), task);
    if (holding === 0) continue;
    throw unsafe(
      `Clustering needs statistics for ${pathName(path)}, and ${plural(holding, 'live file')} ${holding === 1 ? 'has' : 'have'} none.`,
      rewriteAll('cluster the table. It must collect statistics for the column by then'),
    );
  }
}

export function clustered(base: DeltaSnapshot, design: TableDesign, paths: FieldPath[]): Outcome {
  if (paths.length === 0) return { design: { ...design, clustering: [] } };
  if (design.partitioning.length > 0) {
    throw unsafe(
      'A Delta table is either partitioned or clustered, and this one is partitioned.',
      'Rewrite the table without partitioning first.',
    );
  }
  if (paths.length > MOST_COLUMNS)
    throw unsafe(`Delta clusters by at most ${MOST_COLUMNS} columns.`, 'Name fewer.');
  paths.forEach(requireClusterable);
  const added = paths.filter(
    (path) => !design.clustering?.some((ids) => isDeepStrictEqual(ids, idsOf(path))),
  );
  return {
    design: { ...design, clustering: paths.map(idsOf) },
    needs: ['clustering', 'domainMetadata'],
    ...(added.length > 0 && { verify: (task) => requireFileStatistics(base, added, task) }),
  };
}

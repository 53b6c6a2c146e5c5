import { brokenTable } from '../../contract/errors';
import { jsonInteger, jsonText, member, parseJson, type Json } from '../codecs/json';
import { childrenOf, type Field, type Schema } from '../model/schema';
import { orUndefined } from '../util/or-undefined';

export const CLUSTERING_DOMAIN = 'delta.clustering';
export const ROW_TRACKING_DOMAIN = 'delta.rowTracking';
export const NO_CLUSTERING = '{"clusteringColumns":[]}';

function setting(configuration: string | undefined, key: string): Json | undefined {
  return orUndefined(() => member(parseJson(configuration ?? '{}'), key));
}

/** Clustering columns by physical name: lists from Spark, strings in the protocol's example. */
export function clusteringPaths(configuration: string | undefined): string[][] {
  const columns = setting(configuration, 'clusteringColumns');
  return (Array.isArray(columns) ? columns : []).map((column) =>
    (Array.isArray(column) ? column : [column]).map(jsonText),
  );
}

export function clusteringColumns(
  configuration: string | undefined,
  schema: Schema,
): string | null {
  const columns = clusteringPaths(configuration);
  if (columns.length === 0) return null;
  const logicalName = (parts: string[]): string => {
    let siblings: Field[] = schema;
    const names = parts.map((part) => {
      const field = siblings.find(({ identity }) => identity === part);
      siblings = field ? childrenOf(field.type) : [];
      return field?.name ?? part;
    });
    return names.join('.');
  };
  return columns.map(logicalName).join(', ');
}

/** The highest row id given out so far. */
export function rowIdMark(configuration: string | undefined): bigint {
  const mark =
    configuration === undefined ? -1n : jsonInteger(setting(configuration, 'rowIdHighWaterMark'));
  if (mark !== undefined) return mark;
  throw brokenTable(
    `The table's ${ROW_TRACKING_DOMAIN} domain has no valid high-water mark.`,
    'Without it, new row ids could repeat old ones. Reading still works.',
  );
}

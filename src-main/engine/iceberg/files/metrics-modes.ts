import { childrenOf, pathName, type Field, type FieldPath, type Schema } from '../../model/schema';
import type { TableMetadata } from '../metadata/table-metadata';

const PREFIX = 'write.metadata.metrics';
const USUAL_MODE = 'truncate(16)';
const MOST_INFERRED = 100;

/** In Java's order: a struct's own single values first, and then what its other fields hold. */
function inferenceOrder(fields: Field[], parents: FieldPath = []): string[] {
  const isNested = ({ type }: Field) => childrenOf(type).length > 0;
  return [
    ...fields.filter((field) => !isNested(field)).map((field) => pathName([...parents, field])),
    ...fields.flatMap((field) => inferenceOrder(childrenOf(field.type), [...parents, field])),
  ];
}

/** Gives a column's metrics mode, as Java's `MetricsConfig` does. */
export function metricsModes(metadata: TableMetadata, schema: Schema): (path: FieldPath) => string {
  const setting = (name: string) => metadata.properties[`${PREFIX}.${name}`]?.trim().toLowerCase();
  const limit = Number(setting('max-inferred-column-defaults'));
  const inferred = new Set(inferenceOrder(schema).slice(0, limit >= 0 ? limit : MOST_INFERRED));
  const sorted = metadata.sortOrder
    .filter(({ transform }) => !/^(bucket|void)/.test(transform))
    .map((field) => field['source-id']);
  return (path) => {
    const name = pathName(path);
    const fallback = setting('default') ?? (inferred.has(name) ? USUAL_MODE : 'none');
    const isPromoted = sorted.includes(path.at(-1)?.id) && /^(none|counts)$/.test(fallback);
    return setting(`column.${name}`) ?? (isPromoted ? USUAL_MODE : fallback);
  };
}

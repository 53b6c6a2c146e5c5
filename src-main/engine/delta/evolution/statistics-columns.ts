import { hasCode, unsafe } from '../../../contract/errors';
import { quotedPath } from '../../../contract/spark-quoting';
import { Cursor } from '../../expression/syntax/cursor';
import type { TableDesign } from '../../model/evolution';
import { idsOf, namesOf, pathByIds, pathByNames } from '../../model/field-paths';
import type { Schema } from '../../model/schema';
import { STATISTICS_COLUMNS } from './properties';

/** Spark refuses to write while this property names a column that the table lacks. */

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

/** The properties, with that list following renames and drops. */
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

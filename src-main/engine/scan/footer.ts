import type { DuckDBValue } from '@duckdb/node-api';
import type { ParquetFooter } from '../../contract/files';
import type { Session } from '../duckdb/session';
import type { Page } from '../model/snapshot';
import { groupBy } from '../util/collections';
import { rebasesOf, type CalendarRebase } from './legacy-calendar';
import { groupBySchema, type ParquetNode } from './parquet-schema';

const optionalText = (value: DuckDBValue | undefined) => (typeof value === 'string' ? value : null);

/** DuckDB prints a time unit as a Thrift union, with every member that is not set. */
const plainType = (type: string) => type.replace(/TimeUnit\(.*?(\w+)=\w+\(\).*?\)/, '$1');

function leafColumns(node: ParquetNode, parents: string[]): ParquetFooter['schema'] {
  return node.children.flatMap((child) => {
    const path = [...parents, child.name];
    if (child.physicalType === null) return leafColumns(child, path);
    return [
      {
        path: path.join('.'),
        physicalType: child.physicalType,
        logicalType: child.logicalType && plainType(child.logicalType),
        fieldId: child.id,
      },
    ];
  });
}

/** A bound, as the value that the table's readers take it for. */
function boundSql(text: string, schema: ParquetFooter['schema'], rebase?: CalendarRebase): string {
  if (!rebase?.isKnown) return text;
  const ifTyped = (pattern: RegExp, value: string) => {
    const ids = schema.flatMap(({ logicalType }, id) =>
      pattern.test(logicalType ?? '') ? [id] : [],
    );
    return `WHEN column_id IN (${[-1, ...ids].join(', ')}) THEN CAST(${value} AS VARCHAR)`;
  };
  const instant = rebase.timestamp(`TRY_CAST(${text} AS TIMESTAMPTZ)`, false, 'NULL');
  return `CASE ${ifTyped(/^date/i, rebase.date(`TRY_CAST(${text} AS DATE)`))}
    ${ifTyped(/^TIMESTAMP_|^TimestampType\(isAdjustedToUTC=1/, instant)} ELSE ${text} END`;
}

async function readRowGroups(
  session: Session,
  file: string,
  { offset, limit }: Page,
  bound: (text: string) => string,
): Promise<ParquetFooter['rowGroups']> {
  const chunks = await session.rows(`
    SELECT row_group_id, row_group_num_rows, path_in_schema, type, compression, encodings,
      total_compressed_size, total_uncompressed_size,
      ${bound('coalesce(stats_min_value, stats_min)')}, ${bound('coalesce(stats_max_value, stats_max)')}, stats_null_count
    FROM parquet_metadata(${file})
    WHERE row_group_id >= ${offset} AND row_group_id < ${offset + limit} ORDER BY row_group_id, column_id`);
  return groupBy(chunks, ([index]) => String(index)).map((group) => {
    const columns = group.map(
      ([, , path, type, compression, encodings, compressed, uncompressed, min, max, nulls]) => ({
        path: String(path).replaceAll(', ', '.'),
        physicalType: String(type),
        compression: String(compression),
        encodings: String(encodings),
        compressedBytes: Number(compressed),
        uncompressedBytes: Number(uncompressed),
        min: optionalText(min),
        max: optionalText(max),
        nulls: nulls === null ? null : Number(nulls),
      }),
    );
    const compressedBytes = columns.reduce((total, column) => total + column.compressedBytes, 0);
    return { index: Number(group[0]?.[0]), rows: Number(group[0]?.[1]), compressedBytes, columns };
  });
}

export async function readFooter(
  session: Session,
  path: string,
  rowGroups: Page,
  honoursLegacyCalendar = false,
): Promise<ParquetFooter> {
  const file = await session.fileList([path]);
  const [[createdBy, rows, rowGroupCount] = []] = await session.rows(
    `SELECT created_by, num_rows, num_row_groups FROM parquet_file_metadata(${file})`,
  );
  const keyValues = await session.rows(`
    SELECT coalesce(try(decode(key)), base64(key)), coalesce(try(decode(value)), base64(value), '')
    FROM parquet_kv_metadata(${file})`);
  const schema = (await groupBySchema(session, [path])).flatMap(({ root }) =>
    leafColumns(root, []),
  );
  const rebase = (await rebasesOf(session, honoursLegacyCalendar ? [path] : [])).get(path);
  return {
    createdBy: optionalText(createdBy),
    rows: Number(rows),
    keyValues: keyValues.map(([key, value]) => ({ key: String(key), value: String(value) })),
    schema,
    rowGroupCount: Number(rowGroupCount),
    rowGroups: await readRowGroups(session, file, rowGroups, (text) =>
      boundSql(text, schema, rebase),
    ),
  };
}

import type { DuckDBValue } from '@duckdb/node-api';
import type { ParquetFooter } from '../../contract/files';
import type { Session } from '../duckdb/session';
import { groupBy } from '../model/collections';
import type { Page } from '../model/table';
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

async function readRowGroups(
  session: Session,
  file: string,
  { offset, limit }: Page,
): Promise<ParquetFooter['rowGroups']> {
  const chunks = await session.rows(`
    SELECT row_group_id, row_group_num_rows, path_in_schema, type, compression, encodings,
      total_compressed_size, total_uncompressed_size,
      coalesce(stats_min_value, stats_min), coalesce(stats_max_value, stats_max), stats_null_count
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
): Promise<ParquetFooter> {
  const file = await session.fileList([path]);
  const [[createdBy, rows, rowGroupCount] = []] = await session.rows(
    `SELECT created_by, num_rows, num_row_groups FROM parquet_file_metadata(${file})`,
  );
  const keyValues = await session.rows(`
    SELECT coalesce(try(decode(key)), base64(key)), coalesce(try(decode(value)), base64(value), '')
    FROM parquet_kv_metadata(${file})`);
  return {
    createdBy: optionalText(createdBy),
    rows: Number(rows),
    keyValues: keyValues.map(([key, value]) => ({ key: String(key), value: String(value) })),
    schema: (await groupBySchema(session, [path])).flatMap(({ root }) => leafColumns(root, [])),
    rowGroupCount: Number(rowGroupCount),
    rowGroups: await readRowGroups(session, file, rowGroups),
  };
}

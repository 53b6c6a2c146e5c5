import { DuckDBTypeId, type DuckDBStructValue, type DuckDBType } from '@duckdb/node-api';
import type { Session } from '../duckdb/session';
import { itemsOf } from '../duckdb/values';

/** A node of a Parquet file's own schema. */
export interface ParquetNode {
  name: string;
  id: number | null;
  repeated: boolean;
  physicalType: string | null;
  logicalType: string | null;
  children: ParquetNode[];
}

/** A column as DuckDB will read it, with the name and id that it has in the file. */
export interface StoredColumn {
  name: string;
  id: number | null;
  type: DuckDBType;
  physicalType: string | null;
  /** A struct's fields, a list's element, or a map's key and value. */
  children: StoredColumn[];
}

export interface SchemaGroup {
  root: ParquetNode;
  paths: string[];
}

function buildTree(elements: DuckDBStructValue[]): ParquetNode {
  let next = 0;
  const take = (): ParquetNode => {
    const element = elements[next++]?.entries ?? {};
    const text = (key: string) => (element[key] as string | null | undefined) ?? null;
    return {
      name: text('name') ?? '',
      id: typeof element.field_id === 'bigint' ? Number(element.field_id) : null,
      repeated: element.repetition_type === 'REPEATED',
      physicalType: text('type'),
      logicalType: text('logical_type') ?? text('converted_type'),
      children: Array.from({ length: Number(element.num_children ?? 0) }, take),
    };
  };
  return take();
}

const ELEMENT = `struct_pack(name, type, type_length, repetition_type, num_children, converted_type,
  scale, "precision", field_id, logical_type)`;

/** Most sets of files have one schema, which takes half the time and no memory to confirm. */
async function sharedSchema(
  session: Session,
  files: string,
  count: number,
): Promise<ParquetNode | undefined> {
  const rows = await session.rows(
    `SELECT ${ELEMENT}, column_id, count(*) FROM parquet_schema(${files}) GROUP BY ALL`,
  );
  if (rows.length === 0 || rows.some(([, , found]) => Number(found) !== count)) return undefined;
  rows.sort(([, one], [, other]) => Number(one) - Number(other));
  return buildTree(rows.map(([element]) => element as DuckDBStructValue));
}

/** Reads every footer, and gathers the files that have the very same schema. */
export async function groupBySchema(session: Session, paths: string[]): Promise<SchemaGroup[]> {
  const distinct = [...new Set(paths)];
  const files = await session.fileList(distinct);
  const root = await sharedSchema(session, files, distinct.length);
  if (root) return [{ root, paths: distinct }];
  const rows = await session.rows(`
    SELECT elements, list(file_name) FROM (
      SELECT file_name, list(${ELEMENT} ORDER BY column_id) AS elements
      FROM parquet_schema(${files}) GROUP BY file_name
    ) GROUP BY elements ORDER BY min(file_name)`);
  return rows.map(([elements, names]) => ({
    root: buildTree(itemsOf(elements) as DuckDBStructValue[]),
    paths: itemsOf(names).map(String),
  }));
}

/** By Parquet's backward-compatibility rules for lists. */
function elementOf(list: ParquetNode): ParquetNode {
  const [wrapper] = list.children;
  const isBare = list.repeated && !/^list/i.test(list.logicalType ?? '');
  if (isBare || !wrapper) return { ...list, repeated: false };
  const [only, ...others] = wrapper.children;
  const wrapperIsElement =
    others.length > 0 || wrapper.name === 'array' || wrapper.name === `${list.name}_tuple`;
  return only && !wrapperIsElement ? only : { ...wrapper, repeated: false };
}

function pairUp(nodes: ParquetNode[], types: readonly DuckDBType[]): StoredColumn[] {
  return types.flatMap((type, index) => {
    const node = nodes[index];
    if (!node) return [];
    const { name, id, physicalType } = node;
    return [{ name, id, type, physicalType, children: childColumns(node, type) }];
  });
}

function childColumns(node: ParquetNode, type: DuckDBType): StoredColumn[] {
  switch (type.typeId) {
    case DuckDBTypeId.STRUCT:
      return pairUp(node.children, type.entryTypes);
    case DuckDBTypeId.LIST:
      return pairUp([elementOf(node)], [type.valueType]);
    case DuckDBTypeId.MAP:
      return pairUp((node.repeated ? node : node.children[0])?.children ?? [], [
        type.keyType,
        type.valueType,
      ]);
    default:
      return [];
  }
}

/** SQL that reads files as they are: partition values come from metadata, not folder names. */
export async function readParquetSql(session: Session, paths: string[]): Promise<string> {
  // Footer bounds leave NaN out, so without `can_have_nan` a filter could pass over such rows.
  return `read_parquet(${await session.parquetList(paths)}, hive_partitioning = false, can_have_nan = true)`;
}

export async function storedColumns(
  session: Session,
  { root, paths }: SchemaGroup,
): Promise<StoredColumn[]> {
  const columns = await session.columns(`FROM ${await readParquetSql(session, paths.slice(0, 1))}`);
  return pairUp(root.children, [...columns.values()]);
}

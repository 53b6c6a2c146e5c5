import type { DuckDBValue } from '@duckdb/node-api';
import { rm, stat } from 'node:fs/promises';
import { LakewrightError } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import { columnSql, FILE_COLUMN, quoteName, sqlNames, sqlType } from '../duckdb/sql';
import { toScalar } from '../duckdb/values';
import type { FileLayout, WrittenColumn, WrittenFile } from '../model/change';
import type { EngineContext, Task } from '../model/context';
import {
  childrenOf,
  leavesOf,
  mapChildren,
  typeName,
  type Field,
  type Scalar,
  type Schema,
} from '../model/schema';
import { checkedRow, requireKnownColumns, scalarAt, type InputRow } from './input-rows';

/** DuckDB cannot write these as the formats prescribe. */
const UNWRITABLE = new Set(['fixed', 'variant', 'unsupported', 'void']);

type Partition = (Scalar | null)[];

/** The field under the name that it has in new files. */
export function asStored(field: Field): Field {
  if (UNWRITABLE.has(field.type.kind)) {
    throw new LakewrightError(
      'unsupported',
      `Lakewright cannot write ${field.name}, of type ${typeName(field.type)}.`,
      {
        hint: 'Add the rows with another engine.',
      },
    );
  }
  return {
    ...field,
    name: field.stored.names[0] ?? field.name,
    type: mapChildren(field.type, asStored),
  };
}

function fieldIdsSql(fields: Field[], names = sqlNames(fields)): string[] {
  return fields.flatMap((field, index) => {
    if (field.id === undefined) return [];
    const { type } = field;
    const childNames =
      type.kind === 'struct' ? undefined : type.kind === 'list' ? ['element'] : ['key', 'value'];
    const members = [
      `__duckdb_field_id: ${field.id}`,
      ...fieldIdsSql(childrenOf(type), childNames),
    ];
    return [`${quoteName(names[index] ?? '')}: {${members.join(', ')}}`];
  });
}

function partitionOf(layout: FileLayout, row: InputRow): Partition {
  return layout.partitionFields.map((field) => {
    const value = scalarAt(row, field.source);
    return value === null ? null : field.transform(value);
  });
}

export function partitionKey(partition: Partition): string {
  return JSON.stringify(partition.map((value) => (value === null ? null : String(value))));
}

/** Checks every row, and gives each the index of its partition as its first value. */
function prepareRows(schema: Schema, layout: FileLayout, rows: InputRow[]) {
  const partitions = new Map<string, { index: number; values: Partition }>();
  const naming = (fields: Field[]) => sqlNames(fields.map(asStored));
  const values = rows.map((row): DuckDBValue[] => {
    requireKnownColumns(schema, row);
    const partition = partitionOf(layout, row);
    const key = partitionKey(partition);
    const found = partitions.get(key) ?? { index: partitions.size, values: partition };
    partitions.set(key, found);
    return [found.index, ...checkedRow(layout.fields, row, naming)];
  });
  return { values, partitions: [...partitions.values()] };
}

async function measure(
  session: Session,
  source: string,
  layout: FileLayout,
): Promise<Pick<WrittenFile, 'records' | 'columns'>> {
  const leaves = leavesOf(layout.fields);
  const stored = layout.fields.map(asStored);
  const aggregates = leaves.map(({ path, type }) => {
    const column = columnSql(stored, path);
    const isNaN = type.kind === 'float' || type.kind === 'double' ? `isnan(${column})` : 'false';
    const bounds = `min(${column}) FILTER (NOT ${isNaN}), max(${column}) FILTER (NOT ${isNaN})`;
    return `, ${bounds}, count(*) - count(${column}), count(*) FILTER (${isNaN})`;
  });
  const [[records, ...results] = []] = await session.rows(
    `SELECT count(*)${aggregates.join('')} FROM ${source}`,
  );
  const columns = leaves.map(({ path, type }, index): WrittenColumn => {
    const [min = null, max = null, nulls, nans] = results.slice(index * 4);
    return {
      path,
      min: toScalar(type, min) ?? undefined,
      max: toScalar(type, max) ?? undefined,
      nulls: Number(nulls),
      nans: Number(nans),
    };
  });
  return { records: Number(records), columns };
}

async function writeFile(
  context: EngineContext,
  session: Session,
  source: string,
  stored: Field[],
  location: string,
): Promise<number> {
  const localFile = await context.database.scratchPath();
  const ids = fieldIdsSql(stored);
  const options = `FORMAT parquet, COMPRESSION snappy${ids.length > 0 ? `, FIELD_IDS {${ids.join(', ')}}` : ''}`;
  try {
    await session.run(`COPY (FROM ${source}) TO $1 (${options})`, [localFile]);
    if ((await context.storage.write(location, { localFile }, 'create-if-absent')) !== 'written') {
      throw new LakewrightError('storage-failed', `Could not write the data file ${location}.`, {
        path: location,
        hint: 'The table is unchanged. Try again.',
      });
    }
    return (await stat(localFile)).size;
  } finally {
    await rm(localFile, { force: true });
  }
}

/** Writes one data file. `from` follows FROM, and has the layout's columns under their stored names. */
export async function writePartition(
  context: EngineContext,
  session: Session,
  from: string,
  layout: FileLayout,
  partition: Partition,
): Promise<WrittenFile> {
  const stored = layout.fields.map(asStored);
  const source = `(SELECT ${sqlNames(stored).map(quoteName).join(', ')} FROM ${from})`;
  const location = layout.newLocation(partition);
  const size = await writeFile(context, session, source, stored, location);
  return { location, size, partition, ...(await measure(session, source, layout)) };
}

/** Writes one data file for each partition among the rows. No reader sees them until a commit. */
export async function writeDataFiles(
  context: EngineContext,
  schema: Schema,
  layout: FileLayout,
  rows: InputRow[],
  task: Task,
): Promise<WrittenFile[]> {
  const stored = layout.fields.map(asStored);
  const { values, partitions } = prepareRows(schema, layout, rows);
  const names = sqlNames(stored).map(quoteName);
  const columns = stored.map((field, index) => `${names[index] ?? ''} ${sqlType(field.type)}`);
  return context.database.withSession(task, async (session) => {
    const table = await session.temporaryTable(
      [`${FILE_COLUMN} INTEGER`, ...columns].join(', '),
      values,
    );
    const files: WrittenFile[] = [];
    for (const { index, values: partition } of partitions) {
      const from = `${table} WHERE ${FILE_COLUMN} = ${index}`;
      files.push(await writePartition(context, session, from, layout, partition));
    }
    return files;
  });
}

import type { SampleRow } from '../../contract/work';
import type { Session } from '../duckdb/session';
import { quoteName, sqlNames } from '../duckdb/sql';
import type { Schema } from '../model/schema';
import type { Partition, WriteTarget } from '../model/writing';
import { briefCells } from './brief-rows';
import { ConstraintEnforcer, type NewRows } from './constraints';
import { asStored } from './parquet-files';
import { splitByPartition } from './partitions';

export const SAMPLE_ROWS = 5;

export function columnList(schema: Schema): string {
  return sqlNames(schema).map(quoteName).join(', ');
}

/** The first rows that `sql` gives, as cells. */
export async function firstRows(session: Session, schema: Schema, sql: string, tail = '') {
  const rows = await session.rows(
    `SELECT ${columnList(schema)} FROM (${sql}) ${tail} LIMIT ${SAMPLE_ROWS}`,
  );
  return rows.map(briefCells(schema));
}

/** The partitions of some completed rows. Refuses what a write of them would refuse. */
export async function partitionsOf(
  session: Session,
  target: WriteTarget,
  sql: string,
): Promise<Partition[]> {
  target.layout.fields.forEach(asStored);
  const { partitions } = await splitByPartition(session, target, sql);
  for (const partition of partitions) target.layout.newLocation(partition);
  return partitions;
}

/** Checks, counts and samples new rows, and writes nothing. */
export async function surveyRows(
  session: Session,
  target: WriteTarget,
  rows: NewRows,
): Promise<{ count: number; partitions: Partition[]; sample: SampleRow[] }> {
  const { sql, count } = await new ConstraintEnforcer(target).admit(session, rows);
  const first = await firstRows(session, target.schema, sql);
  return {
    count,
    partitions: count === 0 ? [] : await partitionsOf(session, target, sql),
    sample: first.map((after) => ({ kind: 'added', before: null, after })),
  };
}

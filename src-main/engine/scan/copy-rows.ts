import type { Session } from '../duckdb/session';
import { columnSql, FILE_COLUMN } from '../duckdb/sql';
import { toScalar } from '../duckdb/values';
import type { FileLayout, WrittenFile } from '../model/change';
import { groupBy } from '../model/collections';
import type { EngineContext } from '../model/context';
import type { DataFile } from '../model/data-file';
import { childrenOf, isPrimitive, mapChildren, type Field, type Schema } from '../model/schema';
import { scan } from './scan';
import { asStored, partitionKey, writePartition } from './write-files';

/** A field that is found as `source` is, and comes out under the names of `target`. */
function renamed(source: Field, target: Field): Field {
  const [from, to] = [childrenOf(source.type), childrenOf(target.type)];
  return {
    ...source,
    name: target.name,
    type: mapChildren(source.type, (child) => renamed(child, to[from.indexOf(child)] ?? child)),
  };
}

/** Writes the live rows of some files as files of another table, whose columns are the same. */
export async function copyRows(
  context: EngineContext,
  session: Session,
  source: { schema: Schema; files: DataFile[] },
  target: { schema: Schema; layout: FileLayout },
): Promise<WrittenFile[]> {
  const { layout } = target;
  const stored = target.schema.map((field) =>
    asStored(layout.fields.find(({ identity }) => identity === field.identity) ?? field),
  );
  const schema = source.schema.map((field, index) => renamed(field, stored[index] ?? field));
  const { sql } = await scan(session, context.storage, source.files, schema);
  const keys = layout.partitionFields.map((field) => columnSql(stored, field.source));
  const rows = session.freshName('copy');
  const rank = keys.length > 0 ? `dense_rank() OVER (ORDER BY ${keys.join(', ')})` : '1';
  await session.run(
    `CREATE TEMP TABLE ${rows} AS SELECT * REPLACE (${rank} AS ${FILE_COLUMN}) FROM (${sql})`,
  );

  const distinct = await session.rows(
    `SELECT DISTINCT ${[FILE_COLUMN, ...keys].join(', ')} FROM ${rows}`,
  );
  const ranked = distinct.map(([key, ...values]) => ({
    key: BigInt(Number(key)),
    partition: layout.partitionFields.map((field, index) => {
      const type = field.source.at(-1)?.type;
      const value = type && isPrimitive(type) ? toScalar(type, values[index] ?? null) : null;
      return value === null ? null : field.transform(value);
    }),
  }));
  const written: WrittenFile[] = [];
  for (const group of groupBy(ranked, ({ partition }) => partitionKey(partition))) {
    const members = await session.temporaryTable(
      'key BIGINT',
      group.map(({ key }) => [key]),
    );
    const from = `${rows} WHERE ${FILE_COLUMN} IN (FROM ${members})`;
    written.push(await writePartition(context, session, from, layout, group[0]?.partition ?? []));
  }
  return written;
}

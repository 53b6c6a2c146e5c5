import type { SourcePreview } from '../../../contract/imports';
import type { RowSource } from '../../../contract/sources';
import type { EngineContext } from '../../context';
import { typeSql } from '../../expression';
import type { Schema } from '../../model/schema';
import { indexOfName, inferSchema, nameKey } from '../../sources';
import type { Task } from '../../util/task';

export async function previewSource(
  context: EngineContext,
  source: RowSource,
  table: Schema,
  task: Task,
): Promise<SourcePreview> {
  const { schema, doubts, examples } = await inferSchema(context, source, table, task);
  return {
    columns: schema.map(({ name, type }) => ({
      name,
      type: typeSql(type),
      example: examples.get(nameKey(name)) ?? null,
      match: table[indexOfName(table, name)]?.name ?? null,
    })),
    doubts: doubts.filter(({ column }) => indexOfName(table, column) < 0).map(({ risk }) => risk),
  };
}

import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { LakewrightError } from '../../contract/errors';
import type { Exported, ExportRequest } from '../../contract/methods';
import { rowJson, type Cell } from '../../contract/rows';
import type { Column } from '../../contract/tables';
import { count } from '../../contract/text';
import { sqlNames } from '../duckdb/sql';
import { toColumn } from '../model/columns';
import type { EngineContext, Task } from '../model/context';
import { collectFiles } from '../model/file-sets';
import { allFields, childrenOf, type Schema } from '../model/schema';
import { scanEncoder } from '../scan/cells';
import { PROLEPTIC_CALENDAR } from '../scan/legacy-calendar';
import { orderBy, selectionSql } from './rows';
import type { Selection } from './selection';

export type ExportOptions = Pick<ExportRequest, 'format' | 'sort' | 'raw'>;
export type Write = (chunk: string | Uint8Array) => Promise<void>;

const FORMULA_START = /^[=+\-@\t\r]/;

/** Null is an empty field, and the empty string is two quotes. */
function csvField(text: Cell): string {
  if (text === null) return '';
  return text === '' || /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function textFormat(
  columns: Column[],
  { format, raw = false }: ExportOptions,
  onguard: () => void,
): { header: string; line: (row: Cell[]) => string } {
  if (format === 'jsonl') return { header: '', line: (row) => `${rowJson(columns, row)}\n` };
  const guarded = (cell: Cell) => {
    if (raw || cell === null || !FORMULA_START.test(cell)) return cell;
    onguard();
    return `'${cell}`;
  };
  const isText = columns.map(({ kind }) => kind === 'text');
  return {
    header: `${columns.map(({ name }) => csvField(guarded(name))).join(',')}\n`,
    line: (row) =>
      `${row.map((cell, index) => csvField(isText[index] ? guarded(cell) : cell)).join(',')}\n`,
  };
}

function notForParquet(reason: string): LakewrightError {
  return new LakewrightError(
    'unsupported',
    `${reason}, so Lakewright cannot write it to Parquet.`,
    {
      hint: 'Export as JSON Lines or CSV instead.',
    },
  );
}

/** DuckDB writes a variant only as a column of its own, and renames what it cannot spell. */
function requireFitForParquet(schema: Schema): void {
  const holder = schema.find(({ type }) =>
    allFields(childrenOf(type)).some((field) => field.type.kind === 'variant'),
  );
  if (holder) throw notForParquet(`Column ${holder.name} has a variant inside it`);
  for (const fields of [schema, ...allFields(schema).map(({ type }) => childrenOf(type))]) {
    const names = sqlNames(fields);
    const renamed = fields.find(({ name }, index) => name !== names[index]);
    if (renamed)
      throw notForParquet(
        `The name ${JSON.stringify(renamed.name)} is reserved, or differs from another only in case`,
      );
  }
}

/** Streams the rows to `write`. Missing files are found before any output. */
export async function exportRows(
  context: EngineContext,
  selection: Selection,
  options: ExportOptions,
  write: Write,
  task: Task,
): Promise<Exported> {
  const { schema } = selection.snapshot;
  if (options.format === 'parquet') requireFitForParquet(schema);
  // An empty sort asks for the grid's own order. With none, rows stream as they are read.
  const order = options.sort ? orderBy(schema, options.sort) : '';
  const files = await collectFiles(selection.files(task));
  return context.database.withSession(task, async (session) => {
    const { select, from } = await selectionSql(context, session, selection, files);
    const sql = `${select} ${from} ${order}`;
    if (options.format === 'parquet') {
      const path = await context.database.scratchPath();
      try {
        const [written] = await session.rows(
          `COPY (${sql}) TO $1 (FORMAT parquet, ${PROLEPTIC_CALENDAR})`,
          [path],
        );
        for await (const chunk of createReadStream(path)) await write(chunk as Buffer);
        return { rows: Number(written?.[0]) };
      } finally {
        await rm(path, { force: true });
      }
    }
    const encode = scanEncoder(schema);
    let guarded = 0;
    const { header, line } = textFormat(schema.map(toColumn), options, () => guarded++);
    const { batches } = await session.stream(sql);
    let exported = 0;
    if (header) await write(header);
    for await (const rows of batches) {
      await write(rows.map((row) => line(encode(row))).join(''));
      exported += rows.length;
      task.report({ label: `Exported ${count(exported)} rows`, fraction: null });
    }
    return { rows: exported, ...(guarded > 0 && { guarded }) };
  });
}

import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { ExportRequest } from '../../contract/methods';
import { rowJson, type Cell } from '../../contract/rows';
import type { Column } from '../../contract/tables';
import { count } from '../../contract/text';
import { toColumn } from '../model/columns';
import type { EngineContext, Task } from '../model/context';
import { collectFiles } from '../model/file-sets';
import { scanEncoder } from '../scan/cells';
import { orderBy, selectionSql } from './rows';
import type { Selection } from './selection';

export type ExportOptions = Pick<ExportRequest, 'format' | 'sort' | 'raw'>;
export type Write = (chunk: string | Uint8Array) => Promise<void>;

const FORMULA_START = /^[=+\-@\t\r]/;

/** Null is an empty field, and the empty string is two quotes. */
function csvField(cell: Cell, defuse: boolean): string {
  if (cell === null) return '';
  const text = defuse && FORMULA_START.test(cell) ? `'${cell}` : cell;
  return text === '' || /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function textFormat(
  columns: Column[],
  { format, raw = false }: ExportOptions,
): { header: string; line: (row: Cell[]) => string } {
  if (format === 'jsonl') return { header: '', line: (row) => `${rowJson(columns, row)}\n` };
  const defused = columns.map(({ kind }) => !raw && kind === 'text');
  return {
    header: `${columns.map(({ name }) => csvField(name, !raw)).join(',')}\n`,
    line: (row) =>
      `${row.map((cell, index) => csvField(cell, defused[index] ?? false)).join(',')}\n`,
  };
}

/** Streams the rows to `write`, and gives their number. Missing files are found before any output. */
export async function exportRows(
  context: EngineContext,
  selection: Selection,
  options: ExportOptions,
  write: Write,
  task: Task,
): Promise<number> {
  const { schema } = selection.snapshot;
  // An empty sort asks for the grid's own order. With none, rows stream as they are read.
  const order = options.sort ? orderBy(schema, options.sort) : '';
  const files = await collectFiles(selection.files(task));
  return context.database.withSession(task, async (session) => {
    const { select, from } = await selectionSql(context, session, selection, files);
    const sql = `${select} ${from} ${order}`;
    if (options.format === 'parquet') {
      const path = await context.database.scratchPath();
      try {
        const [written] = await session.rows(`COPY (${sql}) TO $1 (FORMAT parquet)`, [path]);
        for await (const chunk of createReadStream(path)) await write(chunk as Buffer);
        return Number(written?.[0]);
      } finally {
        await rm(path, { force: true });
      }
    }
    const encode = scanEncoder(schema);
    const { header, line } = textFormat(schema.map(toColumn), options);
    const { batches } = await session.stream(sql);
    let exported = 0;
    if (header) await write(header);
    for await (const rows of batches) {
      await write(rows.map((row) => line(encode(row))).join(''));
      exported += rows.length;
      task.report({ label: `Exported ${count(exported)} rows`, fraction: null });
    }
    return exported;
  });
}

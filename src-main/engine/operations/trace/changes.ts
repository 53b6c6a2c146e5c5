import type { DuckDBValue } from '@duckdb/node-api';
import { distinguishingSql, uncancelledSql } from '../compare/differing-rows';
import { shownField, type TracedColumn } from './columns';
import { equalityFilesOn, stepsChanging } from './equality-steps';
import { visitLiveRows } from './live-rows';
import {
  byPresence,
  hasDeletes,
  hasEqualityDeletes,
  readStoredRows,
  type Reader,
  type RowSearch,
  type StoredRows,
} from './reading';
import type { Trace, TracedFile } from './trace';

export interface StepChanges {
  /** `step`, `is_after`, `file`, `pos`, `is_match`, `row_id`, `c0`, `c1`…: what came and went. */
  table: string;
  /** What `file` and `pos` refer to. */
  stored: StoredRows;
  /** The steps that are left out, because a file that they added or removed is gone. */
  lost: Set<number>;
}

/** Null in the steps that lack the column, where a rewrite drops its values and changes nothing. */
function valueSql({ steps }: Trace, { fields }: TracedColumn, index: number): string {
  const runs: [number, number][] = [];
  for (const [step, { schema }] of steps.entries()) {
    if (fields.has(schema)) continue;
    const run = runs.at(-1);
    if (run?.[1] === step - 1) run[1] = step;
    else runs.push([step, step]);
  }
  if (runs.length === 0) return `c${index}`;
  const isLacking = runs.map(([from, to]) => `step BETWEEN ${from} AND ${to}`).join(' OR ');
  return `CASE WHEN NOT (${isLacking}) THEN c${index} END AS c${index}`;
}

/** What must be equal for a row that came and one that went to cancel out. */
export function comparedSql({ columns }: Trace): string[] {
  const values = columns.flatMap((column, index) =>
    distinguishingSql(`c${index}`, shownField(column).type),
  );
  return ['step', ...values];
}

interface Move {
  step: number;
  isAfter: boolean;
  file: number;
  /** Absent for all the file's rows. */
  positions?: number[];
}

async function movesOf(reader: Reader, stored: StoredRows, lose: (step: number) => void) {
  const moves: Move[] = stored.files.flatMap((traced, file) =>
    (hasDeletes(traced) ? [] : traced.events).flatMap(({ step, before, after }) =>
      before && after ? [] : [{ step, isAfter: after !== undefined, file }],
    ),
  );
  await visitLiveRows(reader, stored, ({ file, step, before, after }) => {
    if (!before || !after) {
      lose(step);
      return;
    }
    moves.push(
      { step, isAfter: false, file, positions: before.except(after) },
      { step, isAfter: true, file, positions: after.except(before) },
    );
  });
  return moves;
}

function* positionRows(moves: Move[]): Generator<DuckDBValue[]> {
  for (const { step, isAfter, file, positions = [] } of moves)
    for (const position of positions) yield [step, isAfter, file, BigInt(position)];
}

/**
 * Finds the searched rows that each wanted step added and removed, in one query for all steps.
 * Rows that a step only rewrote cancel out. `candidates` are the files that may hold such rows.
 */
export async function stepChanges(
  reader: Reader,
  candidates: TracedFile[],
  search: Omit<RowSearch, 'withValues'>,
  isWanted: (step: number) => boolean,
): Promise<StepChanges> {
  const { session, storage, trace } = reader;
  const touched = candidates.filter(
    (file) => hasEqualityDeletes(file) || file.events.some(({ step }) => isWanted(step)),
  );
  const { present, gone } = await byPresence(storage, touched);
  const unread = new Set<number>();
  for (const event of gone.flatMap(({ events }) => events))
    for (const step of [event.step, ...stepsChanging(event, equalityFilesOn(event))])
      unread.add(step);
  const stored = await readStoredRows(reader, present, { ...search, withValues: true });
  const moves = (await movesOf(reader, stored, (step) => void unread.add(step))).filter(
    ({ step }) => isWanted(step) && !unread.has(step),
  );

  const head = 'step INTEGER, is_after BOOLEAN, file INTEGER';
  const whole = await session.temporaryTable(
    head,
    moves.flatMap(({ step, isAfter, file, positions }) =>
      positions ? [] : [[step, isAfter, file]],
    ),
  );
  const single = await session.temporaryTable(`${head}, pos BIGINT`, positionRows(moves));
  const values = trace.columns.map((column, index) => `, ${valueSql(trace, column, index)}`);
  const select = `SELECT step, is_after, file, pos, is_match, row_id${values.join('')} FROM ${stored.table}`;
  const rows = `${select} JOIN ${whole} USING (file) UNION ALL ${select} JOIN ${single} USING (file, pos)`;
  const compared = [...(search.lineage ? ['row_id'] : []), ...comparedSql(trace)];
  const table = session.freshName('changes');
  await session.run(`CREATE TEMP TABLE ${table} AS ${uncancelledSql(rows, compared)}`);

  // A compaction that cannot be read is taken at its word, that it changed no row.
  const mayChange = (step: number) => trace.step(step).commit.category !== 'compaction';
  return { table, stored, lost: new Set([...unread].filter(isWanted).filter(mayChange)) };
}

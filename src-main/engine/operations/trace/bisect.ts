import { filesMissing } from '../../../contract/errors';
import type { Bisection } from '../../../contract/tracing';
import type { EngineContext } from '../../context';
import type { Task } from '../../util/task';
import { requireAllowed } from '../requirements';
import { TraceFilter } from './filter';
import { visitLiveRows } from './live-rows';
import { byPresence, countStoredRows, hasDeletes, readStoredRows, type Reader } from './reading';
import type { Trace, TracedFile } from './trace';

/** The matching rows in the files that can be read, and how many files cannot. */
interface Tally {
  rows: number;
  lostFiles: number;
}

/** Counts each file once, and gives each step the sum of the changes up to it. */
async function tallyMatches(reader: Reader, filter: TraceFilter): Promise<Tally[]> {
  const { trace, storage, session } = reader;
  const changes = trace.steps.map((): Tally => ({ rows: 0, lostFiles: 0 }));
  const post = (step: number, before: number | null, after: number | null) => {
    const change = changes[step] as Tally;
    change.rows += (after ?? 0) - (before ?? 0);
    change.lostFiles += Number(after === null) - Number(before === null);
  };
  const postWhole = ({ events }: TracedFile, rows: number | null) => {
    for (const { step, before, after } of events) post(step, before ? rows : 0, after ? rows : 0);
  };

  const candidates = await filter.candidates(trace.files, session.task);
  const { present, gone } = await byPresence(storage, candidates);
  for (const file of gone) postWhole(file, null);
  const plain = present.filter((file) => !hasDeletes(file));
  for (const [file, rows] of await countStoredRows(reader, plain, filter)) postWhole(file, rows);
  const search = { filter, withValues: false };
  const stored = await readStoredRows(reader, present.filter(hasDeletes), search);
  await visitLiveRows(reader, stored, ({ step, before, after }) =>
    post(step, before?.size ?? null, after?.size ?? null),
  );

  let [rows, lostFiles] = [0, 0];
  return changes.map((change) => ({
    rows: (rows += change.rows),
    lostFiles: (lostFiles += change.lostFiles),
  }));
}

/** Finds when rows began to match. It counts every version, since matches can come and go. */
export async function bisect(
  { database, storage }: EngineContext,
  trace: Trace,
  where: string,
  task: Task,
): Promise<Bisection> {
  requireAllowed(trace.head, 'read-rows');
  const filter = new TraceFilter(trace, where);
  const tallies = await database.withSession(task, (session) =>
    tallyMatches({ session, storage, trace }, filter),
  );
  const now = tallies.at(-1);
  if (now?.rows === 0 && now.lostFiles > 0) {
    throw filesMissing(
      'Cannot tell whether any row matches now: files of this version are missing.',
      ['Run ', { action: 'doctor' }, ' to see which, or search up to an earlier version.'],
    );
  }

  const lastClear = tallies.findLastIndex(({ rows }) => rows === 0);
  const began = trace.steps[Math.max(lastClear + 1, trace.firstAsked)]?.commit.version ?? null;
  const isSettled = lastClear < 0 ? trace.firstChange === 0 : tallies[lastClear]?.lostFiles === 0;
  const asked = [...tallies.entries()].slice(trace.firstAsked);
  const { latest, coverage } = trace.describe(
    asked.flatMap(([step, { lostFiles }]) => (lostFiles > 0 ? [step] : [])),
  );
  for (const [index, { field, fields }] of trace.columns.entries()) {
    const isLacking = trace.steps.some(({ schema }) => !fields.has(schema));
    if (isLacking && filter.latest.columns.includes(index))
      coverage.notes.push(`Some versions lack ${field.name}. They are read as if they had it.`);
  }
  return {
    version: began,
    isCertain: began === null || isSettled,
    counts: asked.map(([step, { rows, lostFiles }]) => ({
      ...trace.step(step).commit,
      rows: lostFiles > 0 ? null : rows,
    })),
    latest,
    coverage,
  };
}

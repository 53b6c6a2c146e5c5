import type { ConsumerQuery, QueryProblem } from '../../../src-main/contract/consumers';
import {
  reportedVerdict,
  type MigrationFinding,
  type MigrationReview,
} from '../../../src-main/contract/migrations';
import type { DraftColumn } from '../../../src-main/contract/schema';

export interface PlacedProblem {
  query: ConsumerQuery;
  problem: QueryProblem;
  waiver: MigrationFinding['waiver'];
  /** The column that causes it, if that is in one of the migration's tables. */
  column: DraftColumn | undefined;
}

/** By the names from before the migration. A path that leads further stops at the last match. */
function columnAt(columns: DraftColumn[], [name, ...rest]: string[]): DraftColumn | undefined {
  const isNamed = (other?: string) => other?.toLowerCase() === name?.toLowerCase();
  if (name === undefined) return undefined;
  const found =
    columns.find(({ saved }) => isNamed(saved?.name)) ??
    columns.find((column) => isNamed(column.name));
  return found && (columnAt(found.children, rest) ?? found);
}

/** Every problem of every query, each with the column beside which it belongs. */
export function placedProblems({ consumers, findings, tables }: MigrationReview): PlacedProblem[] {
  const waivers = new Map(
    findings.flatMap(({ queries = [], waiver }) => queries.map((index) => [index, waiver])),
  );
  const columns = new Map(tables.map(({ name, check }) => [name, check.columns]));
  return (consumers?.queries ?? []).flatMap((query, index) =>
    query.problems.map((problem) => ({
      query,
      problem,
      waiver: problem.verdict === reportedVerdict(query) ? (waivers.get(index) ?? null) : null,
      column: columnAt(columns.get(problem.table ?? '') ?? [], problem.path ?? []),
    })),
  );
}

const LEAD = 60;

/** A problem's line, cut into what comes before the fault, the fault, and what follows. */
export function excerpt({ text, column, length }: QueryProblem): [string, string, string] {
  const [start, end] = [column - 1, column - 1 + length];
  const lead = text.slice(0, start).trimStart();
  return [
    lead.length > LEAD ? `…${lead.slice(-LEAD)}` : lead,
    text.slice(start, end),
    text.slice(end).trimEnd(),
  ];
}

/**
 * All rows of a tree that has at most `limit`. Of a larger one, those that matter with their
 * parents, and then the first of the others.
 */
export function rowsToShow<Row extends { depth: number }>(
  rows: Row[],
  limit: number,
  matters: (row: Row) => boolean,
): Row[] {
  const kept = new Set<Row>();
  const parents: Row[] = [];
  for (const row of rows) {
    parents.splice(row.depth, Infinity, row);
    if (matters(row)) for (const one of parents) kept.add(one);
  }
  for (const row of rows) if (kept.size < limit) kept.add(row);
  return rows.filter((row) => kept.has(row));
}

/** What a migration does to the queries that read and write its tables. */

/** Worst first. */
export const QUERY_VERDICTS = ['breaks', 'changes', 'unchecked', 'already-fails', 'fine'] as const;

/**
 * - `breaks`: it fails after the migration, or reads a query that does.
 * - `changes`: it still runs, and gives other columns or types, or a name means another column.
 * - `unchecked`: there is too little evidence to say.
 * - `already-fails`: it fails before the migration.
 */
export type QueryVerdict = (typeof QUERY_VERDICTS)[number];

export const QUERY_VERDICT_LABELS: Record<QueryVerdict, string> = {
  breaks: 'Breaks',
  changes: 'Result changes',
  unchecked: 'Unchecked',
  'already-fails': 'Already fails',
  fine: 'Fine',
};

export interface QueryProblem {
  verdict: Exclude<QueryVerdict, 'fine'>;
  /** From 1, in the query's file. */
  line: number;
  /** From 1, in UTF-16 code units, as editors count. */
  column: number;
  /** How much of `text`, from `column`, is at fault. */
  length: number;
  /** That line of the file. A very long one is cut short after the part at fault. */
  text: string;
  /** The table that the cause lies in, as the migration's review names it. */
  table: string | null;
  /** The column of that table, with its names from before the migration unless it is new. */
  path: string[] | null;
  /** In Spark SQL. Null where the column is absent, or its type is not known. */
  oldType: string | null;
  newType: string | null;
  message: string;
  nextStep: string | null;
  /** Present where the result only gains a new column or field, as that of `SELECT *` does. */
  isAddition?: true;
}

export interface ConsumerQuery {
  /** Under the report's folder, with `/` between its parts. */
  file: string;
  /** Where the statement starts, from 1. */
  line: number;
  /** The view or dbt model that it defines. */
  name: string | null;
  verdict: QueryVerdict;
  /** The lake's tables that it reads or writes, through other queries too. */
  tables: string[];
  /** Worst first, then by position. Only a query that is fine has none. */
  problems: QueryProblem[];
}

export interface ConsumerReport {
  folder: string;
  /** How many SQL files were read. */
  files: number;
  /** By file, then by line. */
  queries: ConsumerQuery[];
}

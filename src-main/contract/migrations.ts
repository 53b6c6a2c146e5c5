import { z } from 'zod';
import type { ConsumerQuery, ConsumerReport } from './consumers';
import { takes } from './define-method';
import type { HintPart } from './hints';
import type { Plan } from './plans';
import type { CheckedEdit, SchemaCheck, Verdict } from './schema';
import { zoned } from './sql';
import type { Column, FormatName, TableAddress } from './tables';

/** A script of ALTER TABLE statements, judged against the tables of a lake. */

/** `error` fails the review, unless it is waived. */
export type Severity = 'error' | 'warning' | 'note';

export interface MigrationFinding {
  /** A stable name, such as `refused-edit`. docs/migrations.md lists them. */
  rule: string;
  severity: Severity;
  /** From 1, in the script. Null where no one statement is the cause. */
  line: number | null;
  /** A table's `name` in the review. */
  table: string | null;
  message: string;
  hint: string | null;
  /** `hint` as data, where it names an option or an action. */
  hintParts?: HintPart[];
  /** Whether it keeps the migration from being applied. Under a policy, every unwaived error does. */
  blocks: boolean;
  waiver: { reason: string } | null;
  /** For a finding about queries, their places in `consumers.queries`. */
  queries?: number[];
}

export const fails = ({ severity, blocks, waiver }: MigrationFinding) =>
  blocks || (severity === 'error' && waiver === null);

/** The verdict that a query's finding goes by. One that fails already can still be broken anew. */
export const reportedVerdict = ({ verdict, problems }: ConsumerQuery) =>
  problems.some((problem) => problem.verdict === 'breaks') ? 'breaks' : verdict;

/** `applied`: an earlier run committed it. `unjudged`: a finding on its lines says why. */
export type StatementVerdict = Verdict | 'applied' | 'unjudged';

export interface MigrationStatement {
  /** Its first and last lines, from 1, without the comments around it. */
  line: number;
  endLine: number;
  /** As written, with `\n` for line ends and without its semicolon. */
  text: string;
  /** A table's `name` in the review. Null where it names none, or none that was found. */
  table: string | null;
  /** The worst of its edits' verdicts. A statement with no effect on tables, like USE, is safe. */
  verdict: StatementVerdict;
  /** Their `evidence` has sample rows only if the request had `showValues`. */
  edits: CheckedEdit[];
}

/**
 * - `changes`: it gets one commit, unless something blocks the migration.
 * - `unchanged`: it is as the statements ask already.
 * - `applied`: an earlier run committed its statements.
 * - `blocked`: one of its findings blocks the migration.
 */
export type MigrationTableState = 'changes' | 'unchanged' | 'applied' | 'blocked';

export interface MigrationTable {
  /** As in `shop.orders`. Unique in the review. */
  name: string;
  address: TableAddress;
  format: FormatName;
  versionNoun: string;
  state: MigrationTableState;
  /** The columns today, and after the edits that pass. */
  before: Column[];
  after: Column[];
  /** The edits that are yet to be made, judged in order, with the column tree that they leave. */
  check: SchemaCheck;
  /** The line of each of `check.edits`. */
  lines: number[];
}

export interface MigrationReview {
  /** The lake's folder, or the catalog. */
  root: string;
  /** `path` is null for a script that was given as text. */
  script: { name: string; path: string | null; text: string };
  /** Every statement, in the script's order. */
  statements: MigrationStatement[];
  /** The tables that could be read, in the order in which the script first names them. */
  tables: MigrationTable[];
  /** By line. Problems in queries are in `consumers`, with their own files and lines. */
  findings: MigrationFinding[];
  consumers: ConsumerReport | null;
  /** The policy file that was used. */
  policy: string | null;
  /** False if a finding `fails`. */
  passed: boolean;
  /** False if a finding `blocks`. */
  canApply: boolean;
}

/** Give the steps' `address` and `plan` to `plan.applySteps`. */
export interface MigrationPlan {
  review: MigrationReview;
  /** One for each table that changes. None unless `review.canApply`. */
  steps: { table: string; address: TableAddress; plan: Plan }[];
}

/** The first reason not to apply a migration. */
export const obstacleIn = ({ findings }: MigrationReview) => findings.find(({ blocks }) => blocks);

export const MIGRATION_ATOMICITY =
  'There is no atomic commit across tables. All are checked first, then committed in turn. If it stops part-way, running it again finishes the rest.';

export function withoutValues(edit: CheckedEdit): CheckedEdit {
  const { evidence } = edit;
  return { ...edit, evidence: evidence && { ...evidence, samples: { columns: [], rows: [] } } };
}

const text = z.string().min(1);

const migrationScript = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('path'), path: text }),
  /** `name` is its file's name, which the tables record. */
  z.strictObject({ kind: z.literal('text'), name: text, text: z.string() }),
]);
export type MigrationScript = z.infer<typeof migrationScript>;

const migrationRequest = z.strictObject({
  /** The lake: a folder or URL, or else a catalog. */
  path: text.optional(),
  catalog: text.optional(),
  script: migrationScript,
  ...zoned,
  /** A folder of SQL that uses the tables. */
  consumers: text.optional(),
  /** A policy file. Without it, the nearest lakewright.yaml beside or above the script's file. */
  policy: text.optional(),
  /** Gives samples of the rows that break an edit. */
  showValues: z.boolean().optional(),
  /** Takes statements as new where a table's record of them is in doubt. */
  again: z.boolean().optional(),
});
export type MigrationRequest = z.infer<typeof migrationRequest>;

/** Neither writes anything. */
export const migrationMethods = {
  'migration.review': takes(migrationRequest.shape).returns<MigrationReview>(),
  'migration.plan': takes(migrationRequest.shape).returns<MigrationPlan>(),
};

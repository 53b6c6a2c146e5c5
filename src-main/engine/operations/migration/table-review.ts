import { isDeepStrictEqual } from 'node:util';
import { unsafe } from '../../../contract/errors';
import { hinted, withParts } from '../../../contract/hints';
import {
  withoutValues,
  type MigrationFinding,
  type MigrationRequest,
  type MigrationStatement,
  type MigrationTable,
} from '../../../contract/migrations';
import type { Plan } from '../../../contract/plans';
import { MAX_EDITS, type SchemaEdit } from '../../../contract/schema-edits';
import { count } from '../../../contract/text';
import { toColumn } from '../../model/columns';
import type { Evolution, TableDesign } from '../../model/evolution';
import { refusalIn } from '../lake/scope';
import type { Planner } from '../plans/planner';
import { describeCheck, validateEdits, worstVerdict } from '../schema/check';
import type { EditContext } from '../schema/table-data';
import { blocking, editFindings, finding } from './findings';
import { progressOf, type Progress } from './progress';
import { recordEdit } from './records';
import type { ReadStatement } from './script';
import { looksApplied, signsOfEarlierRun } from './unrecorded';

const AGAIN = hinted(
  withParts`If they are meant to run once more, use ${{ option: 'again' }}. If not, take them out of the file.`,
);

const LOOKS_APPLIED = {
  message: 'The table looks as these statements would leave it. Another engine may have run them.',
  hint: 'If so, take them out of the file.',
};

export interface TableWork extends Pick<MigrationRequest, 'again' | 'showValues'> {
  name: string;
  file: string;
  /** All that name the table. */
  statements: ReadStatement[];
}

export interface TableReview {
  table: MigrationTable;
  evolution: Evolution;
  /** As the edits that pass leave it. */
  design: TableDesign;
  verdicts: Map<ReadStatement, Pick<MigrationStatement, 'verdict' | 'edits'>>;
  findings: MigrationFinding[];
  plan: Plan | null;
}

function recordFindings(
  { name: table, file }: TableWork,
  { remark, doubt, repeated }: Progress,
  statements: ReadStatement[],
  verdicts: TableReview['verdicts'],
): MigrationFinding[] {
  const start = { line: statements[0]?.line ?? null, table };
  const repeats = statements.filter(
    (statement, index) =>
      repeated.includes(index) &&
      verdicts.get(statement)?.edits.some(({ changes, verdict }) => changes || verdict !== 'safe'),
  );
  const message = `This statement was applied from another version of ${file}.`;
  return [
    ...(remark ? [finding('already-applied', 'warning', start, { message: remark })] : []),
    ...(doubt ? [blocking('applied-before', start, { message: doubt, ...AGAIN })] : []),
    ...repeats.map(({ line }) =>
      blocking('applied-before', { line, table }, { message, ...AGAIN }),
    ),
  ];
}

async function planOf(
  planner: Planner,
  { table, task, timeZone }: EditContext,
  judgedOn: TableDesign,
  edits: SchemaEdit[],
): Promise<Plan> {
  if (edits.length > MAX_EDITS)
    throw unsafe(`One commit takes ${count(MAX_EDITS - 1)} edits at most.`, 'Split the migration.');
  const intent = { kind: 'alter', edits, ...(timeZone !== undefined && { timeZone }) } as const;
  const plan = await planner.create(table.address, intent, task);
  // The planner reads the table anew, and another run of this migration may have landed meanwhile.
  if (isDeepStrictEqual(table.evolution(await table.snapshot(undefined, task)).design, judgedOn))
    return plan;
  throw unsafe("The table's definition changed during the review.", 'Review the migration again.');
}

/** Judges a table's statements in order, and plans its one commit if they all pass. */
export async function reviewTable(
  planner: Planner,
  subject: EditContext,
  work: TableWork,
): Promise<TableReview> {
  const { name, file } = work;
  const statements = work.statements.filter(({ fault }) => !fault);
  const written = statements.map(({ edits }) => edits);
  const recorded = await progressOf(subject, file, written);
  const isSettled = !recorded.doubt && !recorded.isSuperseded;
  const progress: Progress = !work.again
    ? recorded
    : { ...(isSettled ? recorded : { applied: 0 }), repeated: [] };
  const pending = statements.slice(progress.applied);
  const validator = await validateEdits(
    subject,
    pending.flatMap(({ edits }) => edits),
  );
  const { evolution, design } = validator;
  const check = describeCheck(subject.base, validator);
  if (!work.showValues) check.edits = check.edits.map(withoutValues);

  const verdicts: TableReview['verdicts'] = new Map();
  for (const statement of statements.slice(0, progress.applied))
    verdicts.set(statement, { verdict: progress.doubt ? 'unjudged' : 'applied', edits: [] });
  const lines: number[] = [];
  for (const statement of pending) {
    const edits = check.edits.slice(lines.length, lines.length + statement.edits.length);
    verdicts.set(statement, { verdict: worstVerdict(edits), edits });
    lines.push(...edits.map(() => statement.line));
  }

  const start = { line: lines[0] ?? null, table: name };
  const isExplained = work.again === true || progress.repeated.length > 0;
  const signs = isExplained ? {} : await signsOfEarlierRun(evolution, design.schema, subject.task);
  const findings = [
    ...recordFindings(work, { ...signs, ...progress }, statements, verdicts),
    ...(looksApplied(evolution.design, check.edits)
      ? [finding('already-applied', 'warning', start, LOOKS_APPLIED)]
      : []),
    ...check.edits.flatMap((edit, index) =>
      editFindings(edit, { ...start, line: lines[index] ?? null }),
    ),
  ];
  const isBlocked = () =>
    statements.length < work.statements.length || findings.some(({ blocks }) => blocks);
  let plan: Plan | null = null;
  const changes = check.differences.length > 0;
  // Statements that change nothing today are recorded too, or a later run could find work for them.
  if (pending.length > 0 && !isBlocked()) {
    const edits = [...check.edits.map(({ edit }) => edit), recordEdit(file, written, design)];
    plan = await planOf(planner, subject, evolution.design, edits).catch((error: unknown) => {
      const refusal = refusalIn(error);
      if (changes) findings.push(blocking('refused-table', start, refusal));
      return null;
    });
  }
  const left = pending.length === 0 ? 'applied' : 'unchanged';
  const table: MigrationTable = {
    name,
    address: subject.table.address,
    format: subject.table.format,
    versionNoun: subject.table.traits.versionNoun,
    state: isBlocked() ? 'blocked' : changes ? 'changes' : left,
    before: evolution.design.schema.map(toColumn),
    after: design.schema.map(toColumn),
    check,
    lines,
  };
  return { table, evolution, design, verdicts, findings, plan };
}

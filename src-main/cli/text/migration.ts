import {
  fails,
  MIGRATION_ATOMICITY,
  type MigrationFinding,
  type MigrationPlan,
  type MigrationReview,
  type MigrationTable,
} from '../../contract/migrations';
import { plural } from '../../contract/text';
import { consumerLines } from './consumers';
import { grid } from './grid';
import { bold, dim, green, indent, red, section, yellow, type Line } from './lines';
import { planLines } from './plan';
import { differenceLines, editLines, lockedOutLines } from './schema';

const TONES = { error: red, warning: yellow, note: dim };
const STATES: Record<MigrationTable['state'], string> = {
  changes: 'changes',
  unchanged: 'like that already',
  applied: 'already applied',
  blocked: 'cannot be changed',
};

function tableLines({ statements }: MigrationReview, table: MigrationTable): Line[] {
  const own = statements.filter((statement) => statement.table === table.name);
  const width = String(own.at(-1)?.line).length + 'line '.length;
  const verdicts = own.flatMap(({ line, text, verdict, edits }) => {
    const [label, start] = [verdict === 'applied' ? 'Applied' : 'Not judged', text.split('\n')[0]];
    const lines = edits.length > 0 ? edits.flatMap(editLines) : [[dim(`${label}: ${start ?? ''}`)]];
    return lines.map((spans, index) => [
      dim((index === 0 ? `line ${line}` : '').padEnd(width + 2)),
      ...spans,
    ]);
  });
  return section(`${table.name}: ${STATES[table.state]}`, [
    ...verdicts,
    ...lockedOutLines(table.check),
    ...section('Differences', differenceLines(table.check.differences)),
  ]);
}

function findingLines(file: string, found: MigrationFinding): Line[] {
  const { rule, severity, line, table, message, hint, waiver } = found;
  return [
    [
      line === null ? '' : `${file}:${line}: `,
      waiver ? dim('waived') : TONES[severity](severity),
      `: ${table === null ? '' : `${table}: `}${message} `,
      dim(`[${rule}]`),
    ],
    ...indent(waiver ? [[dim(waiver.reason)]] : hint ? [[dim('Next: '), hint]] : []),
  ];
}

/** `file` is the script's path as it was typed. */
export function reviewLines(review: MigrationReview, file: string): Line[] {
  const { script, statements, tables, findings } = review;
  return [
    [
      bold(script.name),
      `: ${plural(statements.length, 'statement')} on ${plural(tables.length, 'table')}`,
    ],
    ...(review.policy ? [[dim(`Policy: ${review.policy}`)]] : []),
    ...tables.flatMap((table) => tableLines(review, table)),
    ...(review.consumers ? consumerLines(review.consumers) : []),
    ...section(
      'Findings',
      findings.flatMap((found) => findingLines(file, found)),
    ),
  ];
}

export function conclusionLines({ findings, passed, canApply }: MigrationReview): Line[] {
  const errors = plural(findings.filter(fails).length, 'error');
  const warnings = findings.filter(({ severity }) => severity === 'warning').length;
  const rest = warnings > 0 ? ` ${plural(warnings, 'warning')}.` : '';
  if (passed) return [[], [green('The review passes.'), rest]];
  const outlook = canApply ? '' : ' The migration cannot be applied.';
  return [[], [red(`The review fails, with ${errors}.`), rest, outlook]];
}

export function stepLines({ review, steps }: MigrationPlan, details = false): Line[] {
  const isUnchanged = (table: string) =>
    review.tables.some(({ name, state }) => name === table && state === 'unchanged');
  const rows = steps.map(({ table, plan }) => [
    table,
    isUnchanged(table) ? 'Only records that it has had the migration.' : plan.summary,
  ]);
  return [
    ...(details
      ? steps.flatMap(({ table, plan }) => section(table, planLines(plan, { details })))
      : section(`Plan for ${plural(steps.length, 'table')}`, grid(rows))),
    ...(steps.length > 1 ? [[], [MIGRATION_ATOMICITY]] : []),
  ];
}

import { isBreaking, VERDICT_LABELS, type Difference } from '../../../contract/schema';
import type { CheckedEdit, SchemaCheck, SchemaComparison } from '../../../contract/schema';
import { clauseOf } from '../../../contract/schema-edits';
import type { Cell } from '../../../contract/rows';
import { plural, showUnseen } from '../../../contract/text';
import type { Judge } from './judge';
import { upgradeRisk } from './wording';

/** Names and values come from the table, so none may become markup or start a new line. */
const plain = (text: string) => showUnseen(text, {}).replaceAll(/[\\`*_[\]<>|&~#@]/g, '\\$&');

function grid(headings: string[], rows: Cell[][]): string[] {
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  return [
    line(headings.map(plain)),
    line(headings.map(() => '---')),
    ...rows.map((row) => line(row.map((cell) => (cell === null ? '*null*' : plain(cell))))),
    '',
  ];
}

function differenceLines(differences: Difference[]): string[] {
  if (differences.length === 0) return ['No differences.', ''];
  const rows = differences.map(({ column, kind, before, after, readers, writers, reason }) => [
    ...[column, kind, before ?? '', after ?? ''],
    ...[readers, writers, reason],
  ]);
  return grid(['What', 'Change', 'Before', 'After', 'Readers', 'Writers', 'Why'], rows);
}

const breakingCount = (differences: Difference[]) =>
  plural(differences.filter(isBreaking).length, 'breaking change');

export function comparisonMarkdown({ from, to, differences }: SchemaComparison): string {
  return [
    `## Schema review: ${plain(from)} → ${plain(to)}`,
    '',
    `**${breakingCount(differences)}.**`,
    '',
    ...differenceLines(differences),
  ].join('\n');
}

/** Rows are left out: a pull request has more readers than the table. */
export function checkMarkdown(name: string, versionNoun: string, check: SchemaCheck): string {
  const verdicts = check.edits.map(({ clause, verdict, reason, wayForward, notes }) => [
    clause,
    VERDICT_LABELS[verdict],
    [reason, ...notes.map(({ message }) => message), wayForward ?? ''].join(' ').trim(),
  ]);
  const upgrades = check.upgrades.flatMap((upgrade) => [
    `### Protocol upgrade: ${upgrade.title}`,
    '',
    upgradeRisk(upgrade).message,
    '',
    ...upgrade.locksOut.map(({ engine, source }) => `- ${engine} (${source})`),
    '',
  ]);
  const pinned = check.version === null ? '' : ` Checked against ${versionNoun} ${check.version}.`;
  return [
    `## Schema proposal: ${plain(name)}`,
    '',
    `**${VERDICT_LABELS[check.verdict]}**, with ${breakingCount(check.differences)}.${pinned}`,
    '',
    ...grid(['Edit', 'Verdict', 'Why'], verdicts),
    ...upgrades,
    '### Effect on readers and writers',
    '',
    ...differenceLines(check.differences),
  ].join('\n');
}

function whyNotInSpark({ edit, verdict, reason }: CheckedEdit): string | undefined {
  if (verdict === 'refused' || verdict === 'rewrite') return reason;
  if (edit.op === 'restore') return 'Spark cannot bring a column back.';
  if (edit.op === 'nullability' && !edit.nullable) return 'Spark cannot make a column NOT NULL.';
  return undefined;
}

/** Each statement is a commit of its own in Spark. What Spark cannot run is left as a comment. */
export function sparkSql({ evolution, edits, upgrades }: Judge): string {
  const statement = (clause: string) => `ALTER TABLE ${evolution.sparkName} ${clause};`;
  const comment = (text: string) => `-- ${showUnseen(text, {})}`;
  const pending = new Map(upgrades);
  const lines = edits.flatMap((checked) => {
    const obstacle = whyNotInSpark(checked);
    if (obstacle) return [comment(obstacle), comment(statement(checked.clause))];
    if (!checked.changes) return [];
    const enabling = checked.upgrades.flatMap((feature) => {
      const upgrade = pending.get(feature);
      if (!upgrade || !pending.delete(feature)) return [];
      const properties = Object.entries(evolution.sparkProperties(upgrade));
      return [
        comment(upgradeRisk(upgrade).message),
        ...properties.map(([key, value]) =>
          statement(clauseOf({ op: 'set-property', key, value })),
        ),
      ];
    });
    return [...enabling, statement(checked.clause)];
  });
  return `${lines.join('\n')}\n`;
}

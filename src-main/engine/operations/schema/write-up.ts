import {
  isBreaking,
  VERDICT_LABELS,
  type Difference,
  type SchemaCheck,
  type SchemaComparison,
} from '../../../contract/schema';
import { plural } from '../../../contract/text';
import { escaped, markdownTable } from '../../../contract/markdown';
import { upgradeRisk } from './wording';

function differenceLines(differences: Difference[]): string[] {
  if (differences.length === 0) return ['No differences.', ''];
  const rows = differences.map(({ column, kind, before, after, readers, writers, reason }) => [
    ...[column, kind, before ?? '', after ?? ''],
    ...[readers, writers, reason],
  ]);
  return [
    ...markdownTable(['What', 'Change', 'Before', 'After', 'Readers', 'Writers', 'Why'], rows),
    '',
  ];
}

const breakingCount = (differences: Difference[]) =>
  plural(differences.filter(isBreaking).length, 'breaking change');

export function comparisonMarkdown({ from, to, differences, unchecked }: SchemaComparison): string {
  return [
    `## Schema review: ${escaped(from)} → ${escaped(to)}`,
    '',
    `**${breakingCount(differences)}${unchecked.length > 0 ? ' in what was compared' : ''}.**`,
    '',
    ...differenceLines(differences),
    ...(unchecked.length > 0
      ? ['### Not compared', '', ...unchecked.map((text) => `- ${escaped(text)}`), '']
      : []),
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
    `## Schema proposal: ${escaped(name)}`,
    '',
    `**${VERDICT_LABELS[check.verdict]}**, with ${breakingCount(check.differences)}.${pinned}`,
    '',
    ...markdownTable(['Edit', 'Verdict', 'Why'], verdicts),
    '',
    ...upgrades,
    '### Effect on readers and writers',
    '',
    ...differenceLines(check.differences),
  ].join('\n');
}

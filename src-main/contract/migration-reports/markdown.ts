import { QUERY_VERDICT_LABELS, QUERY_VERDICTS } from '../consumers';
import { escaped } from '../markdown';
import { fails, type MigrationReview, type MigrationTable } from '../migrations';
import { VERDICT_LABELS } from '../schema';
import { count, plural } from '../text';
import {
  advice,
  conclusion,
  entriesOf,
  headline,
  placeOf,
  samplesAt,
  type Entry,
  type ReportPaths,
} from './entries';

/** GitHub refuses a comment of more than 65,536 characters. */
const MOST_CHARACTERS = 60_000;
const LONGEST_TEXT = 1000;
/** After these, GitHub makes a mention, a link or an emoji even of escaped text. */
const ACTIVE = /[@#](?=\w)|:(?=\/\/|[\w+-]+:)|\bwww(?=\.)/gi;
const LABELS = { ...VERDICT_LABELS, applied: 'Already applied', unjudged: 'Not judged' };

function prose(text: string): string {
  const short = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
  return escaped(short).replaceAll('$', '\\$').replace(ACTIVE, '$&&#8203;');
}

/** A backtick or a bar in the text would end a code span or its cell. */
const code = (text: string) =>
  /^[\w ./:()=,'-]+$/.test(text) && text.length <= LONGEST_TEXT
    ? `\`${text}\``
    : `<code>${prose(text)}</code>`;

/** The cells are Markdown already. */
function table(headings: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const lines = [headings, headings.map(() => '---'), ...rows];
  return [...lines.map((cells) => `| ${cells.join(' | ')} |`), ''];
}

function levelOf(entry: Entry): string {
  if (fails(entry)) return '❌ Error';
  return entry.waiver ? 'Waived' : entry.severity === 'warning' ? '⚠️ Warning' : 'Note';
}

function findingLines(review: MigrationReview, entries: Entry[]): string[] {
  const rows = entries.map((entry) => [
    levelOf(entry),
    entry.line === null ? '' : code(placeOf(entry)),
    [headline(entry), advice(entry) ?? []].flat().map(prose).join('<br>'),
    code(entry.rule),
  ]);
  const samples = entries.flatMap((entry) =>
    samplesAt(review, entry).flatMap(({ columns, rows: values }) => [
      `Rows that break ${code(placeOf(entry))}:`,
      '',
      ...table(
        columns.map(prose),
        values.map((row) => row.map((cell) => (cell === null ? '*null*' : prose(cell)))),
      ),
    ]),
  );
  return [...table(['Level', 'Where', 'Finding', 'Rule'], rows), ...samples];
}

function tableLines({ statements }: MigrationReview, { name, check }: MigrationTable): string[] {
  const rows = statements
    .filter((statement) => statement.table === name)
    .flatMap(({ line, text, verdict, edits }) =>
      edits.length === 0
        ? [[String(line), code(text.replace(/\s+/g, ' ')), LABELS[verdict], '']]
        : edits.map(({ clause, verdict: own, reason, notes }) => [
            String(line),
            code(clause),
            LABELS[own],
            prose([reason, ...notes.map(({ message }) => message)].join(' ')),
          ]),
    );
  return [
    `### ${prose(name)}`,
    '',
    ...(check.version === null ? [] : [`Checked at version ${prose(check.version)}.`, '']),
    ...table(['Line', 'Edit', 'Verdict', 'Why'], rows),
  ];
}

/** What was looked at, so that a pass does not claim more. */
function scopeLine({ statements, tables, consumers, policy }: MigrationReview): string {
  const verdicts = QUERY_VERDICTS.flatMap((wanted) => {
    const { length = 0 } = consumers?.queries.filter(({ verdict }) => verdict === wanted) ?? {};
    return length > 0 ? `${QUERY_VERDICT_LABELS[wanted].toLowerCase()} ${count(length)}` : [];
  });
  return [
    `${plural(statements.length, 'statement')} on ${plural(tables.length, 'table')}.`,
    consumers ? `Queries: ${verdicts.join(', ') || 'none found'}.` : 'No queries were checked.',
    policy ? `Policy: ${code(policy.split('/').at(-1) ?? '')}.` : 'There is no policy.',
  ].join(' ');
}

/** For a comment on the pull request, or a job's summary. */
export function markdownReport(review: MigrationReview, paths: ReportPaths): string {
  const entries = entriesOf(review, paths);
  const text = [
    `## Migration review: ${prose(review.script.name)}`,
    '',
    `${review.passed ? '✅' : '❌'} **${conclusion(review, entries)}**`,
    '',
    scopeLine(review),
    '',
    ...findingLines(review, entries),
    ...review.tables.flatMap((one) => tableLines(review, one)),
  ].join('\n');
  if (text.length <= MOST_CHARACTERS) return text;
  const kept = text.slice(0, text.lastIndexOf('\n', MOST_CHARACTERS));
  return `${kept}\n\nThe report is cut short here, to fit in a comment. The JSON and JUnit reports are whole.\n`;
}

import { fails, type MigrationReview } from '../migrations';
import { showUnseen } from '../text';
import {
  entriesOf,
  headline,
  placeOf,
  plainLines,
  queryPath,
  type Entry,
  type ReportPaths,
} from './entries';

const LONGEST_NAME = 120;
const ENTITIES: Partial<Record<string, string>> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot' };

/** XML cannot hold control characters, lone surrogates, U+FFFE or U+FFFF, even as references. */
function xml(text: string): string {
  return showUnseen(text, {})
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (found) => `&${ENTITIES[found]};`);
}

function attributes(values: Record<string, string | number | null>): string {
  return Object.entries(values)
    .map(([key, value]) => (value === null ? '' : ` ${key}="${xml(String(value))}"`))
    .join('');
}

interface Case {
  classname: string;
  name: string;
  file: string;
  line: number | null;
  entries: Entry[];
  /** Why it was not judged. */
  skipped?: string;
}

const hasFailed = ({ entries }: Case) => entries.some(fails);
const isSkipped = (one: Case) => !hasFailed(one) && one.skipped !== undefined;

function totals(cases: Case[]) {
  const [failures, skipped] = [hasFailed, isSkipped].map((test) => cases.filter(test).length);
  return { tests: cases.length, failures: failures ?? 0, errors: 0, skipped: skipped ?? 0 };
}

function caseXml(review: MigrationReview, one: Case): string {
  const { entries, skipped = '', ...place } = one;
  const text = (some: Entry[]) =>
    some
      .flatMap((entry) => [`${placeOf(entry)} [${entry.rule}]`, ...plainLines(review, entry)])
      .map(xml)
      .join('\n');
  const [failing, others] = [entries.filter(fails), entries.filter((entry) => !fails(entry))];
  const [first] = failing;
  const children = [
    first &&
      `<failure${attributes({ type: first.rule, message: headline(first) })}>${text(failing)}</failure>`,
    isSkipped(one) && `<skipped${attributes({ message: skipped })}/>`,
    others.length > 0 && `<system-out>${text(others)}</system-out>`,
  ].filter(Boolean);
  return `    <testcase${attributes(place)}>${children.join('')}</testcase>`;
}

function statementCases(review: MigrationReview, file: string, entries: Entry[]): Case[] {
  const left = new Set(entries);
  const cases = review.statements.map(({ line, endLine, text, table, verdict }): Case => {
    const own = [...left].filter(
      (entry) =>
        entry.line !== null &&
        entry.line >= line &&
        entry.line <= endLine &&
        (entry.table ?? table) === table,
    );
    for (const entry of own) left.delete(entry);
    return {
      classname: table ?? review.script.name,
      name: `line ${line}: ${text.replace(/\s+/g, ' ').slice(0, LONGEST_NAME)}`,
      ...{ file, line, entries: own },
      ...(verdict === 'unjudged' && { skipped: 'Not judged' }),
    };
  });
  const rest = [...left].map((entry, index) => ({
    classname: entry.table ?? review.script.name,
    name: `${entry.rule} ${index + 1}`,
    ...{ file, line: entry.line, entries: [entry] },
  }));
  return [...cases, ...rest];
}

/** One test for each statement and each query, and for each finding that belongs to neither. */
export function junitReport(review: MigrationReview, paths: ReportPaths): string {
  const entries = entriesOf(review, paths);
  const of = (query: number | null) => entries.filter((entry) => entry.query === query);
  const queries = (review.consumers?.queries ?? []).map(
    ({ file, line, name, problems }, index): Case => ({
      classname: file,
      name: name ?? `line ${line}`,
      ...{ file: queryPath(paths, file), line, entries: of(index) },
      skipped: problems.find(({ verdict }) => ['unchecked', 'already-fails'].includes(verdict))
        ?.message,
    }),
  );
  const suites = [
    { name: review.script.name, cases: statementCases(review, paths.migration, of(null)) },
    ...(review.consumers ? [{ name: 'Queries', cases: queries }] : []),
  ];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: 'Migration review', ...totals(suites.flatMap(({ cases }) => cases)) })}>`,
    ...suites.flatMap(({ name, cases }) => [
      `  <testsuite${attributes({ name, ...totals(cases) })}>`,
      ...cases.map((one) => caseXml(review, one)),
      '  </testsuite>',
    ]),
    '</testsuites>',
    '',
  ].join('\n');
}

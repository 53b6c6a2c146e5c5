import type {
  ConsumerQuery,
  ConsumerReport,
  QueryProblem,
  QueryVerdict,
} from '../../../contract/consumers';
import {
  reportedVerdict,
  type MigrationFinding,
  type MigrationTable,
  type Severity,
} from '../../../contract/migrations';
import {
  isBreaking,
  type CheckedEdit,
  type Difference,
  type DraftColumn,
} from '../../../contract/schema';
import { count, transition } from '../../../contract/text';

type Place = Pick<MigrationFinding, 'line' | 'table'>;
type Words = Pick<MigrationFinding, 'message' | 'hintParts'> & { hint?: string | null };

export const NOWHERE: Place = { line: null, table: null };

export function finding(
  rule: string,
  severity: Severity,
  { line, table }: Place,
  { message, hint = null, hintParts }: Words,
): MigrationFinding {
  return { rule, severity, line, table, message, hint, hintParts, blocks: false, waiver: null };
}

export function blocking(rule: string, place: Place, words: Words): MigrationFinding {
  return { ...finding(rule, 'error', place, words), blocks: true };
}

export function editFindings(edit: CheckedEdit, place: Place): MigrationFinding[] {
  const { verdict, clause, reason, wayForward: hint, hintParts } = edit;
  if (verdict !== 'refused' && verdict !== 'rewrite') return [];
  const rule = verdict === 'refused' ? 'refused-edit' : 'needs-rewrite';
  return [blocking(rule, place, { message: `Cannot ${clause}. ${reason}`, hint, hintParts })];
}

const OPS: Partial<Record<Difference['kind'], string[]>> = {
  added: ['add', 'restore'],
  dropped: ['drop'],
  renamed: ['rename'],
  retyped: ['retype'],
  nullability: ['nullability'],
  comment: ['comment'],
  moved: ['move'],
  property: ['set-property', 'unset-property'],
  constraint: ['add-constraint', 'drop-constraint'],
  partitioning: ['add-partition', 'drop-partition'],
};

/** The line of the edit that makes one of a table's differences. */
export function lineOf(
  { check, lines }: MigrationTable,
  { kind, column }: Difference,
): number | null {
  const feature = check.upgrades.find(({ title }) => title === column)?.feature;
  if (kind === 'protocol')
    return lines[check.edits.findIndex(({ upgrades }) => upgrades.includes(feature ?? ''))] ?? null;
  // A column may have had other names on the way, so an edit is matched to it by identity too.
  const ids = everyColumn(check.columns)
    .filter(
      ({ path, isDropped }) => path.join('.') === column && isDropped === (kind === 'dropped'),
    )
    .map((one) => one.ids.join('\0'));
  const names = ({ edit }: CheckedEdit) =>
    'column' in edit
      ? edit.column.join('.')
      : 'key' in edit
        ? edit.key
        : 'name' in edit && edit.name;
  const isKind = ({ edit, changes }: CheckedEdit) =>
    changes && (OPS[kind]?.includes(edit.op) ?? true);
  const tests = [
    ({ edit }: CheckedEdit) => ids.includes(edit.basis?.ids?.join('\0') ?? ''),
    (one: CheckedEdit) => String(names(one)).toLowerCase() === column.toLowerCase(),
    () => true,
  ];
  const places = tests.map((test) => check.edits.findLastIndex((one) => isKind(one) && test(one)));
  return lines[places.find((place) => place >= 0) ?? -1] ?? null;
}

function everyColumn(columns: DraftColumn[]): DraftColumn[] {
  return columns.flatMap((column) => [column, ...everyColumn(column.children)]);
}

export function differenceFinding(table: MigrationTable, difference: Difference): MigrationFinding {
  const { kind, column, before, after, reason } = difference;
  const place = { line: lineOf(table, difference), table: table.name };
  const change = kind === 'renamed' ? transition(before, after) : column;
  const rule = kind === 'protocol' ? 'protocol-upgrade' : 'breaking-change';
  return finding(rule, 'error', place, { message: `${change} (${kind}): ${reason}` });
}

export function breakingFindings(table: MigrationTable): MigrationFinding[] {
  return table.check.differences.filter(isBreaking).map((one) => differenceFinding(table, one));
}

const QUERY_RULES: [rule: string, Severity, words: string][] = [
  ['broken-query', 'error', 'would fail'],
  ['changed-query', 'error', 'would give another result'],
  ['wider-query', 'warning', 'would give the new columns too'],
  ['unchecked-query', 'warning', 'could not be checked'],
  ['failing-query', 'warning', 'would fail even without the migration'],
];

const VERDICT_RULES: Partial<Record<QueryVerdict, string>> = {
  breaks: 'broken-query',
  changes: 'changed-query',
  unchecked: 'unchecked-query',
  'already-fails': 'failing-query',
};

/** The problems that a query's finding rests on, and its rule. A query that is fine has none. */
export function queryFault(query: ConsumerQuery): { rule?: string; problems: QueryProblem[] } {
  const verdict = reportedVerdict(query);
  const all = query.problems.filter((problem) => problem.verdict === verdict);
  const problems = all.filter(({ isAddition }) => !isAddition);
  const isWider = all.length > 0 && problems.length === 0;
  return isWider
    ? { rule: 'wider-query', problems: all }
    : { rule: VERDICT_RULES[verdict], problems };
}

/** One finding for each kind of trouble. The report has each query's own. */
export function queryFindings(
  report: ConsumerReport,
  isCounted: (index: number) => boolean = () => true,
): MigrationFinding[] {
  return QUERY_RULES.flatMap(([rule, severity, words]) => {
    const queries = report.queries.flatMap((query, index) =>
      queryFault(query).rule === rule && isCounted(index) ? index : [],
    );
    const { length } = queries;
    const message = `${count(length)} ${length === 1 ? 'query' : 'queries'} ${words}.`;
    // Whoever names a migration's consumers wants none broken.
    const blocks = severity === 'error';
    return length > 0 ? { ...finding(rule, severity, NOWHERE, { message }), blocks, queries } : [];
  });
}

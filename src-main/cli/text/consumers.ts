import {
  QUERY_VERDICT_LABELS,
  QUERY_VERDICTS,
  type ConsumerReport,
  type QueryProblem,
} from '../../contract/consumers';
import { count, plural } from '../../contract/text';
import { dim, indent, red, section, widthOf, yellow, type Line } from './lines';

/** Characters of a long line that are shown on each side of a fault. */
const CONTEXT = 60;

function excerpt({ text, column, length }: QueryProblem): Line[] {
  const plain = text.replaceAll('\t', ' ');
  const [start, end] = [column - 1, column - 1 + Math.min(length, CONTEXT)];
  const [before, part] = [
    plain.slice(0, start).slice(-CONTEXT).trimStart(),
    plain.slice(start, end),
  ];
  if (part === '') return [];
  return [
    [dim(before), part, dim(plain.slice(end, end + CONTEXT))],
    [' '.repeat(widthOf(before)), red('^'.repeat(widthOf(part)))],
  ];
}

function problemLines(file: string, problem: QueryProblem): Line[] {
  const { verdict, line, column, message, nextStep, isAddition } = problem;
  const tone = verdict === 'breaks' || (verdict === 'changes' && !isAddition) ? red : yellow;
  return [
    [`${file}:${line}:${column}: `, tone(QUERY_VERDICT_LABELS[verdict]), `: ${message}`],
    ...indent([...excerpt(problem), ...(nextStep ? [[dim('Next: '), nextStep]] : [])]),
  ];
}

/** Worst first. Queries that are fine are only counted. */
export function consumerLines({ folder, files, queries }: ConsumerReport): Line[] {
  const groups = QUERY_VERDICTS.map((wanted) => ({
    label: QUERY_VERDICT_LABELS[wanted],
    members: queries.filter(({ verdict }) => verdict === wanted),
  })).filter(({ members }) => members.length > 0);
  const tally = groups.map(({ label, members }) => `${label}: ${count(members.length)}`);
  return section(`Queries in ${folder} (${plural(files, 'file')})`, [
    ...groups
      .flatMap(({ members }) => members)
      .flatMap(({ file, problems }) => problems.flatMap((problem) => problemLines(file, problem))),
    [tally.join(', ') || 'There are none.'],
  ]);
}

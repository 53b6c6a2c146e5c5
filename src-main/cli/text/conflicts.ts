import {
  checkpointName,
  isContended,
  optionCalls,
  overlapLists,
  partitionName,
  raceOutcome,
  remedyEffect,
  suspectsTitle,
  UNNAMED_WRITER,
  whatIfVerdict,
} from '../../contract/conflict-text';
import {
  errorTitles,
  ruleTitles,
  type Clash,
  type CommitLabel,
  type Contention,
  type ErrorExplanation,
  type Fork,
  type Race,
  type Restart,
  type ConcurrentCommit,
  type WhatIf,
} from '../../contract/conflicts';
import { count, plural } from '../../contract/text';
import { facts, grid, gridSection, right } from './grid';
import { bold, dim, green, indent, red, section, yellow, type Line } from './lines';
import { time } from './values';

const MOST_ROWS = 30;
const MOST_ITEMS = 5;

function commitText({ version, timestamp, operation, writer }: CommitLabel): string {
  return [version, timestamp && time(timestamp), operation, writer].filter(Boolean).join('  ');
}

function clashLines({ rule, deed, exception, overlap }: Clash): Line[] {
  const lists = overlapLists(overlap).flatMap(({ label, items, more }) => {
    const hidden = more + Math.max(0, items.length - MOST_ITEMS);
    const shown = [
      ...items.slice(0, MOST_ITEMS),
      ...(hidden > 0 ? [`and ${count(hidden)} more`] : []),
    ];
    return shown.map((item, index) => [dim(index === 0 ? label : ' '), item]);
  });
  return [
    [red(`${ruleTitles[rule]}.`), ` It ${deed}`, dim(exception ? ` (${exception})` : '')],
    ...indent(grid(lists)),
  ];
}

function rivalLines(rival: ConcurrentCommit): Line[] {
  const { clashes, reason, change } = rival;
  const details = [
    ...(change.summary ? [[dim(change.summary)]] : []),
    ...clashes.flatMap(clashLines),
    ...(reason ? [[reason]] : []),
  ];
  return [
    ['│ ', clashes.length > 0 ? red('✗') : green('●'), ` ${commitText(rival)}`],
    ...details.map((line) => ['│ │   ', ...line]),
  ];
}

/** The fork, drawn from its base downwards. */
export function forkLines(fork: Fork, ours: string): Line[] {
  const { baseVersion, versionNoun, rivals, rivalCount, parts, obstacle, verdict } = fork;
  const hidden = rivalCount - rivals.length;
  const verdicts = parts.map(({ label, broken }) =>
    broken
      ? [red('✗'), label, red(ruleTitles[broken.clash.rule])]
      : [green('✓'), label, dim('Holds')],
  );
  return [
    ['● ', dim(baseVersion === null ? 'Base' : `Base: ${versionNoun} ${baseVersion}`)],
    ['├─╮'],
    ...rivals.flatMap(rivalLines),
    ...(hidden > 0 ? [['│ ┆ ', dim(`and ${plural(hidden, 'more commit')}`)]] : []),
    [verdict === 'conflict' ? red('○ ') : green('○ '), bold(ours), dim(` (${fork.isolation})`)],
    ...indent(grid(verdicts)),
    ...(obstacle ? indent([[red(obstacle)]]) : []),
  ];
}

const noteLines = (notes: string[]): Line[] =>
  section(
    'Notes',
    notes.map((note) => [note]),
  );

export function contentionLines({ commits, writers, partitions, hasMore }: Contention): Line[] {
  const contended = commits.filter(isContended).reverse();
  const races = contended.filter(({ passed }) => passed > 0).length;
  const writerRows = writers.map(({ name, commits: own, races: raced, unrecorded }) => [
    name ?? UNNAMED_WRITER,
    count(own),
    count(raced),
    unrecorded > 0 ? yellow(`no read version in ${count(unrecorded)}`) : '',
  ]);
  const partitionRows = partitions
    .filter(({ contested }) => contested > 0)
    .map(({ name, commits: own, contested }) => [
      partitionName(name),
      count(own),
      count(contested),
    ]);
  const raceRows = contended.map((commit) => [
    commit.id,
    time(commit.timestamp),
    commit.operation,
    commit.writer ?? '',
    commit.readVersion ?? '',
    raceOutcome(commit),
    commit.contested.slice(0, MOST_ITEMS).map(partitionName).join('; '),
  ]);
  const raceHeadings = [
    right('Version'),
    'Time',
    'Operation',
    'Writer',
    right('Read'),
    'Outcome',
    'Contested',
  ];
  return [
    [
      bold(
        `${plural(races, 'race')} in ${hasMore ? 'the last ' : ''}${plural(commits.length, 'commit')}`,
      ),
    ],
    ...gridSection('Writers', ['Writer', right('Commits'), right('Races')], writerRows, MOST_ROWS),
    ...gridSection(
      'Contested partitions',
      ['Partition', right('Commits'), right('Contested')],
      partitionRows,
      MOST_ROWS,
    ),
    ...gridSection('Races', raceHeadings, raceRows, MOST_ROWS),
    [],
    [dim('A loser leaves no entry in the log. Add --race V to see why a commit could land.')],
  ];
}

export function raceLines({ commit, fork, explanation, notes }: Race): Line[] {
  return [
    [bold(commitText(commit))],
    [explanation],
    ...(fork ? [[], ...forkLines(fork, commitText(commit))] : []),
    ...noteLines(notes),
  ];
}

export function whatIfLines(result: WhatIf): Line[] {
  const { titles, aFirst, bFirst, remedies, notes } = result;
  const remedyRows = remedies.map((remedy) => [
    remedyEffect(remedy, result),
    remedy.title,
    dim(remedy.detail),
  ]);
  return [
    [bold(whatIfVerdict(result))],
    ...section('If A commits first', forkLines(aFirst, `B: ${titles.b}`)),
    ...section('If B commits first', forkLines(bFirst, `A: ${titles.a}`)),
    ...section('What would avoid it', grid(remedyRows)),
    ...noteLines(notes),
  ];
}

function restartLines(restart: Restart): Line[] {
  const details = [...optionCalls(restart).map(green), ...restart.cost];
  return [
    [bold(restart.title), dim(` (${checkpointName(restart).toLowerCase()})`)],
    ...indent(details.map((detail) => [detail])),
    [],
  ];
}

export function explanationLines(result: ErrorExplanation): Line[] {
  const { engine, rule, explanation, advice, winner, basis, files, alternatives } = result;
  const suspects = [...(winner ? [winner] : []), ...alternatives].flatMap((commit) => [
    ...facts([
      ['Commit', commitText(commit)],
      ['Did', commit.change?.summary],
      ['Partitions', commit.change?.partitions.map(({ name }) => name).join('; ')],
    ]),
    [],
  ]);
  return [
    [bold(errorTitles[rule]), dim(` (${engine})`)],
    [explanation],
    ...section(suspectsTitle(result), [
      ...suspects,
      ...facts([['Files', files.join(', ')]]),
      [basis],
    ]),
    ...section('Ways to restart', (result.restarts ?? []).flatMap(restartLines).slice(0, -1)),
    ...section('What to do', [[advice]]),
  ];
}

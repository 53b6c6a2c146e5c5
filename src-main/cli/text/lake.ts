import { commandLine } from '../../contract/command-line';
import { UNNAMED_WRITER } from '../../contract/conflict-text';
import type { Health } from '../../contract/doctor';
import type { ErrorData } from '../../contract/errors';
import type {
  ChangingStep,
  LakePlan,
  LakeTimeline,
  StorageUse,
  TableStep,
  TableSummary,
} from '../../contract/lake';
import {
  atomicity,
  fateLabels,
  fateOf,
  isChanging,
  jobOf,
  lakePlanTitle,
  qualifiedName,
  runsNote,
  stateLabels,
  stateTally,
} from '../../contract/lake-text';
import { takenAway } from '../../contract/plan-text';
import type { StepOutcome } from '../../contract/plans';
import type { TableAddress, TableEntry } from '../../contract/tables';
import { bytes, count, listed, plural } from '../../contract/text';
import { grid, right } from './grid';
import { bold, dim, green, red, section, yellow, type Line } from './lines';
import { planLines, undoneLines, warningLines } from './plan';
import { flow, time } from './values';

const MOST_WRITERS = 10;

export function timelineLines({ tables, commits, more, writers }: LakeTimeline): Line[] {
  if (commits.length === 0) {
    const known = listed(writers.slice(0, MOST_WRITERS));
    return [['There are no such commits.'], ...(known ? [[dim(`Writers then: ${known}.`)]] : [])];
  }
  const names = tables.map(qualifiedName);
  const rows = commits.map(({ table, commit, undone }) => {
    const { timestamp, version, operation, damage, inCurrentLineage } = commit;
    const remark = undone ? 'undone' : inCurrentLineage ? '' : 'not in the current lineage';
    return [
      ...[time(timestamp), names[table] ?? '', version ?? '', operation, flow(commit.rows)],
      jobOf(commit) ?? dim(UNNAMED_WRITER),
      damage ? red('damaged') : dim(remark),
    ];
  });
  const touched = tables.filter((table) => table.commits > 0);
  const tally = touched.map((table) => `${qualifiedName(table)} ${count(table.commits)}`);
  return [
    ...grid(rows, ['Time', 'Table', right('Version'), 'Operation', right('Rows'), 'Writer']),
    [],
    [
      `${plural(commits.length, 'commit')} in ${count(touched.length)} of ${plural(tables.length, 'table')}: `,
      dim(tally.join(', ')),
    ],
    ...(more ? [[dim('There are older commits. Leave out --limit for all.')]] : []),
  ];
}

function changeLines(step: ChangingStep, details: boolean): Line[] {
  const { plan, followUps, remark } = step;
  const losses = takenAway(plan);
  const note = runsNote(step);
  const brief = [
    [plan.summary],
    ...(losses.length > 0 ? [[red('Takes away: '), losses.join('; ')]] : []),
    ...warningLines(plan.risks),
    ...(plan.undoes ? undoneLines(plan.undoes) : []),
  ];
  return section(qualifiedName(step), [
    ...(note ? [[`${note} The first:`]] : []),
    ...(details ? planLines(plan, { details }) : brief),
    ...followUps.flatMap(({ undoes, risks }) => [
      ...undoneLines(undoes, details, 'Then undoes, in a commit of its own'),
      ...warningLines(risks),
    ]),
    ...(remark ? [[], [yellow(remark)]] : []),
  ]);
}

function verdictLines(step: TableStep, storeFlags: string[]): Line[] {
  const name = qualifiedName(step);
  if (step.state === 'changes') return [];
  if (step.state !== 'blocked')
    return [[name, stateLabels[step.state], step.reason, yellow(step.remark ?? '')]];
  const { error, intent, address } = step;
  return [
    [name, error.message],
    ...(error.hint ? [['', dim(error.hint)]] : []),
    ...(intent ? [['', dim(`By itself: ${commandLine(address, intent, storeFlags)}`)]] : []),
  ];
}

export function lakePlanLines(plan: LakePlan, storeFlags: string[], details = false): Line[] {
  const { request, tables } = plan;
  const rowsOf = (isBlocked: boolean) =>
    tables
      .filter(({ state }) => (state === 'blocked') === isBlocked)
      .flatMap((step) => verdictLines(step, storeFlags));
  const subject =
    request.kind === 'restore'
      ? `to ${request.to}`
      : `by ${request.writer}, from ${request.since}${request.until ? ` to ${request.until}` : ' on'}`;
  const landing = atomicity(plan);
  const isWrittenSince = tables.some((step) => step.state === 'undone' && step.remark);
  return [
    [bold(lakePlanTitle(plan)), ` (${subject})`],
    [stateTally(plan)],
    ...tables.filter(isChanging).flatMap((step) => changeLines(step, details)),
    ...section('Left as they are', grid(rowsOf(false))),
    ...(request.kind === 'restore' && !request.again && isWrittenSince
      ? [[], ['Add --again to restore the tables that went back before, and were written since.']]
      : []),
    ...section(stateLabels.blocked, grid(rowsOf(true))),
    ...(landing ? [[], [landing]] : []),
  ];
}

export function outcomeLines(
  steps: { table: string; address: TableAddress; noun?: string | undefined }[],
  outcomes: StepOutcome[][],
  storeFlags: string[],
): Line[] {
  const rows = steps.map((step, index) => {
    const { fate, detail } = fateOf(outcomes[index] ?? [], step.noun);
    const tone = fate === 'committed' ? green : fate === 'skipped' ? dim : yellow;
    return [step.table, tone(fateLabels[fate]), detail];
  });
  const undos = steps.flatMap(({ address }, index) =>
    (outcomes[index] ?? [])
      .toReversed()
      .flatMap((one) =>
        one.outcome === 'committed' && one.undo
          ? [[commandLine(address, one.undo, storeFlags)]]
          : [],
      ),
  );
  return [...section('Outcome', grid(rows)), ...section('To undo', undos)];
}

/** A member is null where it could not be worked out, and `errors` says why. */
export interface TableDetails extends TableEntry {
  health: Health | null;
  summary: TableSummary | null;
  storage: StorageUse | null;
  errors: ErrorData[];
}

export const detailHeadings = [
  'Table',
  'Format',
  right('Rows'),
  'Health',
  'Last write',
  ...['Live', 'Historical', 'Reclaimable'].map(right),
];

export function detailRow(table: TableDetails): Line {
  const { health, summary, storage } = table;
  return [
    qualifiedName(table),
    table.format,
    count(summary?.rows ?? null),
    health === 'damaged' ? red(health) : (health ?? 'unchecked'),
    summary?.lastWrite ? time(summary.lastWrite.timestamp) : '—',
    ...[summary?.bytes, storage?.historical, storage?.reclaimable].map((size) =>
      bytes(size ?? null),
    ),
  ];
}

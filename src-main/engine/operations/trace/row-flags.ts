import { count, plural } from '../../../contract/text';
import type { CommitStamp, Flag } from '../../../contract/tracing';
import { liveRows, type DataFile } from '../../model/data-file';
import { sumOf } from '../../util/collections';
import { sortChanges } from '../compare/versions';
import { maskedSteps } from './equality-steps';
import type { Trace } from './trace';
import { UNUSUAL_FACTOR, usualValues } from './usual';

const LARGE_LOSS = 0.1;
const LARGE_GAIN = 0.5;
/** A change to fewer rows stands out only if it is a large share of the table. */
const MANY_ROWS = 100;
/** With fewer commits, a table has no pattern for a gain or a change to break. */
const LEAST_COMMITS = 4;

/** What one step did to the number of rows. */
export interface RowFlow {
  commit: CommitStamp;
  /** The live rows after it. Null where metadata cannot tell. */
  rows: number | null;
  /** The rows in the files before it, in those it wrote and in those it removed, deleted or not. */
  stored: { before: number; written: number; removed: number };
  /** The rows that it updated or deleted, if its writer counted them. */
  changed: number | undefined;
  /** False for a commit that is expected to jump or that changes no row, and for the first. */
  isJudged: boolean;
}

const storedIn = (files: DataFile[]) => sumOf(files, ({ records }) => records ?? 0);

/** For each step, by how many the files under equality deletes grow. */
function newlyMasked({ files }: Trace): Map<number, number> {
  const changes = new Map<number, number>();
  for (const { from, until } of files.flatMap(({ events }) =>
    events.flatMap((one) => maskedSteps(one) ?? []),
  )) {
    changes.set(from, (changes.get(from) ?? 0) + 1);
    changes.set(until, (changes.get(until) ?? 0) - 1);
  }
  return changes;
}

export function rowFlows(trace: Trace): RowFlow[] {
  const [{ steps, firstChange }, masked] = [trace, newlyMasked(trace)];
  let [live, uncounted, before] = [0, 0, 0];
  return steps.map(({ commit, files, equalityFiles, rowsChanged }, step) => {
    uncounted += masked.get(step) ?? 0;
    for (const [sign, some] of [
      [1, files.added],
      [-1, files.removed],
    ] as const) {
      for (const rows of some.map(liveRows)) {
        if (rows === null) uncounted += sign;
        else live += sign * rows;
      }
    }
    const { added, removed } = sortChanges(files);
    const stored = { before, written: storedIn(added), removed: storedIn(removed) };
    before += stored.written - stored.removed;
    const isRoutine = commit.category === 'compaction' || commit.category === 'restore';
    // Some writers have no compaction of their own, and merge files by overwriting them.
    const mergesFiles =
      rowsChanged === undefined &&
      stored.written === stored.removed &&
      added.length < removed.length;
    const isIdle = files.added.length + files.removed.length === 0 && !equalityFiles;
    return {
      commit,
      rows: uncounted > 0 ? null : live,
      stored,
      changed: rowsChanged ?? (mergesFiles ? 0 : undefined),
      isJudged: step >= firstChange && !isRoutine && !isIdle,
    };
  });
}

export function percent(share: number): string {
  return `${Number((share * 100).toPrecision(share < 1 ? 2 : 3)).toLocaleString('en-GB')}%`;
}

interface Candidate {
  flow: RowFlow;
  rows: number;
  /** The table's rows before the commit. */
  before: number;
}

/** Those that touch far more rows than their peers. */
function unusual(candidates: Candidate[]): (Candidate & { usual: number })[] {
  const measured = candidates.map((one) => ({
    ...one,
    operation: one.flow.commit.operation,
    value: one.rows,
  }));
  return [...usualValues(measured, 1)].flatMap(([one, usual]) =>
    one.rows > UNUSUAL_FACTOR * usual ? [{ ...one, usual }] : [],
  );
}

function comparison({ flow, usual }: Candidate & { usual: number }): string {
  const { operation } = flow.commit;
  return usual > 0
    ? `The usual for ${operation} is up to ${count(usual)}.`
    : `No other ${operation} does that.`;
}

/** The commits that lose, gain or change far more rows than others of their kind. */
export function rowFlags(flows: RowFlow[]): Flag[] {
  const [losses, gains, changes]: [Candidate[], Candidate[], Candidate[]] = [[], [], []];
  for (const [step, flow] of flows.entries()) {
    const { stored, changed } = flow;
    const earlier = flows[step - 1]?.rows ?? null;
    const before = earlier ?? stored.before;
    if (!flow.isJudged || before === 0) continue;
    const isCounted = earlier !== null && flow.rows !== null;
    const net = isCounted ? (flow.rows ?? 0) - earlier : 0;
    if (net < 0) losses.push({ flow, before, rows: -net });
    if (net > 0) gains.push({ flow, before, rows: net });
    const rows = changed ?? stored.removed;
    if (rows > 0) changes.push({ flow, before, rows });
  }

  const flags = new Map<RowFlow, Flag>();
  const flag = (
    one: Candidate & { usual: number },
    kind: Flag['kind'],
    sign: string,
    verb: string,
  ) => {
    const share = percent(one.rows / one.before);
    if (flags.has(one.flow)) return;
    flags.set(one.flow, {
      version: one.flow.commit.version,
      kind,
      column: null,
      label: sign ? `${sign}${share} rows` : `${share} changed`,
      reason: `It ${verb} ${plural(one.rows, 'row')}, ${share} of the table. ${comparison(one)}`,
    });
  };
  for (const one of unusual(losses))
    if (one.rows >= LARGE_LOSS * one.before) flag(one, 'rows-lost', '−', 'removed');
  if (flows.filter(({ isJudged }) => isJudged).length < LEAST_COMMITS) return [...flags.values()];
  for (const one of unusual(changes)) {
    const verb = one.flow.changed === undefined ? 'rewrote or removed' : 'updated or deleted';
    if (one.rows >= Math.min(MANY_ROWS, Math.max(10, LARGE_LOSS * one.before)))
      flag(one, 'rows-changed', '', verb);
  }
  for (const one of unusual(gains))
    if (one.rows >= LARGE_GAIN * one.before) flag(one, 'rows-gained', '+', 'added');
  return [...flags.values()];
}

import { invalidInput } from '../../../contract/errors';
import type { ColumnHistory, ColumnPoint, Flag, Flags } from '../../../contract/tracing';
import { toColumn } from '../../model/columns';
import { lastOf } from '../../model/field-paths';
import { formatScalar } from '../../model/scalars';
import { findByName, leavesOf, pathName, type Leaf, type Scalar } from '../../model/schema';
import type { Task } from '../../util/task';
import { columnFlags } from './column-flags';
import { columnStatistics } from './column-statistics';
import { rowFlags, rowFlows } from './row-flags';
import type { Trace } from './trace';

function leavesIn({ columns, head }: Trace): Leaf[] {
  return leavesOf(columns.slice(0, head.schema.length).map(({ field }) => field));
}

function requireLeaf(trace: Trace, name: string): Leaf {
  const named = leavesIn(trace).map((leaf) => ({ name: pathName(leaf.path), leaf }));
  const found = findByName(named, name);
  if (found) return found.leaf;
  const problem = findByName(trace.head.schema, name)
    ? `${name} is nested, and has no statistics of its own.`
    : `The table has no column ${name}.`;
  throw invalidInput(problem, `Choose one of ${named.map((one) => one.name).join(', ')}.`);
}

function inOrder(trace: Trace, flags: Flag[]): Flag[] {
  const places = new Map(trace.steps.map(({ commit }, step) => [commit.version, step]));
  const placeOf = ({ version }: Flag) => places.get(version) ?? 0;
  return flags
    .filter((flag) => placeOf(flag) >= trace.firstAsked)
    .sort((a, b) => placeOf(a) - placeOf(b));
}

/** A column's nulls, minimum and maximum at each version, from the files' statistics. */
export async function columnHistory(
  trace: Trace,
  name: string,
  task: Task,
): Promise<ColumnHistory> {
  const leaf = requireLeaf(trace, name);
  const [statistics, flows] = [await columnStatistics(trace, leaf, task), rowFlows(trace)];
  const text = (value: Scalar | undefined) =>
    value === undefined ? null : formatScalar(leaf.type, value);
  const points = statistics.map(({ exists, nulls, min, max }, step): ColumnPoint => ({
    ...trace.step(step).commit,
    exists,
    rows: flows[step]?.rows ?? null,
    nulls,
    min: text(min?.isExact ? min.value : undefined),
    max: text(max?.isExact ? max.value : undefined),
    lowerBound: text(min?.value),
    upperBound: text(max?.value),
  }));
  return {
    ...trace.describe(),
    column: toColumn({ ...lastOf(leaf.path), name: pathName(leaf.path) }),
    points: points.slice(trace.firstAsked),
    flags: inOrder(trace, [...rowFlags(flows), ...columnFlags(leaf, statistics, flows)]),
  };
}

/** The commits that are unlike the others, in their rows or in any column. */
export async function historyFlags(trace: Trace, task: Task): Promise<Flags> {
  const [flows, leaves] = [rowFlows(trace), leavesIn(trace)];
  const flags = rowFlags(flows);
  for (const [index, leaf] of leaves.entries()) {
    task.report({ label: 'Reading statistics', fraction: index / leaves.length });
    flags.push(...columnFlags(leaf, await columnStatistics(trace, leaf, task), flows));
  }
  return { ...trace.describe(), flags: inOrder(trace, flags) };
}

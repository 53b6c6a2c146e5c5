import { flagsOf, quoted } from './command-line';
import type { Commit } from './history';
import type { ChangingStep, LakePlan, LakeRequest, LakeScope, TableStep } from './lake';
import type { StepOutcome } from './plans';
import type { TableEntry } from './tables';
import { count, listed, plural } from './text';

/** What the window and the command line both say of a lake. */

/** A table's name in its lake, as in `shop/orders`. */
export function qualifiedName({ parents, name }: TableEntry): string {
  return [...parents, name].join('/');
}

/** The name that best finds the other commits of the same job. */
export function jobOf({ writerIds, writer }: Commit): string | null {
  return writerIds?.[0]?.value ?? writer;
}

export const stateLabels: Record<TableStep['state'], string> = {
  changes: 'Goes back',
  blocked: 'Cannot go back',
  unchanged: 'Unchanged',
  younger: 'Younger',
  undone: 'Already back',
};

export const isChanging = (step: TableStep): step is ChangingStep => step.state === 'changes';

export function lakePlanTitle({ request, tables }: LakePlan): string {
  const changing = tables.filter(isChanging);
  if (changing.length === 0) return `No table to ${request.kind}`;
  const subject = plural(changing.length, 'table');
  return request.kind === 'restore' ? `Restore ${subject}` : `Revert the commits in ${subject}`;
}

/** As in "2 go back and 1 unchanged". */
export function stateTally({ tables }: LakePlan): string {
  const parts = Object.entries(stateLabels).flatMap(([state, label]) => {
    const { length } = tables.filter((table) => table.state === state);
    const words = state === 'changes' && length > 1 ? 'go back' : label.toLowerCase();
    return length > 0 ? `${count(length)} ${words}` : [];
  });
  return `${plural(tables.length, 'table')}: ${listed(parts)}.`;
}

/** How the plan's commits land. Null for a plan of one commit or none. */
export function atomicity({ tables, hasTransactions }: LakePlan): string | null {
  const changing = tables.filter(isChanging);
  const followUps = changing.flatMap((step) => step.followUps).length;
  if (changing.length + followUps < 2) return null;
  if (hasTransactions && followUps === 0)
    return 'The catalog is sent one commit for all these tables, which it is to apply whole or not at all.';
  const start =
    changing.length > 1 && !hasTransactions
      ? 'There is no atomic commit across these tables.'
      : 'This is not one atomic commit.';
  return `${start} All are checked first, then committed in turn. If it stops part-way, the commits so far stand, and running it again finishes the rest.`;
}

/** Null unless the table takes several reverts, of which its plan is the first. */
export function runsNote({ plan, followUps }: ChangingStep): string | null {
  if (followUps.length === 0) return null;
  const commits = [plan, ...followUps].flatMap(({ undoes }) => undoes?.commits ?? []);
  return `Others wrote in between, so ${plural(commits.length, 'commit')} go back in ${plural(followUps.length + 1, 'revert')}.`;
}

export type TableFate = StepOutcome['outcome'] | 'partly';

export const fateLabels: Record<TableFate, string> = {
  committed: 'Committed',
  partly: 'Partly done',
  conflicted: 'Conflicted',
  refused: 'Refused',
  unknown: 'Outcome unknown',
  skipped: 'Not changed',
};

/** One table's outcomes in a word, with the version that they left it at, or why they stopped. */
export function fateOf(
  outcomes: StepOutcome[],
  noun?: string,
): { fate: TableFate; detail: string } {
  const landed = outcomes.filter((one) => one.outcome === 'committed');
  const version = landed.at(-1)?.version;
  const now = version ? `Now at ${noun ? `${noun} ` : ''}${version}.` : '';
  const stop = outcomes.find((one) => one.outcome !== 'committed');
  if (!stop) return { fate: 'committed', detail: now };
  const { message, hint }: { message?: string; hint?: string } =
    stop.outcome === 'refused' ? stop.error : stop.outcome === 'skipped' ? {} : stop;
  return {
    fate: landed.length > 0 && stop.outcome !== 'unknown' ? 'partly' : stop.outcome,
    detail: [now, message, hint].filter(Boolean).join(' '),
  };
}

/** The POSIX shell command that prints the plan. `storeFlags` select the lake's store. */
export function lakeCommandLine(
  { path, ...scope }: LakeScope,
  request: LakeRequest,
  storeFlags: string[] = [],
): string {
  const { kind, keys, ...options } = { keys: undefined, ...request };
  const key = keys?.map(({ table, column }) => `${table}=${column}`);
  const flags = [...flagsOf({ ...options, key, ...scope }), ...storeFlags];
  return ['lakewright', kind, ...(path ? [path] : []), '--all', ...flags].map(quoted).join(' ');
}

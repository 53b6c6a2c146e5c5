import type { Flow } from './history';
import { versionsWith } from './maintenance';
import type { Plan, PlanItem, Risk } from './plans';
import type { RowIdentity, RowUndoDetail } from './row-undo';
import type { Fact } from './tables';
import { count, listed, plural } from './text';

/** What the window and the command line both say of a plan, and in what order. */

const MOST_NAMES = 5;

function named(noun: string, names: string[]): string[] {
  if (names.length === 0) return [];
  const more = names.length > MOST_NAMES ? [`${count(names.length - MOST_NAMES)} more`] : [];
  const list = listed([...names.slice(0, MOST_NAMES), ...more]);
  return [noun ? `the ${noun}${names.length > 1 ? 's' : ''} ${list}` : `the ${list}`];
}

function lostRows({ intent, effect: { before, after }, work, repair, netRows }: Plan): string[] {
  if (repair?.losses.length) {
    const rows = repair.losses.map((loss) => loss.rows);
    const files = plural(rows.length, 'file');
    if (rows.includes(null)) return [`the rows of ${files}`];
    const total = rows.reduce((sum: number, each) => sum + (each ?? 0), 0);
    return [`${plural(total, 'row')} in ${files}`];
  }
  if (work) {
    const { removed, changed } = work.counts;
    // A rewrite is refused if it would lose a value.
    const overwrites = changed > 0 && intent.kind !== 'rewrite-column';
    // In an undo, the old values are those that return.
    const age = intent.kind === 'revert' || intent.kind === 'restore-rows' ? 'present' : 'old';
    return [
      ...(removed === 0 ? [] : [removed === null ? 'rows, uncounted' : plural(removed, 'row')]),
      ...(overwrites ? [`the ${age} values in ${plural(changed, 'row')}`] : []),
    ];
  }
  if (netRows) return netRows.removed ? [plural(netRows.removed, 'row')] : [];
  const fewer = before.rows === null || after.rows === null ? 0 : before.rows - after.rows;
  return fewer > 0 && !repair ? [`${plural(fewer, 'row')} on balance`] : [];
}

/** What the plan removes, as phrases such as "6 rows" and "the column email". */
export function takenAway(plan: Plan): string[] {
  const { effect, cleanup } = plan;
  const removed = (topic: PlanItem['topic']) =>
    effect.items
      .filter((item) => item.topic === topic && item.before !== null && item.after === null)
      .map(({ key }) => key);
  const dropped = effect.schema.filter(({ kind }) => kind === 'dropped');
  const undone = plan.undoes?.commits.length ?? 0;
  const versions = cleanup ? versionsWith('lost', cleanup.versions) : 0;
  return [
    ...(undone > 0 ? [`the work of ${plural(undone, 'commit')}`] : []),
    ...lostRows(plan),
    ...named(
      'column',
      dropped.map(({ column }) => column),
    ),
    ...named('constraint', removed('constraint')),
    ...named('setting', removed('property')),
    ...named('', removed('ref')),
    ...(cleanup && versions > 0 ? [plural(versions, cleanup.versionNoun)] : []),
    ...(cleanup?.files ? [`${plural(cleanup.files, 'file')}, for good`] : []),
  ];
}

export const UNDONE_GAP = 'Older commits are undone too, which the history no longer holds.';

/** The effect, without the rows that only change files. */
export function netEffect({ effect, netRows }: Plan): Plan['effect'] {
  return { ...effect, rows: netRows ?? effect.rows };
}

/** A commit's effect on rows. The net change leads, since a rewritten row counts twice. */
export function rowsWritten({ added, removed }: Flow): string {
  if (added === null || removed === null)
    return added ? `added ${plural(added, 'row')}, and removed some` : 'rows not counted';
  const change = `${added > removed ? 'added' : 'removed'} ${plural(Math.abs(added - removed), 'row')}`;
  const replaced = Math.min(added, removed);
  if (added === removed) return replaced > 0 ? `rewrote ${plural(replaced, 'row')}` : 'no rows';
  return replaced > 0 ? `${change}, rewrote ${count(replaced)}` : change;
}

/** `shown` are in plain view, warnings first. `general` are shown on request. */
export function sortedRisks(risks: Risk[]): { shown: Risk[]; general: Risk[] } {
  const notes = risks.filter(({ severity }) => severity === 'note');
  // How a file was read decides the values that are written, so it is never general.
  const isGeneral = ({ code }: Risk) => code !== 'source-reading';
  return {
    shown: [
      ...risks.filter(({ severity }) => severity === 'warning'),
      ...notes.filter((note) => !isGeneral(note)),
    ],
    general: notes.filter(isGeneral),
  };
}

/** As in "5 column definitions and 2 settings". Empty if the plan lists nothing that stays. */
export function whatStays({ effect: { unchangedColumns, items } }: Plan): string {
  const settings = items.filter(({ before, after }) => before === after);
  return listed([
    ...(unchangedColumns.length > 0 ? [plural(unchangedColumns.length, 'column definition')] : []),
    ...(settings.length > 0 ? [plural(settings.length, 'setting')] : []),
  ]);
}

/** Whether the plan's effect counts files that have yet to be written. */
export function isEstimated({ effect, work }: Pick<Plan, 'effect' | 'work'>): boolean {
  return work !== undefined && effect.files.added !== 0;
}

export function identityText({ by, columns }: RowIdentity): string {
  return {
    key: `the key ${columns.join(', ')}`,
    'identifier-fields': `the identifier fields ${columns.join(', ')}`,
    'row-ids': 'their row ids',
    'whole-rows': 'all their values',
  }[by];
}

/** How a revert and a publish each name the parts of their three-way merge. */
const MERGE_WORDS = {
  revert: {
    sides: { before: 'Before', bad: 'Bad value', now: 'Now' },
    values: 'Values put back',
    deleted: 'Deleted since',
    present: 'Loaded again',
  },
  publish: {
    sides: { before: 'On the branch', bad: 'Was', now: 'On main' },
    values: 'Values published',
    deleted: 'Deleted on main',
    present: 'On main already',
  },
};

export const mergeWords = ({ kind }: Plan['intent']) =>
  MERGE_WORDS[kind === 'publish' ? kind : 'revert'];

export function rowUndoFacts(detail: RowUndoDetail, intent: Plan['intent']): Fact[] {
  const { identity, cells, deletedSince, loadedAgain, kept, overridden } = detail;
  const words = mergeWords(intent);
  const settled = [
    ...(kept > 0 ? [`${count(kept)} kept`] : []),
    ...(overridden > 0 ? [`${count(overridden)} overridden`] : []),
  ];
  const rows = (amount: number, fate: string) =>
    amount > 0 ? `${plural(amount, 'row')}, ${fate}` : '';
  return [
    { label: 'Told apart by', value: identityText(identity) },
    {
      label: words.values,
      value: cells.map((one) => `${one.column} ${count(one.count)}`).join(', '),
    },
    { label: words.deleted, value: rows(deletedSince, 'not brought back') },
    { label: words.present, value: rows(loadedAgain, 'not doubled') },
    { label: 'Conflicts', value: settled.join(', ') },
  ].filter(({ value }) => value !== '');
}

import { QUERY_VERDICTS, type ConsumerQuery, type QueryProblem } from '../../../contract/consumers';
import { quotedName } from '../../../contract/spark-quoting';
import { childrenOf, type DataType } from '../../model/schema';
import type { Bound } from './analysis';
import { ANY_CHANGE, Binding, sourcesOf, type Column, type Note } from './bind/binding';
import { isDoubted, isKnown, sameType, shown } from './bind/types';
import { positionOf, type Consumer } from './consumer';
import {
  causeAmong,
  describeCause,
  droppedField,
  newName,
  pathOf,
  typeOn,
  type Cause,
} from './origins';

const LONGEST_LINE = 400;
const CHECK_READERS = 'Check what reads this result.';

/** Each column before with the one that it becomes: the same column, or else one of its name. */
function pairs(before: Column[], after: Column[]): Map<Column, Column> {
  const paired = new Map<Column, Column>();
  const keys = [
    ({ id, name }: Column) => `${id} ${name}`,
    ({ id }: Column) => String(id),
    ({ name }: Column) => name,
  ];
  for (const keyOf of keys) {
    const taken = new Set(paired.values());
    const free = new Map<string, Column[]>();
    for (const column of after.filter((each) => !taken.has(each)))
      free.set(keyOf(column), [...(free.get(keyOf(column)) ?? []), column]);
    for (const column of before.filter((each) => !paired.has(each))) {
      const match = free.get(keyOf(column))?.shift();
      if (match) paired.set(column, match);
    }
  }
  return paired;
}

/** Whether a type is another with more fields in its structs, and otherwise the same. */
function onlyGainsFields(before: DataType, after: DataType): boolean {
  const [was, now] = [childrenOf(before), childrenOf(after)];
  if (was.length === 0 || before.kind !== after.kind) return sameType(before, after);
  const kept = now.filter(({ name }) => was.some((field) => field.name === name));
  return was.every(({ name, type }, index) => {
    const field = kept[index];
    return field?.name === name && onlyGainsFields(type, field.type);
  });
}

/** Notes how the result's columns differ. */
function compareResults(before: Column[], after: Column[], binding: Binding): void {
  const paired = pairs(before, after);
  const note = (
    was: Column | undefined,
    now: Column | undefined,
    message: string,
    cause?: Cause,
  ) => {
    const { at } = now ?? was ?? { at: { start: 0, end: 0 } };
    binding.changes.push({
      at,
      message,
      cause,
      isAddition: cause?.kind === 'added' && now && (!was || onlyGainsFields(was.type, now.type)),
      types: [was?.type, now?.type],
      nextStep: CHECK_READERS,
    });
  };
  for (const was of before) {
    const [now, name] = [paired.get(was), was.isUnnamed ? was.name : quotedName(was.name)];
    if (!now) {
      note(was, now, `The result loses ${name}.`, causeAmong(was.sources, ['dropped', 'renamed']));
      continue;
    }
    if (now.name !== was.name)
      note(
        was,
        now,
        `${name} becomes ${quotedName(now.name)} in the result.`,
        causeAmong(now.sources, ['renamed']),
      );
    if (now.id !== was.id && sameType(was.type, now.type) && !isDoubted(now.type))
      binding.rebound(now.at, name, was.sources, now.sources);
    const replaced = onlyGainsFields(was.type, now.type) && droppedField(was.type);
    if (replaced && now.id === was.id)
      note(was, now, `A field of ${name} is now another of the same name.`, replaced);
    if (sameType(was.type, now.type) || isDoubted(now.type)) continue;
    const cause = causeAmong(sourcesOf([now, was]), ANY_CHANGE);
    const isPlain = [was, now].every(({ type }) => isKnown(type) && shown(type).length <= 40);
    if (was.type.kind === 'unsupported' && !isKnown(was.type))
      binding.doubt(now.at, `The type of ${name} may change.`, cause);
    else
      note(
        was,
        now,
        `${name} changes ${isPlain ? `from ${shown(was.type)} to ${shown(now.type)}` : 'type'}.`,
        cause,
      );
  }
  const kept = [...paired.values()];
  const survivors = new Set(kept);
  for (const now of after.filter((column) => !survivors.has(column)))
    note(
      undefined,
      now,
      `The result gains ${quotedName(now.name)}.`,
      causeAmong(now.sources, ['added', 'renamed']),
    );
  const order = before.flatMap((column) => paired.get(column) ?? []);
  const moved = after
    .filter((column) => survivors.has(column))
    .find((column, index) => column !== order[index]);
  if (moved) note(moved, moved, `${quotedName(moved.name)} moves to another place in the result.`);
}

function adviceFor(cause: Cause | undefined): string | null {
  if (cause?.kind === 'renamed')
    return `Write ${newName(cause.origin)}, and release that with the migration.`;
  return cause?.kind === 'dropped' ? 'Stop using the column before the migration drops it.' : null;
}

function problemOf(consumer: Consumer, verdict: QueryProblem['verdict'], note: Note): QueryProblem {
  const { at, cause, types, isAddition = false } = note;
  const { line, column } = positionOf(consumer, at.start);
  const start = at.start - column + 1;
  const [text = ''] = consumer.text.slice(start, at.start + LONGEST_LINE).split(/[\r\n]/, 1);
  const typeText = (type: DataType | undefined) => (type && isKnown(type) ? shown(type) : null);
  const origin = cause?.origin;
  return {
    verdict,
    line,
    column,
    length: Math.min(at.end, start + text.length) - at.start,
    text,
    table: origin?.table ?? note.table ?? null,
    path: origin ? pathOf(origin) : null,
    oldType: types ? typeText(types[0]) : origin ? typeOn(origin, 'before') : null,
    newType: types ? typeText(types[1]) : origin ? typeOn(origin, 'after') : null,
    message: cause ? `${note.message} ${describeCause(cause)}` : note.message,
    nextStep: note.nextStep ?? adviceFor(cause),
    ...(isAddition && { isAddition }),
  };
}

function notesOf(before: Bound, after: Bound): [QueryProblem['verdict'], Note[]][] {
  const [was, now] = [before.binding, after.binding];
  const key = ({ at }: Note) => `${at.start} ${at.end}`;
  const failed = new Set(was.failures.map(key));
  const broken = now.failures.filter((note) => !failed.has(key(note)));
  if (was.failures.length > 0) {
    const nextStep =
      now.failures.length === 0
        ? 'The migration mends this, so run the query only after it.'
        : 'Correct the query, then check it again.';
    const standing = was.failures.map((note) => ({ ...note, nextStep }));
    return [
      ['already-fails', standing],
      ['breaks', broken.filter(({ cause, table }) => cause ?? table)],
    ];
  }
  if (broken.length > 0)
    return [
      ['breaks', broken],
      ['unchecked', was.doubts],
    ];
  // Apart from the query's own binding, whose notes pass to those that read it.
  const result = new Binding(now.catalog, now.text);
  result.changes.push(...now.changes);
  compareResults(before.result.columns, after.result.columns, result);
  return [
    ['changes', result.changes],
    ['unchecked', [...was.doubts, ...now.doubts, ...result.doubts]],
  ];
}

export function judge(consumer: Consumer, before: Bound, after: Bound): ConsumerQuery {
  const { file, statement, defines } = consumer;
  const seen = new Set<string>();
  const problems = notesOf(before, after).flatMap(([verdict, notes]) =>
    notes
      .filter(({ at, message }) => seen.size < seen.add(`${at.start} ${message}`).size)
      .toSorted((left, right) => left.at.start - right.at.start)
      .map((note) => problemOf(consumer, verdict, note)),
  );
  const rank = ({ verdict }: QueryProblem) => QUERY_VERDICTS.indexOf(verdict);
  return {
    file: file.path,
    line: positionOf(consumer, statement.start).line,
    name: defines && (defines.by === 'statement' || file.isModel) ? defines.name.join('.') : null,
    verdict: problems[0]?.verdict ?? 'fine',
    tables: [...new Set([...before.tables, ...after.tables])].sort(),
    problems: problems.toSorted((left, right) => rank(left) - rank(right)),
  };
}

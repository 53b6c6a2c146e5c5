import type { SchemaChange } from '../../../contract/diff';
import { childrenOf, typeName, type Field } from '../../model/schema';

/** A change, with the field as it was and as it is. */
export interface TracedChange extends SchemaChange {
  earlier?: Field;
  later?: Field;
}

const nullability = ({ nullable }: Field) => (nullable ? 'nullable' : 'not null');

function fieldChanges(before: Field, after: Field, column: string): TracedChange[] {
  const isContainer = before.type.kind === after.type.kind && childrenOf(after.type).length > 0;
  const aspects: [SchemaChange['kind'], (field: Field) => string | null][] = [
    ['renamed', (field) => field.name],
    ['retyped', (field) => (isContainer ? null : typeName(field.type))],
    ['nullability', nullability],
    ['comment', (field) => field.comment ?? null],
  ];
  return [
    ...aspects
      .map(([kind, read]) => ({ kind, column, before: read(before), after: read(after) }))
      .filter((change) => change.before !== change.after)
      .map((change) => ({ ...change, earlier: before, later: after })),
    ...(isContainer
      ? tracedChanges(childrenOf(before.type), childrenOf(after.type), `${column}.`)
      : []),
  ];
}

/** The fewest fields whose moving explains the new order: those off a longest run that kept it. */
function movedFields(before: Field[], after: Field[]): Set<Field> {
  const runs: { field: Field; place: number; length: number; previous?: (typeof runs)[number] }[] =
    [];
  const longest = (candidates: typeof runs) =>
    candidates.reduce<(typeof runs)[number] | undefined>(
      (best, run) => (run.length > (best?.length ?? 0) ? run : best),
      undefined,
    );
  for (const field of after) {
    const place = before.findIndex(({ identity }) => identity === field.identity);
    const previous = longest(runs.filter((run) => run.place < place));
    if (place >= 0) runs.push({ field, place, length: (previous?.length ?? 0) + 1, previous });
  }
  const moved = new Set(runs.map(({ field }) => field));
  for (let run = longest(runs); run; run = run.previous) moved.delete(run.field);
  return moved;
}

/** Fields are followed by identity, so a rename is not a drop and an add, and a reused name is. */
export function tracedChanges(before: Field[], after: Field[], prefix = ''): TracedChange[] {
  const moved = movedFields(before, after);
  const dropped = before.filter(
    (field) => !after.some(({ identity }) => identity === field.identity),
  );
  return [
    ...dropped.map((field): TracedChange => ({
      kind: 'dropped',
      column: prefix + field.name,
      before: typeName(field.type),
      after: null,
      earlier: field,
    })),
    ...after.flatMap((field, index): TracedChange[] => {
      const column = prefix + field.name;
      const earlier = before.find(({ identity }) => identity === field.identity);
      if (!earlier)
        return [{ kind: 'added', column, before: null, after: typeName(field.type), later: field }];
      const move: SchemaChange = {
        kind: 'moved',
        column,
        before: `position ${before.indexOf(earlier) + 1}`,
        after: `position ${index + 1}`,
      };
      return [...fieldChanges(earlier, field, column), ...(moved.has(field) ? [move] : [])];
    }),
  ];
}

export function schemaChanges(from: Field[], to: Field[]): SchemaChange[] {
  return tracedChanges(from, to).map(({ kind, column, before, after }) => ({
    kind,
    column,
    before,
    after,
  }));
}

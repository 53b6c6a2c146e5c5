import type { Difference, Impact } from '../../../contract/schema';
import type { ColumnRuleKind } from '../../model/declaration';
import { allPaths, keyOf, lastOf } from '../../model/field-paths';
import { limitSql, pathName, type Field, type Schema } from '../../model/schema';

/** How a change to a column's length, default or generation affects readers and writers. */

export type Compatibility = [readers: Impact, writers: Impact, reason: string];
export const [OK, BREAKS] = ['compatible', 'breaking'] as const;

const limitOf = (type: string | null) => Number(/\d+/.exec(type ?? '')?.[0] ?? Infinity);
const computed = (_: string | null, after: string | null): Compatibility =>
  after === null
    ? [BREAKS, BREAKS, 'Writers that leave it out no longer get a value.']
    : [OK, BREAKS, 'Writes that give it a value of their own can fail.'];

export const COLUMN_RULES: Record<
  ColumnRuleKind,
  (before: string | null, after: string | null) => Compatibility
> = {
  length(before, after) {
    const isShorter = limitOf(after) < limitOf(before);
    const writes = isShorter ? 'Writes of longer text fail.' : 'Every old value fits.';
    const isPadded = [before, after].some((type) => type?.startsWith('char'));
    return [
      isPadded ? BREAKS : OK,
      isShorter ? BREAKS : OK,
      isPadded ? `${writes} Values are padded otherwise.` : writes,
    ];
  },
  default: (_, after) =>
    after === null
      ? [OK, BREAKS, 'Writers that leave it out no longer get a value.']
      : [OK, OK, 'Writers that leave it out get the new default.'],
  generated: computed,
  identity: computed,
  identifier: () => [OK, BREAKS, 'Upserts tell rows apart by other columns.'],
};

const ON_FIELDS: ['length' | 'default', (field: Field) => string | undefined][] = [
  ['length', ({ limit }) => limit && limitSql(limit)],
  ['default', (field) => field.default],
];

/** The lengths and defaults that differ between two designs' schemas, in the columns of both. */
export function fieldRuleDifferences(from: Schema, to: Schema): Difference[] {
  const earlier = new Map(allPaths(from).map((path) => [keyOf(path), lastOf(path)]));
  return allPaths(to).flatMap((path) => {
    const old = earlier.get(keyOf(path));
    if (!old) return [];
    return ON_FIELDS.flatMap(([kind, read]): Difference[] => {
      const [before = null, after = null] = [read(old), read(lastOf(path))];
      if (before === after) return [];
      const [readers, writers, reason] = COLUMN_RULES[kind](before, after);
      return [{ kind, column: pathName(path), before, after, readers, writers, reason }];
    });
  });
}

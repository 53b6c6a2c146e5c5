import { tryOr } from '../../../contract/errors';
import type { Difference } from '../../../contract/schema';
import { describeTransform } from '../../../contract/schema-edits';
import { listed } from '../../../contract/text';
import { tokenize } from '../../expression/syntax/tokens';
import { withoutRecords, type ColumnRuleKind, type Declaration } from '../../model/declaration';
import type { Evolution } from '../../model/evolution';
import { allPaths, keyOf, pathByNames } from '../../model/field-paths';
import { pathName } from '../../model/schema';
import { BREAKS, COLUMN_RULES, OK } from './column-rules';
import { recordItems, ruleDifference, schemaDifferences } from './differences';

/** Compares two table definitions. Matching fields must already have the same identity. */

/** Normalises what engines change in a stored expression: spacing, case, backticks, brackets. */
export function essence(sql: string): string {
  const tokens = tryOr(() => tokenize(sql), null, 'invalid-expression');
  if (!tokens) return sql;
  const parts = tokens.map(({ kind, text }) =>
    kind === 'string' ? `'${text}` : text.toLowerCase(),
  );
  while (parts[0] === '(' && parts.at(-1) === ')') parts.splice(0, Infinity, ...parts.slice(1, -1));
  return parts.join('\0');
}

function columnRuleDifferences(
  kind: ColumnRuleKind,
  from: Declaration,
  to: Declaration,
): Difference[] {
  if (!from[kind] || !to[kind]) return [];
  const [was, is] = [from, to].map(
    ({ schema, [kind]: rules = [] }) =>
      new Map(rules.map(({ column, value }) => [keyOf(pathByNames(schema, column) ?? []), value])),
  );
  const kept = new Set(allPaths(from.schema).map(keyOf));
  return allPaths(to.schema).flatMap((path) => {
    const key = keyOf(path);
    const [before, after] = [was?.get(key) ?? null, is?.get(key) ?? null];
    if (!kept.has(key) || essence(before ?? '') === essence(after ?? '')) return [];
    const [readers, writers, reason] = COLUMN_RULES[kind](before, after);
    return [{ kind, column: pathName(path), before, after, readers, writers, reason }];
  });
}

/** A condition that both sides have is no difference, whatever they call it. */
function constraintDifferences(
  { constraints: was }: Declaration,
  { constraints: is }: Declaration,
): Difference[] {
  if (!was || !is) return [];
  const only = (one: Record<string, string>, other: Record<string, string>) => {
    const shared = new Set(Object.values(other).map(essence));
    const entries = Object.entries(one).filter(([, sql]) => !shared.has(essence(sql)));
    return Object.fromEntries(entries.map(([name, sql]) => [name.toLowerCase(), sql]));
  };
  return recordItems('constraint', only(was, is), only(is, was)).map((item) =>
    ruleDifference(item),
  );
}

function layoutDifferences(
  from: Declaration,
  to: Declaration,
  canRepartition: boolean,
): Difference[] {
  if (!from.partitioning || !to.partitioning) return [];
  const [was, is] = [from, to].map(({ schema, partitioning = [] }) =>
    partitioning
      .map(({ column, transform }) => transform + keyOf(pathByNames(schema, column) ?? []))
      .join(),
  );
  if (was === is) return [];
  const [before = null, after = null] = [from, to].map(
    ({ partitioning = [] }) =>
      partitioning
        .map(({ column, transform }) => describeTransform(transform, column.join('.')))
        .join(', ') || null,
  );
  const difference = ruleDifference({ topic: 'layout', key: 'Partitioning', before, after });
  const reason = 'Every file must be rewritten, and writes that name the old partitioning fail.';
  return [canRepartition ? difference : { ...difference, writers: BREAKS, reason }];
}

function protocolDifferences(
  { protocol: was }: Declaration,
  { protocol: is }: Declaration,
): Difference[] {
  if (!was || !is) return [];
  const only = (one: typeof was, other: typeof was) =>
    one.features.filter(({ title }) => !other.features.some((known) => known.title === title));
  const [added, removed] = [only(is, was), only(was, is)];
  if (added.length + removed.length === 0 && was.label === is.label) return [];
  const titles = (features: typeof added) =>
    listed(features.map(({ title }) => title)) || 'that protocol';
  const isRelaxed = added.length === 0 && removed.length > 0;
  const stopsReaders = added.some(({ affects }) => affects !== 'writers');
  return [
    {
      kind: 'protocol',
      column: 'Protocol',
      before: was.label === is.label ? null : was.label,
      after: is.label,
      readers: stopsReaders ? BREAKS : OK,
      writers: isRelaxed ? OK : BREAKS,
      reason: isRelaxed
        ? `Engines no longer need ${titles(removed)}.`
        : `${stopsReaders ? 'Engines' : 'Writers'} need ${titles(added)}, or are locked out.`,
    },
  ];
}

export function declaredDifferences(
  from: Declaration,
  to: Declaration,
  { canRepartition, breakage }: Evolution,
): Difference[] {
  const [was, is] = [from, to].map(({ properties }) => properties && withoutRecords(properties));
  const properties = was && is && recordItems('property', was, is);
  return [
    ...schemaDifferences(from.schema, to.schema),
    ...(Object.keys(COLUMN_RULES) as ColumnRuleKind[]).flatMap((kind) =>
      columnRuleDifferences(kind, from, to),
    ),
    ...constraintDifferences(from, to),
    ...layoutDifferences(from, to, canRepartition),
    ...protocolDifferences(from, to),
    ...(properties ?? []).map((item) => ruleDifference(item, breakage)),
  ];
}

const ASPECTS: Record<Exclude<keyof Declaration, 'schema' | 'unread'>, string> = {
  length: 'lengths',
  default: 'defaults',
  generated: 'generated columns',
  identity: 'identity columns',
  identifier: 'identifier fields',
  constraints: 'constraints',
  partitioning: 'partitioning',
  properties: 'properties',
  protocol: 'protocol',
};

/** What `one` has and `other` is silent on, as a sentence. */
export function unstated(one: Declaration, other: Declaration, otherName: string): string[] {
  const stated = { ...one, properties: withoutRecords(one.properties ?? {}) };
  const aspects = (Object.keys(ASPECTS) as (keyof typeof ASPECTS)[]).filter(
    (aspect) => !other[aspect] && Object.keys(stated[aspect] ?? {}).length > 0,
  );
  const names = listed(aspects.map((aspect) => ASPECTS[aspect]));
  return names ? [`The ${names}, which ${otherName} does not state.`] : [];
}

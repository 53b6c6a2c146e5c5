import { quotedName } from '../../../../contract/spark-quoting';
import { namedField, type DataType } from '../../../model/schema';
import { causeAmong, type TracedField } from '../origins';
import { endsWith, sameName, spanOf, type Name, type Span, type Star } from '../tree';
import {
  ANY_CHANGE,
  sourcesOf,
  type Binding,
  type Column,
  type Columns,
  type Value,
} from './binding';
import { DOUBTED, isOpaque, listOf, shown, UNKNOWN } from './types';

/** One place in which a name is sought. `isInput` marks the rows of the query's own FROM. */
export interface Layer extends Columns {
  isInput?: boolean;
}

/** Functions that need no brackets. */
const BARE_FUNCTIONS = new Map(
  Object.entries<DataType>({
    current_date: { kind: 'date' },
    current_timestamp: { kind: 'timestamp', zoned: true, unit: 'micros' },
    current_time: UNKNOWN,
    current_user: { kind: 'string' },
    session_user: { kind: 'string' },
    user: { kind: 'string' },
    grouping__id: { kind: 'long' },
  }),
);

export const textsOf = (names: Name[]): string[] => names.map(({ text }) => text);
const written = (names: Name[]): string => textsOf(names).map(quotedName).join('.');

export function valueOf(column: Column, at: Span, isInput = false): Value {
  const { type, sources, id, name } = column;
  const role = isInput ? 'input' : undefined;
  return column.value ?? { type, sources, id, name, at, operands: [], role };
}

export function fieldOf({ name, type, sources }: Column): TracedField {
  return { ...namedField(name, type), sources };
}

function opaque(type: DataType, at: Span, name?: string): Value {
  return { type, sources: [], id: -1, at, name, operands: [] };
}

/** As in Spark, the longest qualifier that fits wins. What is left over names nested fields. */
function match(layer: Columns, parts: Name[]): { found: Column[]; used: number } | undefined {
  for (let used = parts.length; used > 0; used--) {
    const [qualifier, name] = [textsOf(parts.slice(0, used - 1)), parts[used - 1]?.text ?? ''];
    const all = layer.columns.filter(
      (column) => sameName(column.name, name) && endsWith(column.qualifier, qualifier),
    );
    const shownOnes = all.filter(({ hidden }) => !hidden);
    const found = new Map((shownOnes[0] ? shownOnes : all).map((column) => [column.id, column]));
    if (found.size > 0) return { found: [...found.values()], used };
  }
  return undefined;
}

/** Whether the name could be one of the layer's unknown columns. */
function mayHold({ columns, open }: Columns, parts: Name[]): boolean {
  const texts = textsOf(parts);

  const isPrefix = (qualifier: string[]) =>
    texts.some((_, length) => length > 0 && endsWith(qualifier, texts.slice(0, length)));
  if (open.length === 0) return false;
  return open.some(isPrefix) || !columns.some(({ qualifier }) => isPrefix(qualifier));
}

export function isInScope(layers: Layer[], parts: Name[]): boolean {
  return layers.some((layer) => match(layer, parts));
}

/** `slot` tells apart the look-ups of a name that is looked up twice. */
export function resolve(binding: Binding, parts: Name[], layers: Layer[], slot = 'column'): Value {
  const at = spanOf(parts);
  let isOpen = false;
  for (const layer of layers) {
    const { found: [column, rival] = [], used = 0 } = match(layer, parts) ?? {};
    if (!column && (isOpen = mayHold(layer, parts))) break;
    if (!column) continue;
    const name = written(parts.slice(0, used));
    if (rival) {
      const cause = causeAmong(sourcesOf([column, rival]), ['added', 'renamed']);
      const advice = used === 1 ? 'Put its table or alias in front of it.' : 'Give one an alias.';
      binding.fail(at, `The name ${name} is ambiguous.`, binding.before && cause, advice);
      return opaque(DOUBTED, at, parts.at(-1)?.text);
    }
    const earlier = binding.visit(at, slot, [column]);
    if (earlier?.ids.length === 0) {
      const cause = causeAmong(column.sources, ['added', 'renamed']);
      binding.doubt(at, `${name} now names a table's column, and may be ambiguous.`, cause);
      return opaque(DOUBTED, at, parts.at(-1)?.text);
    }
    if (earlier && earlier.ids[0] !== column.id)
      binding.rebound(at, name, earlier.sources, column.sources);
    const value: Value = { ...valueOf(column, at, layer.isInput), name: parts[used - 1]?.text };
    return parts.slice(used).reduce((base, field) => member(binding, base, field), value);
  }
  const earlier = binding.visit(at, slot, []);
  const isUnnamed =
    /\W/.test(parts.at(-1)?.text ?? '') &&
    layers.some(({ columns }) => columns.some((each) => each.isUnnamed));
  // Had an unknown table a column of that name too, the name would have been ambiguous before.
  if (isOpen && !earlier?.ids.length) return opaque(UNKNOWN, at, parts.at(-1)?.text);
  if (isUnnamed && !earlier?.ids.length) {
    binding.doubt(
      at,
      `${written(parts)} may be Spark's name for an expression.`,
      undefined,
      'Give that an alias.',
    );
    return opaque(DOUBTED, at, parts.at(-1)?.text);
  }
  const bare = BARE_FUNCTIONS.get(textsOf(parts).join('.').toLowerCase());
  if (bare && earlier?.ids.length) binding.rebound(at, written(parts), earlier.sources, []);
  if (bare) return opaque(bare, at);
  const cause = earlier && causeAmong(earlier.sources, ['dropped', 'renamed']);
  binding.fail(at, `There is no column ${written(parts)}.`, cause);
  return opaque(DOUBTED, at, parts.at(-1)?.text);
}

/** A struct's field, the same field of each struct in a list, or a map's value. */
export function member(binding: Binding, base: Value, name: Name): Value {
  const at = { start: Math.min(base.at.start, name.start), end: name.end };
  const result = (type: DataType, key: string, sources = base.sources): Value => {
    const id = binding.catalog.id(base.id, '.', key);
    return { type, sources, id, at, name: name.text, operands: [base] };
  };
  const { type } = base;
  if (isOpaque(type)) return result(type, name.text);
  if (type.kind === 'map') return result(type.value.type, name.text);
  const struct = type.kind === 'list' ? type.element.type : type;
  if (isOpaque(struct)) return result(struct, name.text);
  const fields: TracedField[] = struct.kind === 'struct' ? struct.fields : [];
  const [field, rival] = fields.filter((each) => sameName(each.name, name.text));
  if (!field || rival) {
    const earlier = binding.visit(name, 'field', []);
    const cause =
      earlier &&
      (causeAmong(earlier.sources, ['dropped', 'renamed']) ?? causeAmong(base.sources, ANY_CHANGE));
    const owner = struct.kind === 'struct' ? (base.name ?? 'The struct') : `A ${shown(type)}`;
    const fault = rival ? 'more than one field' : 'no field';
    binding.fail(name, `${owner} has ${fault} ${quotedName(name.text)}.`, cause);
    return result(DOUBTED, name.text);
  }
  const value = result(
    type === struct ? field.type : listOf(field.type),
    field.identity,
    field.sources,
  );
  const id = binding.catalog.id(field.identity);
  const earlier = binding.visit(name, 'field', [{ ...value, id }]);
  if (
    earlier?.ids[0] !== undefined &&
    earlier.ids[0] !== id &&
    earlier.sources[0] !== value.sources[0]
  )
    binding.rebound(name, quotedName(name.text), earlier.sources, value.sources);
  return value;
}

function withoutField(type: DataType, [name, ...rest]: Name[]): DataType {
  if (type.kind !== 'struct' || !name) return type;
  const fields = type.fields.flatMap((field) => {
    if (!sameName(field.name, name.text)) return [field];
    return rest.length > 0 ? [{ ...field, type: withoutField(field.type, rest) }] : [];
  });
  return { kind: 'struct', fields };
}

function starColumns(binding: Binding, star: Star, layers: Layer[]): Columns {
  const qualifier = textsOf(star.qualifier);
  const input = layers.find(({ isInput }) => isInput) ?? { columns: [], open: [] };
  const columns = input.columns
    .filter(({ hidden }) => (qualifier.length > 0 ? hidden !== 'metadata' : !hidden))
    .filter((column) => endsWith(column.qualifier, qualifier))
    .map((column) => ({ ...column, hidden: undefined, value: valueOf(column, star, true) }));
  const open = input.open.filter((each) => endsWith(each, qualifier));
  if (qualifier.length === 0 || columns.length + open.length > 0) return { columns, open };

  const base = resolve(binding, star.qualifier, layers);
  if (base.type.kind !== 'struct') {
    if (base.type === UNKNOWN) binding.doubt(star, 'Lakewright cannot tell which fields this has.');
    else if (base.type !== DOUBTED)
      binding.fail(
        star,
        `${written(star.qualifier)} is no struct.`,
        causeAmong(base.sources, ANY_CHANGE),
      );
    return { columns: [], open: [[]] };
  }
  const members = base.type.fields.map(({ name, type, identity, sources }: TracedField): Column => {
    const id = binding.catalog.id(base.id, '.', identity);
    const value = { type, sources: sources ?? base.sources, id, at: star, name, operands: [base] };
    return { ...value, qualifier: [], value };
  });
  return { columns: members, open: [] };
}

export function expandStar(binding: Binding, star: Star, layers: Layer[]): Columns {
  const all = starColumns(binding, star, layers);
  let columns = all.columns.map((column): Column => ({ ...column, at: star }));
  for (const path of star.except) {
    resolve(binding, path, [all]);
    const { found = [], used = 0 } = match(all, path) ?? {};
    columns = columns.flatMap((column) => {
      if (!found.some(({ id }) => id === column.id)) return [column];
      return used < path.length
        ? [{ ...column, type: withoutField(column.type, path.slice(used)) }]
        : [];
    });
  }
  return { columns, open: all.open };
}

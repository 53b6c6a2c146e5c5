import { quotedName } from '../../../../contract/spark-quoting';
import { STRING } from '../../../expression/tree';
import { causeAmong } from '../origins';
import { referenceTo, sameName, spanOf } from '../tree';
import type {
  Alias,
  Call,
  Join,
  Name,
  Pivot,
  Query,
  Relation,
  Span,
  TableName,
  Unpivot,
} from '../tree';
import { sourcesOf, type Binding, type Column, type Columns, type Value } from './binding';
import type { ExpressionBinder } from './expressions';
import { textOf } from './functions';
import { generate, renamed } from './generators';
import { resolve, type Layer } from './names';
import { compared } from './operators';
import { common } from './signatures';

/** What a FROM clause needs of the query around it. */
export interface Surroundings {
  binding: Binding;
  cte(name: string): Columns | undefined;
  /** Both see `layers`, and then the enclosing queries. */
  expressions(layers: Layer[], aggregated?: Layer[]): ExpressionBinder;
  query(query: Query, layers: Layer[]): Columns;
}

export const NOTHING: Columns = { columns: [], open: [] };

export function visible({ columns }: Columns): Column[] {
  return columns.filter(({ hidden }) => !hidden);
}

export function together(left: Columns, right: Columns): Columns {
  return { columns: [...left.columns, ...right.columns], open: [...left.open, ...right.open] };
}

/** One use of a table or a subquery. Each use has columns of its own, as a self-join shows. */
export function instance(binding: Binding, input: Columns, qualifier: string[], at: Span): Columns {
  const columns = input.columns.map((column) => {
    const id = binding.catalog.id('use', at.start, column.id);
    return { ...column, id, qualifier, value: undefined };
  });
  return { columns, open: input.open.length > 0 ? [qualifier] : [] };
}

export function withAlias(binding: Binding, input: Columns, { name, columns }: Alias): Columns {
  const kept = { ...input, columns: input.columns.filter(({ hidden }) => hidden !== 'key') };
  const named = renamed(binding, kept, columns, spanOf(columns));
  return instance(binding, named, name ? [name.text] : [], name ?? { start: 0, end: 0 });
}

function bindTable(around: Surroundings, name: TableName, isTimeTravel: boolean): Columns {
  const { binding } = around;
  const cte = name.parts.length === 1 ? around.cte(name.parts[0] ?? '') : undefined;
  if (cte) return instance(binding, cte, name.parts, name);
  const found = binding.catalog.find(name, binding);
  if (!isTimeTravel) return instance(binding, found, found.name, name);
  binding.doubt(name, 'It reads another version, whose columns were not looked up.');
  return { columns: [], open: [found.name] };
}

function commonColumns(binding: Binding, join: Join, left: Columns, right: Columns) {
  if (join.using !== 'natural') {
    return (join.using ?? []).map((name) => {
      // Spark takes the first column of that name, however many there are.
      const column = (side: Columns, slot: string): Column => {
        const first = visible(side).find((each) => sameName(each.name, name.text));
        const value = resolve(
          binding,
          [name],
          [first ? { columns: [first], open: [] } : side],
          slot,
        );
        return first ?? { ...value, name: name.text, qualifier: [] };
      };
      return { at: name, left: column(left, 'left'), right: column(right, 'right') };
    });
  }
  const pairs = visible(left).flatMap((column) => {
    const match = visible(right).find(({ name }) => sameName(name, column.name));
    return match ? [{ at: join, left: column, right: match }] : [];
  });
  const keys = pairs.flatMap((pair) => [pair.left, pair.right]);
  const earlier = binding.visit(join, 'natural', keys);
  const ids = keys.map(({ id }) => id);
  if (earlier && earlier.ids.toSorted().join() !== ids.toSorted().join()) {
    const names = pairs.map((pair) => quotedName(pair.left.name)).join(', ');
    const [now, was] = [sourcesOf(keys), earlier.sources];
    const differing = [...now, ...was].filter((each) => !now.includes(each) || !was.includes(each));
    binding.changes.push({
      at: join,
      message: `The natural join now matches rows on ${names || 'no column'}.`,
      cause: causeAmong(differing, ['added', 'dropped', 'renamed']),
      nextStep: 'Name the columns with USING or ON.',
    });
  }
  return pairs;
}

function bindJoin(around: Surroundings, join: Join): Columns {
  const { binding } = around;
  const left = bindRelation(around, join.left);
  const right = bindRelation(around, join.right, left);
  const both = together(left, right);
  around.expressions([both]).rowCondition(join.on);
  const pairs = join.using ? commonColumns(binding, join, left, right) : [];
  const keys = pairs.map(({ at, ...pair }): Column => {
    const [sides, slot] = [[pair.left, pair.right], pair.left.name.toLowerCase()];
    binding.typed(at, `The join on ${pair.left.name}`, sides, compared(sides), slot);
    if (join.type !== 'full') return join.type === 'right' ? pair.right : pair.left;
    const type = binding.typed(
      at,
      'The full join',
      sides,
      { type: common(sides).type },
      `${slot} key`,
    );
    const id = binding.catalog.id('key', pair.left.id, pair.right.id);
    return { ...pair.left, type, id, sources: sourcesOf(sides), qualifier: [] };
  });
  const kept = join.type === 'semi' ? left : both;
  const joined = new Set(pairs.flatMap((pair) => [pair.left, pair.right]));
  const others = kept.columns.filter((column) => !joined.has(column));
  const hidden = kept.columns
    .filter((column) => joined.has(column) && !keys.includes(column))
    .map((column): Column => ({ ...column, hidden: 'key' }));
  return { columns: [...keys, ...hidden, ...others], open: kept.open };
}

function inputsOf(value: Value): number[] {
  return value.role === 'input' ? [value.id] : value.operands.flatMap(inputsOf);
}

function without(input: Columns, values: Value[]): Column[] {
  const used = new Set(values.flatMap(inputsOf));
  return visible(input).filter(({ id }) => !used.has(id));
}

/** Rows that are told apart by all of some columns merge when one of those goes. */
export function requireSameKeys(binding: Binding, at: Span, label: string, keys: Column[]): void {
  const earlier = binding.visit(at, 'keys', keys);
  const now = sourcesOf(keys);
  const lost = earlier?.sources.filter((origin) => !now.includes(origin) && !origin.after);
  const cause = lost && causeAmong(lost, ['dropped']);
  const message = `${label} now tells rows apart by fewer columns, so it may give fewer rows.`;
  if (cause)
    binding.changes.push({ at, message, cause, nextStep: 'List the columns that matter.' });
}

function bindPivot(around: Surroundings, pivot: Pivot): Columns {
  const { binding } = around;
  const input = bindRelation(around, pivot.input);
  const binder = around.expressions([{ ...input, isInput: true }]);
  const aggregates = pivot.aggregates.flatMap((item) => binder.item(item).columns);
  const turned = pivot.columns.map((name) => binder.value(referenceTo([name])));
  const made = pivot.values.flatMap(({ expression, aliases: [alias], ...at }) => {
    const value = binder.value(expression);
    const label = alias?.text ?? textOf(value) ?? binding.text.slice(at.start, at.end);
    return aggregates.map((aggregate): Column => ({
      ...aggregate,
      name: aggregates.length > 1 ? `${label}_${aggregate.name}` : label,
      isUnnamed: aggregate.isUnnamed && aggregates.length > 1,
      id: binding.catalog.id('pivot', at.start, aggregate.id),
      value: undefined,
    }));
  });
  const keys = without(input, [...turned, ...aggregates.flatMap(({ value }) => value ?? [])]);
  requireSameKeys(binding, pivot, 'PIVOT', keys);
  return { columns: [...keys, ...made], open: input.open };
}

function bindUnpivot(around: Surroundings, unpivot: Unpivot): Columns {
  const { binding } = around;
  const input = bindRelation(around, unpivot.input);
  const binder = around.expressions([{ ...input, isInput: true }]);
  const sets = unpivot.sets.map((set) => set.map((parts) => binder.value(referenceTo(parts))));
  const made = [unpivot.label, ...unpivot.values].map((at, index): Column => {
    const values = sets.flatMap((set) => set[index - 1] ?? []);
    const type = index === 0 ? STRING : binding.typed(at, 'UNPIVOT', values, common(values));
    const id = binding.catalog.id('unpivot', at.start);
    return { name: at.text, type, sources: sourcesOf(values), id, qualifier: [], at };
  });
  return { columns: [...without(input, sets.flat()), ...made], open: input.open };
}

function bindFunction(around: Surroundings, call: Call, left: Columns, names: Name[]): Columns {
  return generate(around.binding, call, around.expressions([left]).values(call.operands), names);
}

/** `left` is what stands before it in the FROM clause, which a lateral relation sees. */
export function bindRelation(around: Surroundings, relation: Relation, left = NOTHING): Columns {
  switch (relation.kind) {
    case 'table':
      return bindTable(around, relation.name, relation.isTimeTravel);
    case 'query':
      return around.query(relation.query, relation.isLateral ? [left] : []);
    case 'function':
      return bindFunction(around, relation.call, left, []);
    case 'aliased': {
      const { input, alias } = relation;
      const bound =
        input.kind === 'function'
          ? bindFunction(around, input.call, left, alias.columns)
          : bindRelation(around, input, left);
      return withAlias(around.binding, bound, alias);
    }
    case 'join':
      return bindJoin(around, relation);
    case 'pivot':
      return bindPivot(around, relation);
    case 'unpivot':
      return bindUnpivot(around, relation);
  }
}

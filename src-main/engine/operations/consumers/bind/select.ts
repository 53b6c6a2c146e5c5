import { quotedName } from '../../../../contract/spark-quoting';
import { constantOf } from '../../../expression/tree';
import { causeAmong } from '../origins';
import {
  referenceTo,
  sameName,
  spanOf,
  type Expression,
  type Item,
  type Select,
  type Span,
} from '../tree';
import {
  ANY_CHANGE,
  RESHAPED,
  type Binding,
  type Column,
  type Columns,
  type Value,
} from './binding';
import { withRole, type ExpressionBinder } from './expressions';
import { generate, isGenerator, renamed } from './generators';
import { isInScope, valueOf, type Layer } from './names';
import { bindRelation, NOTHING, requireSameKeys, together, type Surroundings } from './relations';
import { isOrderable, shown } from './types';

export function requireOrderable(
  binding: Binding,
  at: Span,
  label: string,
  values: (Column | Value)[],
): void {
  binding.compared(at, values);
  const value = values.find(({ type }) => !isOrderable(type));
  if (!value) return;
  const cause = binding.before && causeAmong(value.sources, ANY_CHANGE);
  binding.fail(
    at,
    `${label} cannot compare ${shown(value.type)}.`,
    cause,
    'Leave that column out.',
  );
}

function isAll([node, another]: Expression[], layers: Layer[]): boolean {
  if (node?.kind !== 'reference' || another) return false;
  return sameName(node.parts[0]?.text ?? '', 'all') && !isInScope(layers, node.parts);
}

/** In GROUP BY and ORDER BY, a whole number stands for that column of the result. */
function bindKey(
  binding: Binding,
  binder: ExpressionBinder,
  node: Expression,
  result: Columns,
): Value {
  const value = binder.value(node);
  const position = constantOf(value.constant);
  const isPosition = node.kind === 'literal' && value.type.kind === 'int';
  if (!isPosition || result.open.length > 0) return value;
  const column = result.columns[Number(position) - 1];
  const cause = binding.cause(node, result.columns, RESHAPED);
  const earlier = binding.visit(node, 'position', column ? [column] : []);
  if (!column) binding.fail(node, `The result has no column number ${node.text}.`, cause);
  else if (earlier?.ids[0] !== undefined && earlier.ids[0] !== column.id)
    binding.rebound(node, `Column number ${node.text}`, earlier.sources, column.sources);
  return column ? valueOf(column, node) : value;
}

export function bindOrder(
  binding: Binding,
  binder: ExpressionBinder,
  order: Expression[],
  result: Columns,
): Value[] {
  if (isAll(order, [result])) {
    requireOrderable(binding, spanOf(order), 'ORDER BY ALL', result.columns);
    return [];
  }
  return order.map((node) => {
    const value = bindKey(binding, binder, node, result);
    requireOrderable(binding, node, 'A sort', [value]);
    return value;
  });
}

/** The input columns that a value reads outside of its aggregates and the keys. */
function loose(value: Value, keys: Set<number>): Value[] {
  if (keys.has(value.id) || value.role === 'aggregate' || value.role === 'unknown') return [];
  return value.role === 'input' ? [value] : value.operands.flatMap((each) => loose(each, keys));
}

function requireAmong(binding: Binding, values: Value[], keys: Value[], fault: string): void {
  const ids = new Set(keys.map(({ id }) => id));
  const mentioned = new Set(keys.flatMap((key) => loose(key, new Set())).map(({ id }) => id));
  for (const value of values) {
    for (const column of loose(value, ids)) {
      const name = quotedName(column.name ?? '');
      const cause = binding.before && causeAmong(column.sources, ['added']);
      // Spark knows more spellings of one expression than we do, such as a + b and b + a.
      if (mentioned.has(column.id) && column !== value)
        binding.doubt(column.at, `Lakewright cannot tell whether ${name} is ${fault}.`);
      else
        binding.fail(
          column.at,
          `${name} is not ${fault}.`,
          cause,
          'Add it there, or leave it out.',
        );
    }
  }
}

/** Some releases of Spark cannot sort by a call of an aggregate if HAVING has one that is not selected. */
function doubtSortAfterHaving(
  binding: Binding,
  selected: Value[],
  having: Value[],
  sorts: Value[],
) {
  const ids = new Set(selected.map(({ id }) => id));
  const isExtra = (value: Value): boolean =>
    !ids.has(value.id) && (value.role === 'aggregate' || value.operands.some(isExtra));
  const sort = having.some(isExtra) && sorts.find(isExtra);
  const message = 'Spark may refuse to sort by this aggregate after that HAVING.';
  if (sort)
    binding.doubt(sort.at, message, undefined, 'Select it under an alias, and sort by that.');
}

function bindItem(binding: Binding, binder: ExpressionBinder, item: Item): Columns {
  const { expression, aliases } = item;
  if (expression.kind !== 'call' || !isGenerator(expression)) return binder.item(item);
  const generated = generate(binding, expression, binder.values(expression.operands), aliases);
  return renamed(binding, generated, aliases, spanOf(aliases));
}

export function bindSelect(around: Surroundings, select: Select, order: Expression[]): Columns {
  const { binding } = around;
  const input = { ...(select.from ? bindRelation(around, select.from) : NOTHING), isInput: true };
  const ofInput = around.expressions([input]);
  ofInput.rowCondition(select.where);
  ofInput.values(select.windows);

  // An entry may use the aliases before it, where no input column has the name.
  const aliases: Layer = { columns: [], open: [] };
  const ofItems = around.expressions([input, aliases]);
  let result = NOTHING;
  for (const item of select.items) {
    const bound = bindItem(binding, ofItems, item);
    if (item.aliases.length > 0) aliases.columns.push(...bound.columns);
    result = together(result, bound);
  }
  const values = result.columns.flatMap(({ value }) => value ?? []);

  const { groupBy = [] } = select;
  const groupsAll = isAll(groupBy, [input]);
  const ordinal = groupBy.find((node) => node.kind === 'literal' && /^\d+$/.test(node.text));
  if (ordinal && select.items.some(({ expression }) => expression.kind === 'star'))
    binding.fail(ordinal, 'GROUP BY cannot number the columns of a list that has *.');
  const keys = groupsAll
    ? values.filter((value) => !withRole(value, 'aggregate'))
    : groupBy.map((node) => bindKey(binding, ofItems, node, result));
  for (const [index, key] of keys.entries()) {
    const node = groupBy[index] ?? select;
    const cause = binding.cause(node, result.columns, RESHAPED);
    if (!groupsAll) binding.compared(node, [key]);
    if (withRole(key, 'aggregate')) binding.fail(node, 'GROUP BY cannot name an aggregate.', cause);
  }
  if (groupsAll) binding.compared(spanOf(groupBy), keys);
  const ofResult = around.expressions([result, input], [input, result]);
  const having = ofResult.condition(select.having);
  const sorts = bindOrder(binding, ofResult, order, result);
  const later = [...having, ...ofItems.condition(select.qualify), ...sorts];
  doubtSortAfterHaving(binding, values, having, sorts);
  around.expressions([result]).values(select.hinted.map((name) => referenceTo([name])));

  const isGrouped =
    select.groupBy ?? select.having ?? values.some((value) => withRole(value, 'aggregate'));
  if (isGrouped && input.open.length === 0)
    requireAmong(binding, [...values, ...later], keys, 'in GROUP BY or an aggregate');
  if (groupsAll) requireSameKeys(binding, spanOf(groupBy), 'GROUP BY ALL', result.columns);
  if (select.isDistinct) {
    requireOrderable(binding, select, 'DISTINCT', result.columns);
    requireSameKeys(binding, select, 'DISTINCT', result.columns);
    if (!isGrouped && !select.qualify && input.open.length === 0)
      requireAmong(binding, later, values, 'among the distinct columns');
  }
  return { ...result, columns: result.columns.map((column) => ({ ...column, value: undefined })) };
}

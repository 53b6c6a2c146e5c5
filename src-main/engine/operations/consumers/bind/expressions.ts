import { plural } from '../../../../contract/text';
import { parseExpression } from '../../../expression';
import { BOOLEAN } from '../../../expression/tree';
import type { DataType } from '../../../model/schema';
import type { Call, Expression, Item, Query, Span } from '../tree';
import {
  RESHAPED,
  sourcesOf,
  type Binding,
  type Column,
  type Columns,
  type Value,
} from './binding';
import { FUNCTIONS, textOf } from './functions';
import { HIGHER_ORDER } from './lambdas';
import { expandStar, fieldOf, member, resolve, valueOf, type Layer } from './names';
import { castTo, compared, conditions, intervalType } from './operators';
import { attempt, DOUBTED, typeFrom, UNKNOWN } from './types';

/** Operators and functions that test whole values for equality or order. */
const COMPARES = /^([<>=!]+|in|collect_set|array_(distinct|contains|union|intersect|except))$/;

export interface Scope {
  /** In the order in which Spark tries them. */
  layers: Layer[];
  /** The layers for an aggregate's operands, where they differ. */
  aggregated?: Layer[];
  isSubquery: boolean;
  /** Binds a subquery, which also sees `outer`. */
  subquery(query: Query, outer: Layer[]): Columns;
}

export function labelFor({ name }: Call): string {
  return name === '[]'
    ? 'The subscript'
    : /^\w+$/.test(name)
      ? name.toUpperCase()
      : `The operator ${name}`;
}

/** The first part of a value that has the role. */
export function withRole(value: Value, role: Value['role']): Value | undefined {
  if (value.role === role) return value;
  return value.operands.reduce<Value | undefined>(
    (found, each) => found ?? withRole(each, role),
    undefined,
  );
}

/** Binds the expressions of one clause. */
export class ExpressionBinder {
  constructor(
    private readonly binding: Binding,
    private readonly scope: Scope,
  ) {}

  value(node: Expression): Value {
    const { binding, scope } = this;
    switch (node.kind) {
      case 'reference':
        return resolve(binding, node.parts, scope.layers);
      case 'literal': {
        const constant = attempt(() => parseExpression(node.text, []));
        return { ...this.#made(node, node.text, constant?.type ?? UNKNOWN, []), constant };
      }
      case 'interval':
        return this.#made(node, node.text.toLowerCase(), intervalType(node.text), []);
      case 'field':
        return { ...member(binding, this.value(node.base), node.name), name: undefined };
      case 'cast': {
        const operand = this.value(node.operand);
        const typing = castTo(typeFrom(node.type))([operand]);
        const type = binding.typed(node, `The cast to ${node.type}`, [operand], typing);
        return {
          ...this.#made(node, node.type.toLowerCase(), type, [operand]),
          name: operand.name,
        };
      }
      case 'struct':
        return this.#struct(node, node.items);
      case 'call':
        return this.#call(node);
      case 'exists':
        this.#subquery(node.query);
        return this.#made(node, node.start, BOOLEAN, []);
      case 'scalar': {
        const [column] = this.#columnsOf(node, node.query, 1);
        const made = this.#made(node, node.start, column?.type ?? DOUBTED, []);
        return { ...made, sources: column?.sources ?? [] };
      }
      case 'in-query':
        return this.#inQuery(node, node.operand, node.query);
      default:
        binding.fail(node, `A ${node.kind} cannot stand here.`);
        return this.#made(node, node.start, DOUBTED, []);
    }
  }

  condition(node: Expression | undefined): Value[] {
    if (!node) return [];
    const value = this.value(node);
    this.binding.typed(node, 'A condition', [value], conditions([value]), 'condition');
    return [value];
  }

  /** A condition on single rows, as in WHERE and ON. */
  rowCondition(node: Expression | undefined): void {
    for (const value of this.condition(node)) {
      const misplaced = withRole(value, 'aggregate') ?? withRole(value, 'window');
      // An aggregate of an enclosing query's columns belongs to that query.
      if (misplaced && (!this.scope.isSubquery || misplaced.role === 'window'))
        this.binding.fail(
          misplaced.at,
          'A condition on rows cannot hold an aggregate or a window.',
        );
    }
  }

  /** A star among them gives a value for each of its columns. */
  values(nodes: Expression[]): Value[] {
    return nodes.flatMap((node) => {
      if (node.kind !== 'star') return [this.value(node)];
      const { columns } = expandStar(this.binding, node, this.scope.layers);
      return columns.map((column) => valueOf(column, node));
    });
  }

  /** An entry of a select list, or of a struct. */
  item({ expression, aliases: [alias], ...at }: Item): Columns {
    const { binding } = this;
    if (expression.kind === 'star') return expandStar(binding, expression, this.scope.layers);
    const value = this.value(expression);
    const name = alias?.text ?? value.name;
    const isPassedOn = !alias && expression.kind === 'reference';
    const column: Column = {
      name: name ?? binding.text.slice(at.start, at.end).replace(/\s+/g, ' '),
      isUnnamed: name === undefined,
      type: value.type,
      sources: value.sources,
      id: isPassedOn ? value.id : binding.catalog.id('item', at.start),
      qualifier: [],
      at,
      value,
    };
    return { columns: [column], open: [] };
  }

  #made(at: Span, key: string | number, type: DataType, operands: Value[]): Value {
    const id = this.binding.catalog.id(key, ...operands.map((operand) => operand.id));
    return { type, sources: sourcesOf(operands), id, at, operands };
  }

  #struct(at: Span, items: Item[]): Value {
    const bound = items.map((item) => this.item(item));
    const columns = bound.flatMap((each) => each.columns);
    const fields = columns.map((column, index) =>
      fieldOf(column.isUnnamed ? { ...column, name: `col${index + 1}` } : column),
    );
    const isOpen = bound.some(({ open }) => open.length > 0);
    const operands = columns.map((column) => valueOf(column, at));
    return this.#made(at, 'struct', isOpen ? DOUBTED : { kind: 'struct', fields }, operands);
  }

  #subquery(query: Query): Columns {
    const outer = this.scope.layers.map((layer) => ({ ...layer, isInput: false }));
    return this.scope.subquery(query, outer);
  }

  /** A subquery's columns, or none if there are not `count` of them. */
  #columnsOf(node: Span, query: Query, count: number): Column[] {
    const { columns, open } = this.#subquery(query);
    const cause = this.binding.cause(node, columns, RESHAPED);
    if (open.length > 0) return [];
    if (columns.length === count) return columns;
    const message = `The subquery gives ${plural(columns.length, 'column')}, not ${count}.`;
    this.binding.fail(node, message, cause, 'List its columns.');
    return [];
  }

  #inQuery(node: Span, operand: Expression, query: Query): Value {
    const value = this.value(operand);
    const tested = operand.kind === 'struct' ? value.operands : [value];
    for (const [index, column] of this.#columnsOf(node, query, tested.length).entries()) {
      const pair = [tested[index] ?? value, column];
      this.binding.typed(node, 'IN', pair, compared(pair), String(index));
    }
    this.binding.compared(node, tested);
    return this.#made(node, node.start, BOOLEAN, [value]);
  }

  #call(call: Call): Value {
    const { binding, scope } = this;
    const { name } = call;
    if (HIGHER_ORDER.has(name)) return this.#higherOrder(call);
    const known = FUNCTIONS.get(name);
    if (!known) {
      const message = `${name} is not a function that Lakewright knows.`;
      binding.doubt({ start: call.start, end: call.start + name.length }, message);
    }
    // A function that we do not know may be an aggregate.
    const isAggregate = (known?.isAggregate ?? true) && !call.isWindowed;
    const layers = (isAggregate && scope.aggregated) || scope.layers;
    const binder = new ExpressionBinder(binding, { ...scope, layers });
    const countsRows = name === 'count' && call.operands[0]?.kind === 'star';
    const operands = countsRows ? [] : binder.values(call.operands);
    const clauses = call.clauses.map((clause) => binder.value(clause));

    if (!countsRows && call.operands.some(({ kind }) => kind === 'star'))
      this.#compareStar(call, operands);

    binding.compared(call, call.isDistinct || COMPARES.test(name) ? operands : clauses);

    const [base, key] = operands;
    if (name === '[]' && base?.type.kind === 'struct' && key)
      return member(binding, base, { ...key.at, text: textOf(key) ?? '' });
    const type = binding.typed(call, labelFor(call), operands, known?.rule(operands) ?? {});
    const value = this.#made(call, name, type, [...operands, ...clauses]);
    const plainRole = call.isWindowed ? 'window' : undefined;
    const role = isAggregate ? (known ? 'aggregate' : 'unknown') : plainRole;
    return { ...value, sources: sourcesOf(operands), role };
  }

  /** A function of `*` keeps its type when the columns change, and gives another value. */
  #compareStar(call: Call, operands: Value[]): void {
    const { binding } = this;
    const earlier = binding.visit(call, 'star', operands);
    const cause = binding.cause(call, operands, RESHAPED);
    if (!earlier || earlier.ids.join() === operands.map(({ id }) => id).join()) return;
    const message = `${labelFor(call)} is now given other columns.`;
    binding.changes.push({ at: call, message, cause, nextStep: 'List them in place of *.' });
  }

  #higherOrder(call: Call): Value {
    const { binding, scope } = this;
    const definition = HIGHER_ORDER.get(call.name);
    const operands: Value[] = [];
    for (const operand of call.operands) {
      if (operand.kind !== 'lambda') {
        operands.push(this.value(operand));
        continue;
      }
      const types = definition?.parameters(operands.map(({ type }) => type)) ?? [];
      const sources = sourcesOf(operands);
      const columns = operand.parameters.map((at, index): Column => {
        const id = binding.catalog.id('parameter', at.start);
        return { name: at.text, type: types[index] ?? UNKNOWN, sources, id, qualifier: [], at };
      });
      const layers = [{ columns, open: [] }, ...scope.layers];
      operands.push(new ExpressionBinder(binding, { ...scope, layers }).value(operand.body));
    }
    const typing = definition?.result(operands.map(({ type }) => type)) ?? {};
    const type = binding.typed(call, labelFor(call), operands, typing);
    // The lambda's own sources come first, since they explain its result best.
    return {
      ...this.#made(call, call.name, type, operands),
      sources: sourcesOf(operands.toReversed()),
    };
  }
}

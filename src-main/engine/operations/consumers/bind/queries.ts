import { plural } from '../../../../contract/text';
import {
  spanOf,
  type Cte,
  type Expression,
  type Query,
  type QueryBody,
  type SetOperation,
  type Span,
} from '../tree';
import { RESHAPED, sourcesOf, type Binding, type Column, type Columns } from './binding';
import { ExpressionBinder } from './expressions';
import { renamed } from './generators';
import type { Layer } from './names';
import { requireSameKeys, withAlias, type Surroundings } from './relations';
import { bindOrder, bindSelect, requireOrderable } from './select';
import { common } from './signatures';
import { DOUBTED, sameType } from './types';

/** Binds queries under some CTEs and enclosing queries. */
export class QueryBinder implements Surroundings {
  constructor(
    readonly binding: Binding,
    private readonly ctes: ReadonlyMap<string, Columns> = new Map(),
    private readonly outer: Layer[] = [],
  ) {}

  cte(name: string): Columns | undefined {
    return this.ctes.get(name.toLowerCase());
  }

  expressions(layers: Layer[], aggregated?: Layer[]): ExpressionBinder {
    return new ExpressionBinder(this.binding, {
      layers: [...layers, ...this.outer],
      aggregated: aggregated && [...aggregated, ...this.outer],
      isSubquery: this.outer.length > 0,
      subquery: (query, outer) => new QueryBinder(this.binding, this.ctes, outer).#body(query),
    });
  }

  query(query: Query, layers: Layer[] = []): Columns {
    return new QueryBinder(this.binding, this.ctes, [...layers, ...this.outer]).#body(query);
  }

  /** Each CTE sees those before it. Spark checks one that nothing uses, too. */
  with(ctes: Cte[]): QueryBinder {
    return ctes.reduce<QueryBinder>((binder, cte) => binder.#define(cte, binder.#cte(cte)), this);
  }

  #define({ name, columns }: Cte, result: Columns): QueryBinder {
    const named = renamed(this.binding, result, columns, spanOf(columns));
    const ctes = new Map(this.ctes).set(name.text.toLowerCase(), named);
    return new QueryBinder(this.binding, ctes, this.outer);
  }

  #cte(cte: Cte): Columns {
    const { body, ctes } = cte.query;
    if (!cte.isRecursive || body.kind !== 'set') return this.#body(cte.query);
    const inside = this.with(ctes);
    const anchor = inside.#body(body.left);
    const result = this.#combine(body, anchor, inside.#define(cte, anchor).#body(body.right));
    const widened = result.columns.find(
      ({ type }, index) => !sameType(type, anchor.columns[index]?.type ?? type),
    );
    if (widened)
      this.binding.doubt(
        body,
        `The recursion gives ${widened.name} another type than it starts with.`,
      );
    return result;
  }

  #body(body: QueryBody, order: Expression[] = []): Columns {
    if (body.kind === 'select') return bindSelect(this, body, order);
    // A sort outside of the brackets sees the columns that one inside would.
    if (body.kind === 'query' && body.order.length === 0)
      return this.with(body.ctes).#body(body.body, order);
    const result =
      body.kind === 'query'
        ? this.with(body.ctes).#body(body.body, body.order)
        : body.kind === 'set'
          ? this.#combine(body, this.#body(body.left), this.#body(body.right))
          : withAlias(this.binding, this.#values(body, body.rows), body.alias);
    bindOrder(this.binding, this.expressions([result]), order, result);
    return result;
  }

  #values(at: Span, nodes: Expression[]): Columns {
    const { binding } = this;
    const binder = this.expressions([]);
    const rows = nodes.map((node) =>
      binder.values(node.kind === 'struct' ? node.items.map((item) => item.expression) : [node]),
    );
    const [first = []] = rows;
    const uneven = nodes[rows.findIndex(({ length }) => length !== first.length)];
    if (uneven) binding.fail(uneven, `This row does not have ${plural(first.length, 'value')}.`);
    const columns = first.map((value, index): Column => {
      const cells = rows.flatMap((row) => row[index] ?? []);
      const type = binding.typed(at, 'VALUES', cells, common(cells), String(index));
      const id = binding.catalog.id('values', at.start, index);
      return { name: `col${index + 1}`, type, sources: [], id, qualifier: [], at: value.at };
    });
    return { columns, open: [] };
  }

  #combine(node: SetOperation, left: Columns, right: Columns): Columns {
    const { binding } = this;
    const { operator } = node;
    const cause = binding.cause(node, [...left.columns, ...right.columns], RESHAPED);
    const isOpen = left.open.length + right.open.length > 0;
    if (isOpen || left.columns.length !== right.columns.length) {
      const counts = `${plural(left.columns.length, 'column')} before it and ${right.columns.length} after`;
      if (!isOpen)
        binding.fail(
          node,
          `${operator} has ${counts}.`,
          cause,
          'List the same columns on each side.',
        );
      return { ...left, columns: left.columns.map((column) => ({ ...column, type: DOUBTED })) };
    }
    const columns = left.columns.map((column, index): Column => {
      const pair = [column, right.columns[index] ?? column];
      const label = `${operator}, in its column ${column.name},`;
      const type = binding.typed(node, label, pair, common(pair), String(column.id));
      const id = binding.catalog.id('set', ...pair.map((each) => each.id));
      return { ...column, type, id, sources: sourcesOf(pair), qualifier: [] };
    });
    if (operator !== 'UNION ALL') {
      requireOrderable(binding, node, operator, columns);
      requireSameKeys(binding, node, operator, columns);
    }
    return { columns, open: [] };
  }
}

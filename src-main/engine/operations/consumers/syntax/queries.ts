import { ParserRuleContext } from 'antlr4ng';
import * as Sql from 'dt-sql-parser/dist/lib/spark/SparkSqlParser.js';
import type { Alias, Cte, Join, Name, Query, QueryBody, Relation, Select, Span } from '../tree';
import { wordOf } from './dialect';
import { callOf, ExpressionReader } from './expressions';
import { present, tokensOf, type StatementSource } from './source';

const PARTITIONING_HINT = /\b(?:REPARTITION|REPARTITION_BY_RANGE|REBALANCE)\s*\(([^()]*)\)/dgi;

export function aliased(input: Relation, alias: Alias): Relation {
  return alias.name ? { kind: 'aliased', input, alias } : input;
}

/** Turns the library's parse tree of a query into ours. */
export class QueryReader {
  readonly expressions: ExpressionReader;

  constructor(private readonly source: StatementSource) {
    this.expressions = new ExpressionReader(source, (node) => this.query(node));
  }

  query(statement: Sql.QueryContext): Query {
    if (!(statement instanceof Sql.QueryStatementContext))
      throw this.source.unsupported('This query', statement);
    const ctes = this.ctes(statement.ctes());
    const body = this.#term(statement.queryTerm());
    const tail = statement.queryOrganization();
    const order = [...tail.orderOrSortByClause(), ...tail.clusterOrDistributeBy()].flatMap((each) =>
      this.expressions.all(each),
    );
    if (body.kind === 'select') body.windows.push(...this.expressions.all(tail.windowClause()));
    return { kind: 'query', ctes, body, order };
  }

  ctes(node: Sql.CtesContext | null): Cte[] {
    const { file, hidden } = this.source;
    if (!node) return [];
    return node.namedQuery().map((each) => ({
      name: present(file.names(each.errorCapturingIdentifier())[0]),
      columns: file.names(each.identifierList()),
      query: this.query(each.query()),
      isRecursive: hidden.recursive.has(present(node.start)),
    }));
  }

  alias(node: Sql.TableAliasContext | null | undefined): Alias {
    const { file } = this.source;
    const [name] = file.names(node?.strictIdentifier());
    return { name, columns: file.names(node?.identifierList()) };
  }

  table(node: ParserRuleContext, isTimeTravel = false): Relation {
    return { kind: 'table', name: this.source.table(node), isTimeTravel };
  }

  #term(node: Sql.QueryTermContext): QueryBody {
    const primary = node.queryPrimary();
    if (primary) return this.#primary(primary);
    const [left, right] = node.queryTerm().map((each) => this.#term(each));
    const word = present(node._operator);
    const operator = wordOf(word) + (node.setQuantifier()?.KW_ALL() ? ' ALL' : '');
    const at = this.source.file.span(word);
    return { kind: 'set', operator, left: present(left), right: present(right), ...at };
  }

  #primary(node: Sql.QueryPrimaryContext): QueryBody {
    const at = this.source.file.span(node);
    const [select, query, table] = [node.querySpecification(), node.query(), node.tableName()];
    if (select) return this.#select(select);
    if (query) return this.query(query);
    if (node.fromClause()) throw this.source.unsupported('A query that starts with FROM', node);
    if (!table) return this.#values(node.expression(), this.alias(node.tableAlias()), at);
    const expression = { kind: 'star' as const, qualifier: [], except: [], ...at };
    const items = [{ expression, aliases: [], ...at }];
    const from = this.table(table);
    return { kind: 'select', items, isDistinct: false, from, windows: [], hinted: [], ...at };
  }

  #values(rows: Sql.ExpressionContext[], alias: Alias, at: Span): QueryBody {
    return { kind: 'values', rows: rows.map((row) => this.expressions.one(row)), alias, ...at };
  }

  #select(node: Sql.QuerySpecificationContext): Select {
    const { expressions, source } = this;
    const clause = node.selectClause();
    if (!clause) throw source.unsupported('SELECT TRANSFORM', node);
    const [grouping, filter] = [node.aggregationClause(), node.havingClause()];
    const [condition] = expressions.all(filter);
    const items = clause.selectList().namedExpressionSeq().namedExpression();
    return {
      kind: 'select',
      items: items.map((item) => expressions.item(item)),
      isDistinct: Boolean(clause.setQuantifier()?.KW_DISTINCT()),
      from: this.#from(node),
      where: expressions.all(node.whereClause())[0],
      groupBy: grouping ? this.#grouping(grouping) : undefined,
      [wordOf(filter?.start) === 'QUALIFY' ? 'qualify' : 'having']: condition,
      windows: expressions.all(node.windowClause()),
      hinted: this.#hinted(clause),
      ...source.file.span(present(clause.start)),
    };
  }

  /** A grouping set in brackets is read as a struct. */
  #grouping(node: Sql.AggregationClauseContext): Select['groupBy'] {
    return this.expressions
      .all(node)
      .flatMap((each) =>
        each.kind === 'struct' ? [each, ...each.items.map((item) => item.expression)] : [each],
      );
  }

  #hinted(node: Sql.SelectClauseContext): Name[] {
    const { file, hints } = this.source;
    const hint = hints.get(present(node.start));
    if (!hint) return [];
    const at = file.span(hint);
    return [...file.slice(at).matchAll(PARTITIONING_HINT)].flatMap((call) =>
      Array.from((call[1] ?? '').matchAll(/\b[a-z_]\w*\b(?![.`])/gi), ({ 0: text, index }) => {
        const start = at.start + (call.indices?.[1]?.[0] ?? 0) + index;
        return { text, start, end: start + text.length };
      }),
    );
  }

  #from(node: Sql.QuerySpecificationContext): Relation | undefined {
    let from: Relation | undefined;
    for (const child of [...(node.fromClause()?.children ?? []), ...node.lateralView()]) {
      if (child instanceof Sql.RelationContext) from = this.#relation(child, from);
      else if (child instanceof Sql.LateralViewContext)
        from = this.#beside(from, this.#lateralView(child), child);
      else if (from) from = this.#extended(from, child);
    }
    return from;
  }

  #beside(left: Relation | undefined, right: Relation, node: ParserRuleContext): Relation {
    if (!left) return right;
    return { kind: 'join', type: 'left', left, right, ...this.source.file.span(node) };
  }

  /** In Spark a comma binds as tightly as JOIN, so a later ON sees all that came before. */
  #relation(node: Sql.RelationContext, left?: Relation): Relation {
    const primary = node.relationPrimary();
    const first = primary
      ? this.#source(primary, node.KW_LATERAL() !== null)
      : this.table(present(node.tableName()));
    return (node.children ?? []).reduce(
      (relation, child) => this.#extended(relation, child),
      this.#beside(left, first, node),
    );
  }

  #extended(input: Relation, node: unknown): Relation {
    if (node instanceof Sql.JoinRelationContext) return this.#join(input, node);
    if (node instanceof Sql.UnPivotClauseContext) return this.#unpivot(input, node);
    if (!(node instanceof Sql.PivotClauseContext)) return input;
    const { expressions, source } = this;
    return {
      kind: 'pivot',
      input,
      aggregates: node
        .namedExpressionSeq()
        .namedExpression()
        .map((each) => expressions.item(each)),
      columns: source.file.names(node.pivotColumn()),
      values: node.pivotValue().map((each) => ({
        expression: expressions.one(each),
        aliases: source.file.names(each.identifier()),
        ...source.file.span(each),
      })),
      ...source.file.span(present(node.start)),
    };
  }

  #unpivot(input: Relation, node: Sql.UnPivotClauseContext): Relation {
    const { file } = this.source;
    const single = node.unPivotSingleValueColumnClause();
    const several = node.unPivotMultiValueColumnClause();
    const names = present(single ?? several)
      .identifier()
      .flatMap((each) => file.names(each));
    const sets = single
      ? single.unPivotColumnAndAlias().map((each) => [each.multipartIdentifier()])
      : present(several)
          .unPivotColumnSet()
          .map((each) => each.multipartIdentifier());
    const unpivot: Relation = {
      kind: 'unpivot',
      input,
      label: present(names.pop()),
      values: names,
      sets: sets.map((set) => set.map((column) => file.names(column))),
      ...file.span(present(node.start)),
    };
    return aliased(unpivot, { name: file.names(node.identifier())[0], columns: [] });
  }

  #join(left: Relation, node: Sql.JoinRelationContext): Join {
    const { file } = this.source;
    const words = tokensOf(node.joinType()).map(wordOf).join(' ');
    const side = words.startsWith('RIGHT') ? 'right' : words.startsWith('FULL') ? 'full' : 'left';
    const criteria = node.joinCriteria();
    const listed = criteria?.identifierList();
    return {
      kind: 'join',
      type: /SEMI|ANTI/.test(words) ? 'semi' : side,
      left,
      right: this.#source(node.relationPrimary(), node.KW_LATERAL() !== null),
      on: criteria?.KW_ON() ? this.expressions.one(criteria) : undefined,
      using: node.KW_NATURAL() ? 'natural' : listed ? file.names(listed) : undefined,
      ...file.span(node, node.KW_JOIN().symbol),
    };
  }

  #source(node: Sql.RelationPrimaryContext, isLateral: boolean): Relation {
    const { file } = this.source;
    if (node instanceof Sql.FunctionTableSourceContext) {
      const call = node.functionTable().atomFunctionTable();
      if (call.functionTableArgument().some((each) => each.functionTableReferenceArgument()))
        throw this.source.unsupported('A table as an argument', call);
      const name = this.source.qualifiedName(call.functionName()).parts.join('.').toLowerCase();
      return aliased(
        { kind: 'function', call: callOf(name, file.span(call), this.expressions.all(call)) },
        this.alias(node.functionTable().tableAlias()),
      );
    }
    const alias = this.alias(node.getRuleContext(0, Sql.TableAliasContext));
    if (node instanceof Sql.TableSourceContext) {
      const name = present(node.tableName() ?? node.viewName() ?? node.identifierReference());
      return aliased(this.table(name, node.temporalClause() !== null), alias);
    }
    if (node instanceof Sql.JoinTableSourceContext)
      return aliased(this.#relation(node.relation()), alias);
    if (node instanceof Sql.SubQueryTableSourceContext) {
      const query = this.query(node.atomSubQueryTableSource().query());
      return { kind: 'aliased', input: { kind: 'query', query, isLateral }, alias };
    }
    const rows = present(node.getRuleContext(0, Sql.InlineTableContext)).expression();
    const body = this.#values(rows, { name: undefined, columns: [] }, file.span(node));
    const query: Query = { kind: 'query', ctes: [], body, order: [] };
    return aliased({ kind: 'query', query, isLateral }, alias);
  }

  /** In `explode(x) AS y`, Spark takes AS for the view's name, and `y` for its column. */
  #lateralView(node: Sql.LateralViewContext): Relation {
    const { file } = this.source;
    const tokens = tokensOf(node);
    const [first, ...rest] = tokens.slice(tokens.indexOf(node.RIGHT_PAREN().symbol) + 1);
    const [name] = file.names(first && [first]);
    const columns = file.names(wordOf(rest[0]) === 'AS' ? rest.slice(1) : rest);
    const generator = this.source.qualifiedName(node.viewName()).parts.join('.').toLowerCase();
    const operands = node.expression().map((each) => this.expressions.one(each));
    const call = callOf(generator, file.span(node.viewName(), node.RIGHT_PAREN().symbol), operands);
    return aliased({ kind: 'function', call }, { name, columns });
  }
}

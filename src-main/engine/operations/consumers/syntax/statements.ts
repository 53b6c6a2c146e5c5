import type { ParserRuleContext } from 'antlr4ng';
import * as Sql from 'dt-sql-parser/dist/lib/spark/SparkSqlParser.js';
import type { Assignment, Cte, Merge, MergeClause, Name, StatementBody } from '../tree';
import { aliased, QueryReader } from './queries';
import { present, type StatementSource } from './source';

const NO_ALIAS = { name: undefined, columns: [] };

function isName(node: unknown): node is ParserRuleContext {
  return [
    Sql.ViewNameCreateContext,
    Sql.ViewNameContext,
    Sql.TableNameCreateContext,
    Sql.TableNameContext,
  ].some((kind) => node instanceof kind);
}

/** Turns the library's parse tree of a statement into ours. */
export class StatementReader {
  readonly #queries: QueryReader;

  constructor(private readonly source: StatementSource) {
    this.#queries = new QueryReader(source);
  }

  /** Undefined for a statement that reads no table. */
  statement(node: Sql.StatementContext): StatementBody | undefined {
    const queries = this.#queries;
    if (node instanceof Sql.StatementDefaultContext) return queries.query(node.query());
    if (node instanceof Sql.ExplainStatementContext) return this.statement(node.statement());
    if (node instanceof Sql.DmlStatementContext)
      return this.#write(node.dmlStatementNoWith(), queries.ctes(node.ctes()));
    const changesRows = node instanceof Sql.TruncateTableContext;
    if (
      changesRows ||
      node instanceof Sql.OptimizeTableContext ||
      node instanceof Sql.AnalyzeContext
    ) {
      const table = this.source.table(node.tableName());
      const reads = queries.expressions.all(node);
      return {
        kind: 'update',
        table,
        alias: NO_ALIAS,
        ctes: [],
        assignments: [],
        reads,
        changesRows,
      };
    }
    const query = node.getRuleContext(0, Sql.QueryContext);
    const isCreation =
      node instanceof Sql.CreateTableContext || node instanceof Sql.ReplaceTableContext;
    if (!query && (isCreation || node instanceof Sql.CacheTableContext)) return undefined;
    const name = (node.children ?? []).find(isName);
    if (!query || !name)
      throw this.source.unsupported('This kind of statement', present(node.start));
    const view = node instanceof Sql.CreateViewContext ? node : undefined;
    const columns = view?.identifierCommentList()?.identifierComment() ?? [];
    return {
      kind: 'definition',
      name: this.source.qualifiedName(name),
      columns: columns.flatMap((column) => this.#names(column.columnNameCreate())),
      partitioning: isCreation ? this.#partitioning(node.createTableClauses()) : [],
      isTemporary: Boolean(view?.KW_TEMPORARY()) || node instanceof Sql.CacheTableContext,
      query: queries.query(query),
    };
  }

  #names(node: ParserRuleContext | null | undefined): Name[] {
    return this.source.file.names(node);
  }

  #partitioning(node: Sql.CreateTableClausesContext): Name[] {
    return (node.partitionFieldList(0)?.partitionField() ?? []).flatMap((field) => {
      const transform = field.transform();
      const columns = [transform, ...(transform?.transformArgument() ?? [])];
      return columns.flatMap((each) => this.#names(each?.qualifiedName()).slice(0, 1));
    });
  }

  #write(node: Sql.DmlStatementNoWithContext, ctes: Cte[]): StatementBody {
    const queries = this.#queries;
    if (node instanceof Sql.InsertFromQueryContext) return this.#insert(node, ctes);
    if (node instanceof Sql.MergeIntoTableContext) return this.#merge(node, ctes);
    if (!(node instanceof Sql.UpdateTableContext || node instanceof Sql.DeleteFromTableContext))
      throw this.source.unsupported('An insert into several tables', present(node.start));
    return {
      kind: 'update',
      table: this.source.table(node.tableName()),
      alias: queries.alias(node.tableAlias()),
      ctes,
      assignments: this.#assignments(
        node.getRuleContext(0, Sql.SetClauseContext)?.assignmentList(),
      ),
      reads: queries.expressions.all(node.whereClause()),
      changesRows: true,
    };
  }

  #insert(node: Sql.InsertFromQueryContext, ctes: Cte[]): StatementBody {
    const into = node.insertInto();
    const [table, listed] = [into.tableName(), into.columnNameSeq()];
    const query = this.#queries.query(node.query());
    if (!table) return { kind: 'query', ctes, body: query, order: [] };
    return {
      kind: 'insert',
      table: this.source.table(table),
      alias: NO_ALIAS,
      ctes,
      columns: listed ? this.#names(listed) : into.KW_NAME() ? 'by-name' : 'by-position',
      partition: (into.partitionSpec()?.partitionVal() ?? []).map((each) => ({
        name: present(this.#names(each.identifier())[0]),
        isStatic: each.EQ() !== null,
      })),
      replaceWhere: this.#queries.expressions.all(into.whereClause())[0],
      isOverwrite: into.KW_OVERWRITE() !== null,
      query,
    };
  }

  #assignments(node: Sql.AssignmentListContext | null | undefined): Assignment[] {
    return (node?.assignment() ?? []).map((each) => ({
      target: this.#names(each.multipartIdentifier()),
      value: this.#queries.expressions.one(each.expression()),
    }));
  }

  #inserted(node: Sql.NotMatchedActionContext): MergeClause['assignments'] {
    const targets = node.multipartIdentifierList()?.multipartIdentifier();
    if (!targets) return 'all';
    if (targets.length !== node.expression().length)
      throw this.source.unsupported('An INSERT with unequal numbers of columns and values', node);
    return targets.map((target, index) => ({
      target: this.#names(target),
      value: this.#queries.expressions.one(node.expression(index)),
    }));
  }

  #merge(node: Sql.MergeIntoTableContext, ctes: Cte[]): Merge {
    const queries = this.#queries;
    const clause = (
      each: ParserRuleContext,
      sees: MergeClause['sees'],
      assignments: MergeClause['assignments'],
    ): MergeClause => ({
      sees,
      assignments,
      condition: queries.expressions.all(each.getRuleContext(0, Sql.BooleanExpressionContext))[0],
      ...this.source.file.span(each),
    });
    const query = node.query();
    const source = query
      ? ({ kind: 'query', query: queries.query(query), isLateral: false } as const)
      : queries.table(present(node.identifierReference()));
    return {
      kind: 'merge',
      table: this.source.table(node.tableName()),
      alias: queries.alias(node._targetAlias),
      ctes,
      source: aliased(source, queries.alias(node._sourceAlias)),
      on: queries.expressions.one(node.booleanExpression()),
      clauses: [
        ...node
          .matchedClause()
          .map((each) =>
            clause(
              each,
              'both',
              each.ASTERISK() ? 'all' : this.#assignments(each.assignmentList()),
            ),
          ),
        ...node
          .notMatchedClause()
          .map((each) => clause(each, 'source', this.#inserted(each.notMatchedAction()))),
        ...node
          .notMatchedBySourceClause()
          .map((each) => clause(each, 'target', this.#assignments(each.assignmentList()))),
      ],
    };
  }
}

/** Spark SQL statements, reduced to what decides their columns and types. */

/** Offsets into the file's text. */
export interface Span {
  start: number;
  end: number;
}

/** Without its backticks. */
export interface Name extends Span {
  text: string;
}

export interface Star extends Span {
  kind: 'star';
  qualifier: Name[];
  except: Name[][];
}

/** A function, or an operator under its symbol. The name is in lower case. */
export interface Call extends Span {
  kind: 'call';
  name: string;
  operands: Expression[];
  /** What is read without bearing on the result's type: conditions, a filter, a window. */
  clauses: Expression[];
  isWindowed: boolean;
  isDistinct?: boolean;
}

export type Expression =
  | Star
  | Call
  | (Span & { kind: 'reference'; parts: Name[] })
  | (Span & { kind: 'literal' | 'interval'; text: string })
  | (Span & { kind: 'field'; base: Expression; name: Name })
  | (Span & { kind: 'cast'; operand: Expression; type: string })
  | (Span & { kind: 'struct'; items: Item[] })
  | (Span & { kind: 'lambda'; parameters: Name[]; body: Expression })
  | (Span & { kind: 'scalar' | 'exists'; query: Query })
  | (Span & { kind: 'in-query'; operand: Expression; query: Query });

export interface Item extends Span {
  expression: Expression;
  /** Several for a generator. */
  aliases: Name[];
}

export interface Alias {
  name: Name | undefined;
  columns: Name[];
}

export interface TableName extends Span {
  parts: string[];
}

export interface Join extends Span {
  kind: 'join';
  left: Relation;
  right: Relation;
  /** A semi or anti join gives only its left side. */
  type: 'left' | 'right' | 'full' | 'semi';
  on?: Expression;
  using?: Name[] | 'natural';
}

export interface Pivot extends Span {
  kind: 'pivot';
  input: Relation;
  aggregates: Item[];
  columns: Name[];
  values: Item[];
}

export interface Unpivot extends Span {
  kind: 'unpivot';
  input: Relation;
  label: Name;
  values: Name[];
  /** Each has a column for each of `values`. */
  sets: Name[][][];
}

export type Relation =
  | Join
  | Pivot
  | Unpivot
  | { kind: 'table'; name: TableName; isTimeTravel: boolean }
  | { kind: 'query'; query: Query; isLateral: boolean }
  | { kind: 'function'; call: Call }
  | { kind: 'aliased'; input: Relation; alias: Alias };

export interface Select extends Span {
  kind: 'select';
  items: Item[];
  isDistinct: boolean;
  from?: Relation;
  where?: Expression;
  groupBy?: Expression[];
  having?: Expression;
  qualify?: Expression;
  /** The expressions of its named windows. */
  windows: Expression[];
  /** The columns of a REPARTITION or REBALANCE hint. */
  hinted: Name[];
}

export interface SetOperation extends Span {
  kind: 'set';
  /** For example `UNION ALL`. */
  operator: string;
  left: QueryBody;
  right: QueryBody;
}

export type QueryBody =
  Query | Select | SetOperation | (Span & { kind: 'values'; rows: Expression[]; alias: Alias });

export interface Cte {
  name: Name;
  columns: Name[];
  query: Query;
  isRecursive: boolean;
}

export interface Query {
  kind: 'query';
  ctes: Cte[];
  body: QueryBody;
  /** ORDER BY, SORT BY, CLUSTER BY and DISTRIBUTE BY. */
  order: Expression[];
}

export interface Assignment {
  target: Name[];
  value: Expression;
}

export interface MergeClause extends Span {
  /** Which sides have a row. */
  sees: 'both' | 'source' | 'target';
  condition?: Expression;
  assignments: Assignment[] | 'all';
}

export interface Target {
  table: TableName;
  alias: Alias;
  ctes: Cte[];
}

export interface Insert extends Target {
  kind: 'insert';
  columns: Name[] | 'by-name' | 'by-position';
  partition: { name: Name; isStatic: boolean }[];
  replaceWhere?: Expression;
  isOverwrite: boolean;
  query: Query;
}

/** UPDATE, DELETE, TRUNCATE and OPTIMIZE. */
export interface Update extends Target {
  kind: 'update';
  assignments: Assignment[];
  reads: Expression[];
  changesRows: boolean;
}

export interface Merge extends Target {
  kind: 'merge';
  source: Relation;
  on: Expression;
  clauses: MergeClause[];
}

/** CREATE VIEW, CREATE TABLE AS and CACHE TABLE AS. */
export interface Definition {
  kind: 'definition';
  name: TableName;
  columns: Name[];
  /** The columns that it is partitioned by. */
  partitioning: Name[];
  isTemporary: boolean;
  query: Query;
}

/** The next step where there is no better one. */
export const RUN_IT = 'Run the query on a copy of the migrated tables.';

export interface Unreadable {
  kind: 'unreadable';
  at: Span;
  message: string;
  nextStep: string;
}

export type StatementBody = Query | Insert | Update | Merge | Definition | Unreadable;

export interface Statement extends Span {
  body: StatementBody;
  /** From the last USE before it. */
  namespace: string[];
  /** Every table, view or CTE that it reads or writes. */
  tables: TableName[];
}

export function spanOf(parts: Span[]): Span {
  return { start: parts[0]?.start ?? 0, end: parts.at(-1)?.end ?? 0 };
}

export function referenceTo(parts: Name[]): Expression {
  return { kind: 'reference', parts, ...spanOf(parts) };
}

export function sameName(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}

/** Whether `short` is the end of `long`, as `shop.orders` is of `prod.shop.orders`. */
export function endsWith(long: string[], short: string[]): boolean {
  const skipped = long.length - short.length;
  return skipped >= 0 && short.every((part, index) => sameName(part, long[skipped + index] ?? ''));
}

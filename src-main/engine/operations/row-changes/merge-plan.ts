import type { IntentOf } from '../../../contract/intents';
import type { Session } from '../../duckdb/session';
import { columnSql, FILE_COLUMN, ROW_COLUMN } from '../../duckdb/sql';
import { toScalar } from '../../duckdb/values';
import { inZone, referencedColumns, toDuckDb, toSparkSql, type Expression } from '../../expression';
import { invalid } from '../../expression/errors';
import { MergeScope, type MergeClause } from '../../expression/syntax/merge';
import { comparison, literal, mapColumns } from '../../expression/tree';
import {
  isPrimitive,
  mapChildren,
  namedField,
  type Field,
  type FieldPath,
  type Schema,
} from '../../model/schema';
import { indexOfName, inferSchema, loadSource, type LoadedSource } from '../../sources';
import { ABSENT } from '../../sources/absence';
import type { PlanningContext } from '../plans/derivation';
import { columnsNeedingZone, type ZoneUse, statedZoneName } from '../zones/check';
import { tableRules } from '../zones/evidence';
import { AbsentKeys } from './absent-keys';
import { assignmentsInZone, type Patch } from './new-values';

/** The file and line of a source row, in the relation that `sourceSql` gives. */
export const SOURCE_PLACE = '__lakewright_source, __lakewright_line';
const RANGED = new Set(['byte', 'short', 'int', 'long', 'decimal', 'string', 'date', 'timestamp']);

function optional(field: Field): Field {
  const type = field.type.kind === 'struct' ? mapChildren(field.type, optional) : field.type;
  return { ...field, type, nullable: true };
}

export function expressionsOf(clauses: MergeClause[]): Expression[] {
  return clauses
    .flatMap(({ condition, assignments }) => [
      condition,
      ...(assignments ?? []).map(({ value }) => value),
    ])
    .flatMap((value) => value ?? []);
}

/** A merge that has been parsed, with its source read. */
export class MergePlan {
  readonly on: Expression;
  readonly clauses: MergeClause[];
  /** The columns of both sides, under names that cannot collide. */
  readonly #joined: Map<Field, Field>;

  private constructor(
    readonly scope: MergeScope,
    readonly source: LoadedSource,
    intent: IntentOf<'merge'>,
    { base, zone }: PlanningContext,
  ) {
    this.on = inZone(scope.parseCondition(intent.on), zone);
    const absent = new AbsentKeys(
      scope,
      source.absences,
      base.layout().writeConstraints,
      tableRules(base),
    );
    this.clauses = scope.parseClauses(intent.clauses).flatMap(({ match, condition, assignments }) =>
      absent.clausesFor({
        match,
        condition: condition && inZone(condition, zone),
        assignments: assignments && assignmentsInZone(assignments, zone),
      }),
    );
    this.#joined = new Map(
      [...scope.target, ...scope.source].map((field, index) => [
        field,
        namedField(`m${index}`, field.type),
      ]),
    );
  }

  static async of(planning: PlanningContext, intent: IntentOf<'merge'>) {
    const { context, base, task } = planning;
    const inferred = await inferSchema(context, intent.source, base.schema, task);
    // A column that the table has too is read as the table's.
    const schema = inferred.schema.map(
      (field) => base.schema[indexOfName(base.schema, field.name)] ?? field,
    );
    // Only what is written must be present: a row that asks for a delete may hold just its key.
    const needing = await columnsNeedingZone(planning, intent);
    const own = schema.map((field) => ({
      ...optional(field),
      identity: field.name,
      needsZone: needing.includes(field.name),
    }));
    const fields = [...own, ABSENT];
    const source = await loadSource(context, intent.source, fields, task, {
      known: base.schema,
      statedZone: statedZoneName(intent),
    });
    const hasGaps = source.absences.some((keys) => keys.length > 0);
    const fixed = [...base.layout().writeConstraints.identities.keys()];
    return new MergePlan(
      new MergeScope(base.schema, hasGaps ? fields : own, fixed),
      source,
      intent,
      planning,
    );
  }

  get zoneUse(): ZoneUse {
    const assignedIn = (isInsert: boolean) =>
      this.clauses.flatMap(({ match, assignments }) =>
        (match === 'NOT MATCHED') === isInsert ? (assignments ?? []) : [],
      );
    return {
      conditions: [this.on, ...this.clauses.flatMap(({ condition }) => condition ?? [])],
      assignments: assignedIn(false),
      values: assignedIn(true).flatMap(({ value }) => value ?? []),
      inserts: this.clauses.some(({ match }) => match === 'NOT MATCHED'),
    };
  }

  /** A column of either side, in `targetSql` or `sourceSql`. */
  name(field: Field): string {
    return this.#joined.get(field)?.name ?? '';
  }

  compile(expression: Expression): string {
    const flat = mapColumns(expression, (path) => {
      const [, top, ...rest] = this.scope.qualified(path);
      const field = top && this.#joined.get(top);
      if (field) return [field, ...rest];
      throw invalid('t and s stand for whole rows.', 'Name a column, as in t.id.');
    });
    return `(${toDuckDb(flat, [...this.#joined.values()])})`;
  }

  sourceColumns(expressions: Expression[]): Field[] {
    const used = new Set(expressions.flatMap((one) => this.#columnsOf(one)).map(([, top]) => top));
    return this.scope.source.filter((field) => used.has(field));
  }

  /** The table's columns whose present values some clauses test, use or leave in place. */
  targetColumns(clauses: MergeClause[]): Field[] {
    const used = new Set(
      expressionsOf(clauses).flatMap((one) => this.#columnsOf(one).map(([, top]) => top)),
    );
    const replaces = (field: Field) => (patch: Patch) =>
      patch.path.length === 1 && patch.path[0] === field && !patch.unchanged?.length;
    return this.scope.target.filter(
      (field) =>
        used.has(field) ||
        clauses.some(({ assignments }) => assignments && !assignments.some(replaces(field))),
    );
  }

  /** The expression as Spark SQL, with every column qualified by `t` or `s`. */
  spark(expression: Expression): string {
    return toSparkSql(mapColumns(expression, (path) => this.scope.qualified(path)));
  }

  targetSql(scanned: string): string {
    return `SELECT ${this.#renamed(this.scope.target)}, ${FILE_COLUMN}, ${ROW_COLUMN} FROM (${scanned})`;
  }

  async sourceSql(session: Session): Promise<string> {
    return `SELECT ${this.#renamed(this.scope.source)}, ${FILE_COLUMN} AS __lakewright_source, ${ROW_COLUMN} AS __lakewright_line
      FROM (${await this.source.sql(session)})`;
  }

  /**
   * A condition on the target table alone that every matched row meets: the ON clause's own, and
   * the range of the source's keys. It narrows the files to read, and the commits to conflict with.
   */
  async reach(session: Session): Promise<string | undefined> {
    if (this.clauses.some(({ match }) => match === 'NOT MATCHED BY SOURCE')) return undefined;
    const parts: Expression[] = [];
    for (const part of this.on.kind === 'and' ? this.on.operands : [this.on]) {
      if (this.#uses(part, this.scope.t)) parts.push(part);
      else parts.push(...(await this.#keyRange(session, part)));
    }
    const unqualified = (path: FieldPath) => this.scope.qualified(path).slice(1);
    const texts = parts.map((part) => `(${toSparkSql(mapColumns(part, unqualified))})`);
    return texts.join(' AND ') || undefined;
  }

  async #keyRange(session: Session, part: Expression): Promise<Expression[]> {
    if (part.kind !== 'compare' || part.operator !== '=') return [];
    const sides = [part.left, part.right];
    const left = sides.find((side) => side.kind === 'column' && this.#uses(side, this.scope.t));
    const other = sides.find((side) => side.kind === 'column' && this.#uses(side, this.scope.s));
    const type = left?.type;
    if (!left || !other || !type || !isPrimitive(type) || !RANGED.has(type.kind)) return [];
    const key = this.compile(other);
    const [bounds = []] = await session.rows(
      `SELECT min(${key}), max(${key}) FROM (${await this.sourceSql(session)})`,
    );
    return (['>=', '<='] as const).map((operator, index) =>
      comparison(operator, left, literal(type, toScalar(type, bounds[index] ?? null))),
    );
  }

  /** Whether every column in the expression belongs to `side`, the target or the source. */
  #uses(expression: Expression, side: Field): boolean {
    return this.#columnsOf(expression).every(([first]) => first === side);
  }

  #columnsOf(expression: Expression): FieldPath[] {
    return referencedColumns(mapColumns(expression, (path) => this.scope.qualified(path)));
  }

  #renamed(schema: Schema): string {
    return schema.map((field) => `${columnSql(schema, [field])} AS ${this.name(field)}`).join(', ');
  }
}

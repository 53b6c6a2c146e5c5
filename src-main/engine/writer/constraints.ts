import { hasCode, LakewrightError, notSupported } from '../../contract/errors';
import { plural } from '../../contract/text';
import type { Session } from '../duckdb/session';
import { columnSql, literalSql, sqlType } from '../duckdb/sql';
import { inZone, parseExpression, parsePredicate, toDuckDb, type Expression } from '../expression';
import { assignedValue } from '../expression/assignment';
import { inputsOf } from '../expression/tree';
import { allPaths, lastOf } from '../model/field-paths';
import { pathName, type Field } from '../model/schema';
import type { WriteTarget } from '../model/writing';
import { briefCells, describeRow } from './brief-rows';
import { anyAtSql, rebuildSql } from './nested-sql';

const LABEL_COLUMN = '__lakewright_label';
/** The indexes of the columns that an update sets. Null in a new row. */
const SET_COLUMN = '__lakewright_set';

/** Rows on their way into a table. */
export interface NewRows {
  /** Its columns have the schema's `sqlNames` and `sqlType`s. It may be run more than once. */
  sql: string;
  /** Columns that it lacks. Each gets its generated value, its default, or null. */
  omitted?: Field[];
  /** The columns that an update sets. The others stay, unless they are generated from these. */
  assigned?: Field[];
  /** SQL over its columns that says where a row is from, such as "a.csv, line 7". */
  label?: string;
  /** How many there are, where that is known. It saves a pass over them. */
  count?: number;
}

export interface Rule {
  /** SQL that is true for a row that breaks the rule. */
  isBroken: string;
  /** Completes the error message "The row …". */
  fault: string;
}

function rejection(message: string, hint: string): LakewrightError {
  return new LakewrightError('invalid-input', message, { hint: `Nothing was changed. ${hint}` });
}

/** An expression of the table's own is not the user's to correct, so it is refused by name. */
function compiled<T>(title: string, text: string, compile: () => T): T {
  try {
    return compile();
  } catch (error) {
    if (!hasCode(error, 'invalid-expression')) throw error;
    throw notSupported(
      `Lakewright cannot evaluate ${title} (${text}) exactly as Spark does. ${error.message}`,
      'Nothing was changed. Make this change on Spark.',
    );
  }
}

/** Fills in and checks the rows of one commit, as their table demands. */
export class ConstraintEnforcer {
  /** By the field's identity, the last value that was generated. */
  readonly identityMarks = new Map<string, bigint>();

  constructor(private readonly target: WriteTarget) {}

  /** New rows with every column, once they have passed every check, and how many they are. */
  async admit(session: Session, rows: NewRows, rules: Rule[] = []) {
    const omitted = this.#omitted(rows);
    const { identities } = this.target.layout.writeConstraints;
    for (const [field, { allowsExplicit }] of identities) {
      if (allowsExplicit || omitted.includes(field)) continue;
      throw rejection(
        `${field.name} is an identity column that is always generated, so a new row cannot bring its own value.`,
        'Leave the column out.',
      );
    }
    const sql = this.complete(rows);
    await this.check(session, sql, rules);
    const count = rows.count ?? (await session.count(`FROM (${rows.sql})`));
    for (const [field, { step }] of identities) {
      if (count > 0 && omitted.includes(field))
        this.identityMarks.set(
          field.identity,
          this.#nextIdentity(field) + step * BigInt(count - 1),
        );
    }
    return { sql, count };
  }

  /** SQL for the rows with every column of the schema, a label, and the columns in `carried`. */
  complete(rows: NewRows, carried: string[] = []): string {
    const { sql, label, assigned } = rows;
    const { schema, layout } = this.target;
    const outdated = assigned ? this.#outdated(assigned) : [];
    const omitted = [...this.#omitted(rows), ...outdated];
    const set = assigned && [...assigned, ...outdated];
    const select = (values: string[], others: string[], from: string) => {
      const named = schema.map((field, index) => `${values[index] ?? ''} AS ${this.#name(field)}`);
      return `SELECT ${[...named, ...others, ...carried].join(', ')} FROM (${from})`;
    };
    const given = schema.map((field) =>
      omitted.includes(field) ? this.#fallback(field) : this.#name(field),
    );
    const inner = select(
      schema.map((field, index) =>
        set && !set.includes(field) ? this.#name(field) : this.#fitted(field, given[index] ?? ''),
      ),
      [`CAST(${label ?? 'NULL'} AS VARCHAR) AS ${LABEL_COLUMN}`],
      sql,
    );
    const values = schema.map((field) =>
      omitted.includes(field) && layout.writeConstraints.generated.has(field)
        ? this.#generated(field)
        : this.#name(field),
    );
    return select(
      values,
      [LABEL_COLUMN, `CAST(${set ? this.#indexes(set) : 'NULL'} AS INTEGER[]) AS ${SET_COLUMN}`],
      inner,
    );
  }

  /** The columns that `complete` may give other values than the rows had before an update. */
  changing(rows: NewRows): Field[] {
    const { assigned } = rows;
    if (!assigned) return this.target.schema;
    return [...assigned, ...this.#omitted(rows), ...this.#outdated(assigned)];
  }

  /** Refuses the first of some completed rows that breaks a rule. */
  async check(session: Session, sql: string, extra: Rule[] = []): Promise<void> {
    const { schema } = this.target;
    const rules = [...this.#rules(), ...extra];
    if (rules.length === 0) return;
    const which = `CASE ${rules.map(({ isBroken }, index) => `WHEN ${isBroken} THEN ${index}`).join(' ')} END`;
    const columns = schema.map((field) => this.#name(field)).join(', ');
    const [culprit] = await session.rows(
      `SELECT ${which}, ${LABEL_COLUMN}, ${columns} FROM (${sql}) WHERE ${which} IS NOT NULL LIMIT 1`,
    );
    if (!culprit) return;
    const [index, label, ...values] = culprit;
    const row = describeRow(schema, briefCells(schema)(values));
    throw rejection(
      `${typeof label === 'string' ? `${label}: the` : 'The'} row ${row} ${rules[Number(index)]?.fault ?? ''}.`,
      'Correct that row, and any like it, and try again.',
    );
  }

  #omitted({ omitted = [] }: NewRows): Field[] {
    return this.target.schema.filter((field) => omitted.some(({ name }) => name === field.name));
  }

  #outdated(assigned: Field[]): Field[] {
    return [...this.target.layout.writeConstraints.generated.keys()].filter(
      (field) =>
        !assigned.includes(field) &&
        inputsOf(this.#generation(field)).some((input) => assigned.includes(input)),
    );
  }

  #indexes(fields: Field[]): string {
    return `[${fields.map((field) => this.target.schema.indexOf(field)).join(', ')}]`;
  }

  /** What an update leaves alone met the rule when it was written, perhaps in another time zone. */
  #ifSet(inputs: Field[], isBroken: string): string {
    return `CASE WHEN ${SET_COLUMN} IS NULL OR list_has_any(${SET_COLUMN}, ${this.#indexes(inputs)}) THEN ${isBroken} END`;
  }

  #name(field: Field): string {
    return columnSql(this.target.schema, [field]);
  }

  #nextIdentity(field: Field): bigint {
    const { next = 0n, step = 0n } =
      this.target.layout.writeConstraints.identities.get(field) ?? {};
    const mark = this.identityMarks.get(field.identity);
    return mark === undefined ? next : mark + step;
  }

  #fallback(field: Field): string {
    const { identities, defaults } = this.target.layout.writeConstraints;
    const [identity, text] = [identities.get(field), defaults.get(field)];
    if (identity) {
      const offset = `CAST(row_number() OVER () - 1 AS HUGEINT) * (${identity.step})`;
      return `CAST((${this.#nextIdentity(field)}) + ${offset} AS ${sqlType(field.type)})`;
    }
    if (text === undefined) return literalSql(field.type, null);
    if (typeof text !== 'string') {
      if (text.value !== undefined) return literalSql(field.type, text.value);
      throw rejection(`Lakewright cannot apply the default of ${field.name}.`, 'Give it a value.');
    }
    return compiled(`the default of ${field.name}`, text, () =>
      toDuckDb(inZone(assignedValue(parseExpression(text, []), field), this.target.zone), []),
    );
  }

  #generation(field: Field): Expression {
    const { schema, layout, zone } = this.target;
    const text = layout.writeConstraints.generated.get(field) ?? '';
    return compiled(`the generated column ${field.name}`, text, () =>
      inZone(assignedValue(parseExpression(text, schema), field), zone),
    );
  }

  #generated(field: Field): string {
    return this.#fitted(field, `(${toDuckDb(this.#generation(field), this.target.schema)})`);
  }

  /** As in Spark, spaces beyond the limit are dropped, and a char is padded to it. */
  #fitted(field: Field, sql: string): string {
    return rebuildSql(sql, field, field, (leaf, value) => {
      const limit = this.target.layout.writeConstraints.lengths.get(leaf);
      if (!limit) return undefined;
      const width = limit.isPadded ? limit.length : `least(length(${value}), ${limit.length})`;
      return `CASE WHEN length(rtrim(${value}, ' ')) > ${limit.length} THEN ${value} ELSE rpad(${value}, CAST(${width} AS INTEGER), ' ') END`;
    });
  }

  #rules(): Rule[] {
    const { schema, layout } = this.target;
    const { lengths, generated, conditions } = layout.writeConstraints;
    const rules: Rule[] = [];
    for (const path of allPaths(schema)) {
      const [field, name] = [lastOf(path), pathName(path)];
      const forbid = (test: (sql: string) => string, fault: string) =>
        rules.push({ isBroken: anyAtSql(columnSql(schema, path.slice(0, 1)), path, test), fault });
      const length = lengths.get(field)?.length;
      if (!field.nullable) forbid((sql) => `${sql} IS NULL`, `has no ${name}, which is NOT NULL`);
      if (field.type.kind === 'fixed') {
        const bytes = field.type.length;
        forbid(
          (sql) => `octet_length(${sql}) <> ${bytes}`,
          `does not have exactly ${plural(bytes, 'byte')} in ${name}, which is fixed(${bytes})`,
        );
      }
      if (length !== undefined)
        forbid(
          (sql) => `length(${sql}) > ${length}`,
          `has more than ${length} characters in ${name}`,
        );
    }
    for (const [field, text] of generated) {
      rules.push({
        isBroken: this.#ifSet(
          [field, ...inputsOf(this.#generation(field))],
          `${this.#name(field)} IS DISTINCT FROM ${this.#generated(field)}`,
        ),
        fault: `gives the generated column ${field.name} a value other than ${text}`,
      });
    }
    for (const { title, sql } of conditions) {
      const holds = compiled(title, sql, () =>
        inZone(parsePredicate(sql, schema), this.target.zone),
      );
      const isBroken = this.#ifSet(inputsOf(holds), `(${toDuckDb(holds, schema)}) IS NOT TRUE`);
      rules.push({ isBroken, fault: `breaks ${title} (${sql})` });
    }
    return rules;
  }
}

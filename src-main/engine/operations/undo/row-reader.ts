import type { Session } from '../../duckdb/session';
import { columnSql, FILE_COLUMN, literalSql, ROW_COLUMN } from '../../duckdb/sql';
import { fileInZone, type DataFile } from '../../model/data-file';
import type { Field, Schema } from '../../model/schema';
import type { Lineage } from '../../model/writing';
import { rebaseForWriting } from '../../scan/legacy-calendar';
import { ID_COLUMN, lineageOf, scanWithLineage } from '../../writer/lineage';
import { distinctions } from '../compare/differing-rows';
import type { PlanningContext } from '../plans/derivation';
import { comparable } from './nested-values';
import { twinIn } from './old-schema';

/** The queries in this folder call the table's present columns `c0`, `c1`…, and a row id `id`. */

/** What tells rows apart: the values of some columns, or row ids. */
export type RowKey = Field[] | 'id';

/** A value, and what else must be equal for another to be exactly the same. */
const exactly = (value: string, { type }: Field) => [value, ...distinctions(value, type)];

/** Null equals null here, and NaN equals NaN. */
export function allEqual(left: string[], right: string[]): string {
  const tests = left.map((value, index) => `${value} IS NOT DISTINCT FROM ${right[index] ?? ''}`);
  return `(${tests.join(' AND ') || 'true'})`;
}

/** Reads files of any version under the present schema, as they would read if they were live. */
export class RowReader {
  readonly schema: Schema;
  readonly lineage: Lineage | undefined;

  constructor(
    readonly planning: PlanningContext,
    readonly session: Session,
  ) {
    this.schema = planning.base.schema;
    this.lineage = lineageOf(planning.base);
    // The old values that are read here are the ones that get written.
    rebaseForWriting(session, planning.statedZone);
  }

  column(field: Field, prefix = 'c'): string {
    return `${prefix}${this.schema.indexOf(field)}`;
  }

  /** `prefix` may name a relation, as in `old.c`. */
  columns(fields: Field[], prefix = 'c'): string[] {
    return fields.map((field) => this.column(field, prefix));
  }

  keyOf(key: RowKey, relation?: string): string[] {
    const names = key === 'id' ? ['id'] : this.columns(key);
    return names.map((name) => (relation ? `${relation}.${name}` : name));
  }

  sameKey(key: RowKey, left: string, right: string): string {
    return allEqual(this.keyOf(key, left), this.keyOf(key, right));
  }

  values(fields: Field[], prefix = 'c'): string[] {
    return fields.flatMap((field) => exactly(this.column(field, prefix), field));
  }

  sameValues(fields: Field[], left: string, right: string): string {
    return allEqual(this.values(fields, `${left}.c`), this.values(fields, `${right}.c`));
  }

  /** Like `values`, but blind to the order of a map and to nested fields that `old` lacks. */
  likeness(fields: Field[], old: Schema, prefix = 'c'): string[] {
    return fields.flatMap((field) => {
      const { type } = twinIn(old, field) ?? field;
      return exactly(comparable(this.column(field, prefix), field.type, type), field);
    });
  }

  /** What a row holds in a column that was added after it was written. */
  missing(field: Field): string {
    return literalSql(field.type, field.missingValue ?? null);
  }

  /** The live rows, with `file`, `pos` and `id`. `where` is over the columns' own names. */
  async scan(files: DataFile[], where = 'true'): Promise<string> {
    const { session, schema, lineage } = this;
    const { context, zone } = this.planning;
    const seen = files.map((file) => fileInZone(file, zone));
    const rows = await scanWithLineage(session, context.storage, seen, schema, lineage);
    const values = schema.map((field) => `${columnSql(schema, [field])} AS ${this.column(field)}`);
    return `SELECT ${FILE_COLUMN} AS file, ${ROW_COLUMN} AS pos, ${ID_COLUMN} AS id, ${values.join(', ')}
      FROM (FROM (${rows}) WHERE ${where})`;
  }
}

import {
  inZone,
  mayMatch,
  parsePredicate,
  referencedColumns,
  toDuckDb,
  type Expression,
} from '../../expression';
import type { DataFile } from '../../model/data-file';
import type { Schema } from '../../model/schema';
import type { TimeZone } from '../../model/time-zone';
import { isAbsent } from './aligned-columns';

/** A predicate over the files of any version, which are read as `schema`. */
export class RowFilter {
  readonly #predicate: Expression;
  /** The predicate over a scan of `schema`. Null is no match. */
  readonly condition: string;
  /** The indexes of the fields that it reads. */
  readonly columns: number[];

  constructor(where: string, schema: Schema, zone: TimeZone | undefined) {
    this.#predicate = inZone(parsePredicate(where, schema), zone);
    this.condition = `(${toDuckDb(this.#predicate, schema)})`;
    const read = new Set(referencedColumns(this.#predicate).map(([field]) => field?.identity));
    this.columns = schema.flatMap(({ identity }, index) => (read.has(identity) ? [index] : []));
  }

  /** Whether rows with equal values in these columns all match, or all do not. */
  dependsOnlyOn(columns: number[]): boolean {
    return this.columns.every((column) => columns.includes(column));
  }

  /** False if the file's statistics rule a match out. */
  keeps(file: DataFile): boolean {
    return mayMatch(this.#predicate, (path) => (path.some(isAbsent) ? {} : file.range(path)));
  }
}

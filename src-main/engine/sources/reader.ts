import type { Remark } from '../../contract/hints';
import type { Session } from '../duckdb/session';
import type { Schema } from '../model/schema';
import type { TimeZone } from '../model/time-zone';
import type { SourceField } from './names';

/** Why values that look like numbers or dates are read as text. */
export interface TextReason {
  reason: string;
  /** Only text can preserve the values, so the user has nothing to decide. */
  isCertain?: boolean;
}

/** Why a column, or a field inside it, is read as text. */
export interface ColumnTextReason extends TextReason {
  path: string[];
}

/** What a whole file turned out to hold. A column with no value in it is `void`. */
export interface SourceSurvey {
  schema: Schema;
  doubts: ColumnTextReason[];
  /** A value from each column that has one, by the column's name. */
  examples: [string, string | undefined][];
}

/**
 * A file is plain if its survey found one row on each line, in strict syntax, and only values that
 * DuckDB reads exactly as staging would. DuckDB then reads the file itself.
 */
export interface PlainRows {
  count: number;
  /** The line of the first row. */
  firstLine: number;
  /** A query for the target's fields, in order. */
  sql(session: Session): Promise<string>;
}

export interface LoadTarget {
  fields: SourceField[];
  /** Columns of the files to leave out. */
  excluded: string[];
  /** The time zone for timestamps that have none. */
  zone?: TimeZone;
  /** The zone's name if the user gave one, even UTC. Legacy Parquet timestamps need it. */
  statedZone?: string;
  /**
   * Keeps the rows of a query: the fields in order, then the line, or null if row N is line N.
   * It reads the query to its end before it returns.
   */
  keep(sql: string): Promise<void>;
  /** Keeps a plain file's rows. False if DuckDB refuses it after all, as it does some gzip files. */
  keepPlain(rows: PlainRows): Promise<boolean>;
}

export interface Loaded {
  digest: string;
  /** The indexes of the fields that the file has. */
  present: Iterable<number>;
  remarks: Remark[];
}

/** One file in one of the formats. */
export interface SourceReader {
  survey(session: Session): Promise<SourceSurvey>;
  /** Checks every value, and throws at the first that its field cannot hold. */
  load(session: Session, target: LoadTarget): Promise<Loaded>;
}

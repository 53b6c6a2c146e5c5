export type SqlRow = Record<string, unknown>;

/** The database under a SQL catalog. Statements mark their parameters with `?`. */
export interface SqlDatabase {
  readonly kind: 'sqlite' | 'postgresql';
  /** The database's own file, if it has one. */
  readonly file: string | null;
  read(sql: string, values?: string[]): Promise<SqlRow[]>;
  /** Sends one statement, once. Returns the rows changed, and throws only if nothing changed. */
  write(sql: string, values: string[]): Promise<number | 'unknown'>;
  /** Empty if there is no such table. */
  columnsOf(table: string): Promise<string[]>;
  /** Makes the table, and the database's file, unless they exist. */
  createTable(table: string, columns: string): Promise<void>;
  /** A server's clock, in milliseconds since the epoch. */
  now?(): Promise<number>;
  close(): Promise<void>;
}

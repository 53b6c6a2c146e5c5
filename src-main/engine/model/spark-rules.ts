/** What Spark does differently with each format's tables. */
export interface SparkRules {
  /** Columns that a query may name, and that `*` leaves out. */
  metadataColumns: string[];
  /** Whether a write converts values as CAST does, and not by Spark's stricter rule for writes. */
  castsOnWrite: boolean;
  /** Whether INSERT … BY NAME also matches a struct's fields by name. */
  insertsFieldsByName: boolean;
  /** Whether a table with these properties refuses to change or remove a row. */
  isAppendOnly(properties: Record<string, string>): boolean;
}

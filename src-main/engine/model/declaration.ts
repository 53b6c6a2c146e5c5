import type { Upgrade } from '../../contract/schema';
import type { Schema } from './schema';

export type ColumnRuleKind = 'length' | 'default' | 'generated' | 'identity' | 'identifier';

export interface ColumnRule {
  /** The column's path, as names from the top level down. */
  column: string[];
  /** For example `varchar(9)`, or an expression in Spark SQL. */
  value: string;
}

/** The definition stated by a table or a schema file. An absent part is unknown, not empty. */
export interface Declaration extends Partial<Record<ColumnRuleKind, ColumnRule[]>> {
  schema: Schema;
  /** The conditions of CHECK constraints, by name. */
  constraints?: Record<string, string>;
  partitioning?: { column: string[]; transform: string }[];
  properties?: Record<string, string>;
  protocol?: { label: string; features: Pick<Upgrade, 'title' | 'affects'>[] };
  /** A sentence for each further thing that could not be read. */
  unread?: string[];
}

/** The properties in which `migrate` records its runs. They are a table's past, not its definition. */
export const MIGRATION_RECORD_KEY = /^lakewright\.migration\.(\d+)$/;

export function withoutRecords(properties: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(properties).filter(([key]) => !MIGRATION_RECORD_KEY.test(key)),
  );
}

/** The value of an `identity` rule. */
export function identityRule(allowsExplicit: boolean, step: bigint | string): string {
  return `${allowsExplicit ? 'by default' : 'always'}, in steps of ${step}`;
}

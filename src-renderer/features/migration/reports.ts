import { flagsOf, quoted } from '../../../src-main/contract/command-line';
import type { LakeScope } from '../../../src-main/contract/lake';
import { MIGRATION_REPORTS, type ReportFormat } from '../../../src-main/contract/migration-reports';
import {
  withoutValues,
  type MigrationRequest,
  type MigrationReview,
} from '../../../src-main/contract/migrations';
import { baseName } from '../../text/names';

/** A report is for others to read, so it names no folder of this machine. */
export function reportOf(review: MigrationReview, format: ReportFormat): string {
  return MIGRATION_REPORTS[format](review, {
    migration: review.script.name,
    consumers: baseName(review.consumers?.folder ?? ''),
  });
}

export function hasSampleRows({ statements }: MigrationReview): boolean {
  return statements.some(({ edits }) => edits.some(({ evidence }) => evidence?.samples.rows[0]));
}

export function withoutSampleRows(review: MigrationReview): MigrationReview {
  return {
    ...review,
    statements: review.statements.map((one) => ({ ...one, edits: one.edits.map(withoutValues) })),
    tables: review.tables.map(({ check, ...table }) => ({
      ...table,
      check: { ...check, edits: check.edits.map(withoutValues) },
    })),
  };
}

/** The POSIX shell command that prints the same plan. */
export function migrateCommand(
  { path, catalog }: LakeScope,
  { script, ...options }: MigrationRequest,
  storeFlags: string[] = [],
): string {
  const file = script.kind === 'path' ? script.path : script.name;
  const flags = [...flagsOf({ catalog, ...options }), ...storeFlags];
  return ['lakewright', 'migrate', ...(path ? [path] : []), file, ...flags].map(quoted).join(' ');
}

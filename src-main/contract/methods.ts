import { z } from 'zod';
import { connectionMethods } from './connections';
import { networkMethods } from './network';
import { conflictMethods } from './conflict-methods';
import { takes } from './define-method';
import { rowChangeKinds, type FileChangePage, type RowDiffPage, type VersionDiff } from './diff';
import { doctorMethods } from './doctor';
import type { FileDetail, FilePage, ParquetFooter } from './files';
import {
  commitCategories,
  type BranchComparison,
  type HistoryPage,
  type MetadataPage,
  type RawActions,
  type Restorability,
  type Timeline,
} from './history';
import { intent } from './intents';
import { consent, type Consent } from './intents/define';
import { publishIntent, revertIntent } from './intents/undo';
import { lakeMethods } from './lake';
import { maintenanceMethods } from './maintenance';
import { desiredMethods } from './desired-schemas';
import { migrationMethods } from './migrations';
import type { ApplyResult, Plan, StepsResult } from './plans';
import { cellEdit, MAX_EDITED_ROWS } from './row-changes';
import { MAX_CONFLICT_PAGE, type CellConflictPage } from './row-undo';
import {
  exportFormats,
  MAX_PAGE,
  rowSort as sort,
  type QueryResult,
  type RowPage,
  type Unread,
} from './rows';
import { importMethods } from './imports';
import { schemaMethods } from './schema';
import { zoned } from './sql';
import { sparkMethods } from './spark';
import {
  tableAddress,
  type CatalogEntry,
  type LakeListing,
  type TableAddress,
  type TableInfo,
  type TableLayout,
  type TableStatus,
} from './tables';
import { tracingMethods } from './tracing';

export { MAX_PAGE };

const text = z.string().min(1);
const limit = z.int().min(1).max(MAX_PAGE);
const page = { offset: z.int().min(0), limit };
/** Without `everyDelete`, a long list of equality delete files is one entry. */
const filePage = { ...page, everyDelete: z.boolean().optional() };
const table = { address: tableAddress };
/** `at` is a version, snapshot id, branch, tag or ISO timestamp. Absent, it means the latest. */
const version = { ...table, at: text.optional() };
/** A null `from` is the empty table before the first commit. */
const range = { ...table, from: text.nullable(), to: text };
/** `where` is a Spark SQL predicate. */
const filtered = { ...version, ...zoned, where: z.string().optional() };
/** Unchecked here: a plan is trusted only once it has been derived again. */
const plan = z.unknown();
const upgradeProtocol = z.boolean().optional();

export const exportRequest = z.strictObject({
  ...filtered,
  sort,
  format: z.enum(exportFormats),
  /** CSV only: leave text that a spreadsheet would run as a formula as it is. */
  raw: z.boolean().optional(),
});
export type ExportRequest = z.infer<typeof exportRequest>;

export interface Exported extends Unread {
  rows: number;
  /** How many values got an apostrophe, if any did. */
  guarded?: number;
}

/** What a window may call. */
export const windowMethods = {
  ...schemaMethods,
  ...connectionMethods,
  ...networkMethods,
  ...conflictMethods,
  ...doctorMethods,
  ...importMethods,
  ...lakeMethods,
  ...maintenanceMethods,
  ...migrationMethods,
  ...desiredMethods,
  ...sparkMethods,
  ...tracingMethods,
  'lake.tables': takes({ path: text }).returns<LakeListing>(),
  'catalog.list': takes({}).returns<CatalogEntry[]>(),
  'catalog.tables': takes({ catalog: text }).returns<LakeListing>(),
  /** Connects, and keeps the definition. The desktop app remembers it between starts. */
  'catalog.attach': takes({
    uri: text,
    name: text.optional(),
    warehouse: text.optional(),
    token: text.optional(),
    /** OAuth2 client credentials, as `id:secret`. */
    credential: text.optional(),
  }).returns<CatalogEntry>(),
  'catalog.detach': takes({ catalog: text }).returns<null>(),
  /** Fails with the reason if the catalog does not answer. */
  'catalog.check': takes({ catalog: text }).returns<null>(),
  /** Finds a table that was opened by path in a catalog. */
  'catalog.locate': takes({ ...table, catalog: text }).returns<TableAddress>(),
  /** Cheap enough to poll. */
  /** For each path, a text that changes whenever its file does. Null where there is no file. */
  'files.tags': takes({ paths: z.array(text).max(1000) }).returns<(string | null)[]>(),
  'table.status': takes(table).returns<TableStatus>(),
  'table.caveat': takes(table).returns<string | null>(),
  'table.info': takes(version).returns<TableInfo>(),
  'table.layout': takes(version).returns<TableLayout>(),
  'history.page': takes({
    ...table,
    cursor: text.optional(),
    limit,
    filter: z
      .strictObject({
        categories: z.array(z.enum(commitCategories)).optional(),
        /** Matches the version, operation, writer or details. */
        text: z.string().optional(),
        since: text.optional(),
        until: text.optional(),
      })
      .optional(),
  }).returns<HistoryPage>(),
  'history.timeline': takes({ ...table, limit }).returns<Timeline>(),
  'history.actions': takes({ ...table, commit: text, ...page }).returns<RawActions>(),
  'history.restorable': takes({ ...table, versions: z.array(text).max(MAX_PAGE) }).returns<
    Restorability[]
  >(),
  'metadata.children': takes({
    ...version,
    parent: text.optional(),
    ...page,
  }).returns<MetadataPage>(),
  'files.page': takes({
    ...filtered,
    show: z.enum(['all', 'kept', 'skipped']),
    ...filePage,
  }).returns<FilePage>(),
  'files.detail': takes({ ...version, path: text }).returns<FileDetail>(),
  /** The page is of row groups. */
  'files.footer': takes({ ...version, path: text, ...page }).returns<ParquetFooter>(),
  'rows.page': takes({ ...filtered, sort, ...page }).returns<RowPage>(),
  'rows.count': takes(filtered).returns<number>(),
  /** The partition columns whose times were logged without a zone, and are read in `timeZone`. */
  'rows.zonelessColumns': takes(version).returns<string[]>(),
  /** For each edit, why it no longer names one row, or null. */
  'rows.outdatedEdits': takes({
    ...version,
    ...zoned,
    edits: z.array(cellEdit).min(1).max(MAX_EDITED_ROWS),
  }).returns<(string | null)[]>(),
  /** `sql` is one DuckDB SELECT, with the table named `t`, and its version V `"t@V"`. */
  'rows.query': takes({ ...version, ...zoned, sql: z.string(), limit }).returns<QueryResult>(),
  'diff.branch': takes({
    ...table,
    name: text,
    since: text.optional(),
  }).returns<BranchComparison>(),
  'diff.summary': takes(range).returns<VersionDiff>(),
  'diff.files': takes({ ...range, ...filePage }).returns<FileChangePage>(),
  'diff.rows': takes({
    ...range,
    ...zoned,
    /** Only the rows that match on either side. */
    where: z.string().optional(),
    key: z.array(z.string()).optional(),
    kind: z.enum(rowChangeKinds).optional(),
    ...page,
  }).returns<RowDiffPage>(),
  'plan.create': takes({ ...table, intent }).returns<Plan>(),
  /** A revert's conflicts. While any is open, `plan.create` fails with `cells-conflict`. */
  'plan.cellConflicts': takes({
    ...table,
    intent: z.discriminatedUnion('kind', [revertIntent.schema, publishIntent.schema]),
    /** Lists only this column's. */
    column: text.optional(),
    /** Lists only those that are open. */
    onlyOpen: z.boolean().optional(),
    offset: page.offset,
    limit: z.int().min(0).max(MAX_CONFLICT_PAGE),
  }).returns<CellConflictPage>(),
  'plan.files': takes({ ...table, plan, ...page }).returns<FileChangePage>(),
  /** Cannot be cancelled once the commit is in flight. */
  'plan.apply': takes({ ...table, plan, upgradeProtocol }).returns<ApplyResult>(),
  /** A plan over several tables, with one step for each. All are checked before any is applied. */
  'plan.applySteps': takes({
    steps: z.array(z.strictObject({ ...table, plan })).min(1),
    upgradeProtocol,
  }).returns<StepsResult>(),
};

/** These read or write a path that the caller names, so a window may never call them directly. */
export const hostMethods = {
  /** Lets every connection write until the service ends. */
  'connection.confirmWriters': takes({}).returns<null>(),
  'demo.create': takes({ path: text }).returns<LakeListing>(),
  'rows.export': takes({ request: exportRequest, path: text }).returns<
    Exported & { path: string }
  >(),
  'text.save': takes({ text: z.string(), path: text }).returns<{ path: string }>(),
  'plan.save': takes({ ...table, plan, path: text }).returns<{ path: string }>(),
  /** What `plan.load` needs the user to name again. Only the plan file is read. */
  'plan.demands': takes({ path: text }).returns<{
    sources: string[];
    consent: Consent;
    creates: TableAddress | null;
  }>(),
  /**
   * Reads a plan file and derives the plan again. `address` overrides the table it names.
   * `conflict` is set where the table has moved on; `plan` is then as the file has it.
   */
  'plan.load': takes({
    path: text,
    address: tableAddress.partial().optional(),
    consent: consent.optional(),
    /** The files that the plan reads, as the user has named them again. */
    sources: z.array(text).optional(),
  }).returns<{ plan: Plan; conflict: Extract<ApplyResult, { outcome: 'conflicted' }> | null }>(),
};

export const methods = { ...windowMethods, ...hostMethods };

export type Method = keyof typeof methods;
export type WindowMethod = keyof typeof windowMethods;
export type Input<M extends Method> = z.infer<(typeof methods)[M]['input']>;
export type Output<M extends Method> = Required<(typeof methods)[M]>['output'];

export interface Progress {
  label: string;
  /** From 0 to 1, where known. */
  fraction: number | null;
  /** Shown at once, even where progress is hidden, like the size of a large download. */
  isNotice?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Rejects with a `LakewrightError`. */
export type Call<Allowed extends Method = Method> = <M extends Allowed>(
  method: M,
  input: Input<M>,
  options?: CallOptions,
) => Promise<Output<M>>;

import { z } from 'zod';
import { connectionHostInputs, connectionInputs, type ConnectionOutputs } from './connections';
import { conflictInputs, type ConflictOutputs } from './conflict-methods';
import { rowChangeKinds, type FileChangePage, type RowDiffPage, type VersionDiff } from './diff';
import { doctorInputs, type DoctorOutputs } from './doctor';
import type { FileDetail, FilePage, ParquetFooter } from './files';
import {
  commitCategories,
  type HistoryPage,
  type MetadataPage,
  type RawActions,
  type Restorability,
  type Timeline,
} from './history';
import { intent } from './intents';
import { consent, type Consent } from './intents/define';
import { maintenanceInputs, type MaintenanceOutputs } from './maintenance';
import type { ApplyResult, Plan, StepsResult } from './plans';
import { cellEdit, MAX_EDITED_ROWS } from './row-changes';
import { exportFormats, type QueryResult, type RowPage } from './rows';
import { importInputs, type ImportOutputs } from './imports';
import { schemaInputs, type SchemaOutputs } from './schema';
import { zoned } from './sql';
import { sparkInputs, type SparkOutputs } from './spark';
import {
  tableAddress,
  type CatalogEntry,
  type LakeListing,
  type TableAddress,
  type TableInfo,
  type TableLayout,
  type TableStatus,
} from './tables';

export const MAX_PAGE = 10_000;

const text = z.string().min(1);
const limit = z.int().min(1).max(MAX_PAGE);
const page = { offset: z.int().min(0), limit };
const table = { address: tableAddress };
/** `at` is a version, snapshot id, branch, tag or ISO timestamp. Absent, it means the latest. */
const version = { ...table, at: text.optional() };
/** A null `from` is the empty table before the first commit. */
const range = { ...table, from: text.nullable(), to: text };
/** `where` is a Spark SQL predicate. */
const filtered = { ...version, ...zoned, where: z.string().optional() };
const sort = z.array(z.strictObject({ column: z.string(), descending: z.boolean() })).optional();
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

export interface Exported {
  rows: number;
  /** How many values got an apostrophe, if any did. */
  guarded?: number;
}

/** What a window may call. */
export const windowInputs = {
  ...schemaInputs,
  ...connectionInputs,
  ...conflictInputs,
  ...doctorInputs,
  ...importInputs,
  ...maintenanceInputs,
  ...sparkInputs,
  'lake.tables': z.strictObject({ path: text }),
  'catalog.list': z.strictObject({}),
  'catalog.tables': z.strictObject({ catalog: text }),
  /** Connects, and keeps the definition in memory until the service ends. */
  'catalog.attach': z.strictObject({
    uri: text,
    name: text.optional(),
    warehouse: text.optional(),
    token: text.optional(),
    /** OAuth2 client credentials, as `id:secret`. */
    credential: text.optional(),
  }),
  /** Finds a table that was opened by path in a catalog. */
  'catalog.locate': z.strictObject({ ...table, catalog: text }),
  /** Cheap enough to poll. */
  'table.status': z.strictObject(table),
  'table.caveat': z.strictObject(table),
  'table.info': z.strictObject(version),
  'table.layout': z.strictObject(version),
  'history.page': z.strictObject({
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
  }),
  'history.timeline': z.strictObject({ ...table, limit }),
  'history.actions': z.strictObject({ ...table, commit: text, ...page }),
  'history.restorable': z.strictObject({ ...table, versions: z.array(text).max(MAX_PAGE) }),
  'metadata.children': z.strictObject({ ...version, parent: text.optional(), ...page }),
  'files.page': z.strictObject({ ...filtered, show: z.enum(['all', 'kept', 'skipped']), ...page }),
  'files.detail': z.strictObject({ ...version, path: text }),
  /** The page is of row groups. */
  'files.footer': z.strictObject({ ...version, path: text, ...page }),
  'rows.page': z.strictObject({ ...filtered, sort, ...page }),
  'rows.count': z.strictObject(filtered),
  /** The partition columns whose times were logged without a zone, and are read in `timeZone`. */
  'rows.zonelessColumns': z.strictObject(version),
  /** For each edit, why it no longer names one row, or null. */
  'rows.outdatedEdits': z.strictObject({
    ...table,
    ...zoned,
    edits: z.array(cellEdit).min(1).max(MAX_EDITED_ROWS),
  }),
  /** `sql` is one DuckDB SELECT, with the table named `t`. */
  'rows.query': z.strictObject({ ...version, ...zoned, sql: z.string(), limit }),
  'diff.summary': z.strictObject(range),
  'diff.files': z.strictObject({ ...range, ...page }),
  'diff.rows': z.strictObject({
    ...range,
    ...zoned,
    key: z.array(z.string()).optional(),
    kind: z.enum(rowChangeKinds).optional(),
    ...page,
  }),
  'plan.create': z.strictObject({ ...table, intent }),
  'plan.files': z.strictObject({ ...table, plan, ...page }),
  /** Cannot be cancelled once the commit is in flight. */
  'plan.apply': z.strictObject({ ...table, plan, upgradeProtocol }),
  /** A plan over several tables, with one step for each. All are checked before any is applied. */
  'plan.applySteps': z.strictObject({
    steps: z.array(z.strictObject({ ...table, plan })).min(1),
    upgradeProtocol,
  }),
};

/** These read or write a path that the caller names, so a window may never call them directly. */
export const hostInputs = {
  ...connectionHostInputs,
  'demo.create': z.strictObject({ path: text }),
  'rows.export': z.strictObject({ request: exportRequest, path: text }),
  'text.save': z.strictObject({ text: z.string(), path: text }),
  'plan.save': z.strictObject({ ...table, plan, path: text }),
  /** What `plan.load` needs the user to name again. Only the plan file is read. */
  'plan.demands': z.strictObject({ path: text }),
  /** Reads a plan file and derives the plan again. `address` overrides the table it names. */
  'plan.load': z.strictObject({
    path: text,
    address: tableAddress.partial().optional(),
    consent: consent.optional(),
    /** The files that the plan reads, as the user has named them again. */
    sources: z.array(text).optional(),
  }),
};

export const inputs = { ...windowInputs, ...hostInputs };

export interface Outputs
  extends
    ImportOutputs,
    MaintenanceOutputs,
    SparkOutputs,
    SchemaOutputs,
    ConnectionOutputs,
    ConflictOutputs,
    DoctorOutputs {
  'lake.tables': LakeListing;
  'catalog.list': CatalogEntry[];
  'catalog.tables': LakeListing;
  'catalog.attach': CatalogEntry;
  'catalog.locate': TableAddress;
  'table.status': TableStatus;
  'table.caveat': string | null;
  'table.info': TableInfo;
  'table.layout': TableLayout;
  'history.page': HistoryPage;
  'history.timeline': Timeline;
  'history.actions': RawActions;
  'history.restorable': Restorability[];
  'metadata.children': MetadataPage;
  'files.page': FilePage;
  'files.detail': FileDetail;
  'files.footer': ParquetFooter;
  'rows.page': RowPage;
  'rows.count': number;
  'rows.zonelessColumns': string[];
  'rows.outdatedEdits': (string | null)[];
  'rows.query': QueryResult;
  'diff.summary': VersionDiff;
  'diff.files': FileChangePage;
  'diff.rows': RowDiffPage;
  'plan.create': Plan;
  'plan.files': FileChangePage;
  'plan.apply': ApplyResult;
  'plan.applySteps': StepsResult;
  'demo.create': LakeListing;
  'rows.export': Exported & { path: string };
  'text.save': { path: string };
  'plan.save': { path: string };
  'plan.demands': { sources: string[]; consent: Consent; creates: TableAddress | null };
  /** `conflict` is set where the table has moved on; `plan` is then as the file has it. */
  'plan.load': { plan: Plan; conflict: Extract<ApplyResult, { outcome: 'conflicted' }> | null };
}

export type Method = keyof typeof inputs;
export type WindowMethod = keyof typeof windowInputs;
export type Input<M extends Method> = z.infer<(typeof inputs)[M]>;
export type Output<M extends Method> = Outputs[M];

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

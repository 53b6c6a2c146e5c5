import { z } from 'zod';
import type { RowChangeKind, RowChanges } from './diff';
import { takes } from './define-method';
import type { Commit } from './history';
import { MAX_PAGE, rowSort, type RowBatch } from './rows';
import { sql, zoned } from './sql';
import { tableAddress, type Column } from './tables';

/** Following rows and columns through a table's history. */

/** Who made a version, and when. */
export interface CommitStamp extends Pick<
  Commit,
  'timestamp' | 'operation' | 'category' | 'writer'
> {
  version: string;
}

/** Why nothing older was looked at. Only after `creation` is there nothing older. */
export type HistoryStart = 'creation' | 'since' | 'cleaned-up' | 'damaged';

/** How much of the history an answer rests on. */
export interface Coverage {
  /** The oldest version read. Unless it is the creation, what its own commit did is unknown. */
  first: string | null;
  start: HistoryStart;
  /** Runs of versions that could not be read because their files are gone, oldest first. */
  gaps: { from: string; to: string; versions: number }[];
  /** The above, and any other limit, as sentences. Always show them. */
  notes: string[];
}

interface Traced {
  /** The version that the history leads to. */
  latest: string | null;
  coverage: Coverage;
}

/** Changes to rows, oldest first. A column is null in the versions that lacked it. */
export interface BlamePage extends Traced, RowChanges {
  total: number;
  /** The key that paired the rows: the one asked for, or else the identifier fields. */
  key: string[];
  /** The last of the columns, which the table once had. */
  droppedColumns: string[];
  /** For each row of the page, the commit that made the change. */
  commits: CommitStamp[];
}

export interface LastChange {
  /** Null if no commit that can be read gave the row its values. */
  commit: CommitStamp | null;
  /** Without a key, a changed row counts as added. */
  kind: Exclude<RowChangeKind, 'removed'> | null;
  changed: string[];
  /** False if `commit` is null, or a later commit whose files are gone may have changed the row. */
  isCertain: boolean;
}

export interface LastChanges extends Traced {
  key: string[];
  /** The rows that `rows.page` gives for the same input. */
  rows: RowBatch;
  /** One for each of `rows`. */
  changes: LastChange[];
}

export interface MatchCount extends CommitStamp {
  /** Null where files that may hold matching rows are gone. */
  rows: number | null;
}

export interface Bisection extends Traced {
  /** The first of the latest unbroken run of versions with a match. Null if none matches now. */
  version: string | null;
  /** False if the run may have begun earlier, in versions that were not read. */
  isCertain: boolean;
  /** Oldest first. */
  counts: MatchCount[];
}

/** A commit that is unlike the table's others. */
export interface Flag {
  version: string;
  kind: 'rows-lost' | 'rows-gained' | 'rows-changed' | 'nulls' | 'minimum' | 'maximum';
  /** Null for a flag about whole rows. */
  column: string | null;
  /** A word or two, for a badge. */
  label: string;
  reason: string;
}

export interface Flags extends Traced {
  /** Oldest first. */
  flags: Flag[];
}

/** A column at one version. Null is unknown, or else there is no value. NaN is left out. */
export interface ColumnPoint extends CommitStamp {
  /** False where the version lacks the column. */
  exists: boolean;
  rows: number | null;
  nulls: number | null;
  /** Exact values, as text. */
  min: string | null;
  max: string | null;
  /** No value lies outside these. They are often known where `min` and `max` are not. */
  lowerBound: string | null;
  upperBound: string | null;
}

/** `flags` are those of this column, and those about whole rows. */
export interface ColumnHistory extends Flags {
  column: Column;
  /** Oldest first. */
  points: ColumnPoint[];
}

export interface RowKey {
  /** Empty if there is none. */
  columns: string[];
  source: 'remembered' | 'identifier-fields' | 'data' | null;
}

const text = z.string().min(1);
const table = { address: tableAddress };
/** The history leads to `at`, by default the latest version. It starts with the commit `since`. */
const span = { ...table, ...zoned, at: text.optional(), since: text.optional() };
const page = { offset: z.int().min(0), limit: z.int().min(1).max(MAX_PAGE) };
const key = z.array(text).optional();
/** The rows as `rows.page` lists them. */
const listing = { where: z.string().optional(), sort: rowSort };

export const tracingMethods = {
  /** Every change to the rows that match before or after it. */
  'blame.changes': takes({ ...span, where: sql, key, ...page }).returns<BlamePage>(),
  /** Every change to one row of a listing, by its zero-based place there. */
  'blame.row': takes({
    ...span,
    ...listing,
    row: z.int().min(0),
    key,
    ...page,
  }).returns<BlamePage>(),
  /** The last change to each row of a page of a listing. */
  'blame.last': takes({ ...span, ...listing, key, ...page }).returns<LastChanges>(),
  'trace.bisect': takes({ ...span, where: sql }).returns<Bisection>(),
  /** From metadata alone. `column` is a name, or a dotted path into a struct. */
  'trace.column': takes({ ...span, column: text }).returns<ColumnHistory>(),
  /** From metadata alone, for every column. */
  'trace.flags': takes(span).returns<Flags>(),
  /** The remembered key, or else the identifier fields. It reads no rows. */
  'key.get': takes(table).returns<RowKey>(),
  /** The identifier fields, or else columns that are unique and never null in the latest version. */
  'key.suggest': takes(table).returns<RowKey>(),
  /** No columns forgets the key. Gives what `key.get` now would. */
  'key.remember': takes({ ...table, columns: z.array(text) }).returns<RowKey>(),
};

import type { ErrorData } from '../../contract/errors';
import type { FormatName, TableAddress, TableEntry } from '../../contract/tables';
import type { Fitted, Json } from '../codecs/json';
import type { Child } from '../storage/storage';
import type { Task } from '../util/task';
import type { NewTableSpec, TableDraft } from './creation';
import type { Declaration } from './declaration';
import type { RepairableTable } from './doctor';
import type { CatalogName } from './entry';
import type { PlainTable } from './plain-table';
import type { Table } from './table';

export interface CatalogFileListing {
  /** Each with the folder where it lies, so that discovery does not list it twice. */
  tables: (TableEntry & { location: string | null })[];
  problems: ErrorData[];
}

/** One commit to several tables. */
export interface Transaction {
  /**
   * Runs each piece of work, one at a time, up to its commit, and sends those commits as one. If a
   * piece ends without landing, nothing more is sent, and those that were held back give null.
   */
  run<T>(works: (() => Promise<T>)[], hasLanded: (result: T) => boolean): Promise<(T | null)[]>;
}

/** What a catalog that decides a table's commits knows of them. */
export interface RatifiedCommits {
  /** No later version may be read. Null if it has ratified none, so that the log alone counts. */
  latest: number | null;
  /** The staged files of those that may not have been published yet. */
  commits: { version: number; name: string; size: number }[];
}

/** The feature by which a catalog decides each commit, under its present name and its first. */
export const CATALOG_MANAGED = ['catalogManaged', 'catalogOwned-preview'];

/** The hold that a catalog has on a table that is its own. */
export interface CatalogControl {
  /** The catalog's id for the table. */
  id: string;
  /** Its full name, by which an engine goes through the catalog. */
  name: string[];
  readOnly: ErrorData;
  /** Present where the catalog decides each commit. */
  ratified?: () => Promise<RatifiedCommits>;
}

export interface LocatedTable {
  location: string;
  control?: CatalogControl;
  /** Without credentials. */
  address: TableAddress;
  name: string;
}

/** Finds the tables that a catalog lists by their folders. */
export interface TableLocator {
  /** Null unless the catalog lists a Delta table under that name. */
  findDelta(catalog: string, table: string, task: Task): Promise<LocatedTable | null>;
}

export interface Format {
  readonly name: FormatName;
  /** Whether a folder with these children is one of this format's tables. */
  recognises(children: Child[]): Promise<boolean>;
  /** The tables of any catalog files among a folder's children. */
  catalogTables?(children: Child[], task: Task): Promise<CatalogFileListing>;
  /** Null if the address is not of this format. A path in the address is already absolute. */
  open(address: TableAddress, task: Task): Promise<Table | null>;
  /** The table without a log that one of this format's catalogs holds at the address, if any. */
  plainTable?(address: TableAddress, task: Task): Promise<PlainTable | null>;
  /** The address of a table that is yet to be made, without any secret in its catalog's URI. */
  publicAddress?(address: TableAddress): Promise<TableAddress>;
  /** Like `open`, for a table however broken. */
  openForRepair?(address: TableAddress, task: Task): Promise<RepairableTable | null>;
  /** A name in a catalog, with or without an entry, for a format whose catalogs hold its pointers. */
  openName?(catalog: string, table: string, task: Task): Promise<CatalogName>;
  /** Every location that the metadata is seen to name, for a table that cannot be read. */
  mentionedFiles?(address: TableAddress, task: Task): Promise<Set<string>>;
  /** Null unless the tables are all in one catalog that can commit to them at once. */
  transaction?(addresses: TableAddress[], task: Task): Promise<Transaction | null>;
  /** A schema in the format's own JSON; undefined if it looks like another format's. */
  readSchema(json: Json): Fitted<Declaration> | undefined;
  /** A table that is to be created, with or without first files. Its properties are checked. */
  draft(address: TableAddress, tableSpec: NewTableSpec): TableDraft;
}

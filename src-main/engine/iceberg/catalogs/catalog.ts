import type { ErrorData } from '../../../contract/errors';
import type { Risk } from '../../../contract/plans';
import type { TableAddress, TableEntry } from '../../../contract/tables';
import type { JsonObject } from '../../codecs/json';
import type { CatalogControl, Transaction } from '../../model/format';
import type { PlainTable } from '../../model/plain-table';
import type { Task } from '../../util/task';
import type { TableIdentifier } from './identifier';
import type { CommitRequest } from './updates';

/** One metadata file of a table. */
export interface LoadedTable {
  /** Where the file lies now, as a storage location. */
  metadataLocation: string;
  /** As its writer left it: 64-bit numbers are exact, and only the outline has been checked. */
  metadata: JsonObject;
  /** The folder where the table lies now. */
  location: string;
  /**
   * Set where the table was moved or copied: the storage location that its metadata still names.
   * Paths beneath it must be read from beneath `location`.
   */
  movedFrom: string | null;
  /** Why a commit would be refused. */
  readOnly: ErrorData | null;
  /** Why its rows may not be read. */
  unreadable?: ErrorData;
  /** Whether the table belongs to a catalog and was opened without it. */
  needsCatalog: boolean;
}

export type SwapOutcome =
  | { outcome: 'committed'; table: LoadedTable }
  /** Nothing changed. Load the table, validate and try again. */
  | { outcome: 'conflicted'; message: string }
  /** It may have landed, or may yet. Neither resend it nor delete its files. */
  | { outcome: 'unknown'; message: string };

/** A catalog's row for a table, which a repair can point at any metadata file. */
export interface CatalogRow {
  /** The current and previous metadata locations, exactly as the row stores them. */
  read(): Promise<{ current: string | null; previous: string | null }>;
  /** The storage location that a value of the row leads to. */
  follow(pointer: string): Promise<string>;
  /** Changes no row if the pointer is no longer `from`. */
  swap(from: string, to: string): Promise<number | 'unknown'>;
}

/** Whatever says which metadata file is a table's current one: a catalog's entry or a folder. */
export interface TablePointer {
  /** Absolute, and without credentials. */
  readonly address: TableAddress;
  readonly name: string;
  /** Absent for a folder, and for a catalog whose server moves the pointer. */
  readonly row?: CatalogRow;
  /** For a server that may take the table again at another file. Its swap is not atomic. */
  reregistration?(): Promise<CatalogRow | null>;
  /** The `metadataLocation` that `load` would give. Cheap enough to poll. */
  currentLocation(task: Task): Promise<string>;
  /** Throws `broken-table`, naming the file, if the current metadata is torn or missing. */
  load(task: Task): Promise<LoadedTable>;
  /** For a table that fails to load: its newest earlier metadata that reads, always read-only. */
  loadLastGood(task: Task): Promise<LoadedTable | null>;
  /** One attempt. It throws only if the table is certainly unchanged. `signal` ends only a lock wait. */
  commit(request: CommitRequest, signal?: AbortSignal): Promise<SwapOutcome>;
}

/** A version 2 table, in the JSON forms of the table specification, with ids already assigned. */
export interface NewTable {
  schema: JsonObject;
  /** The fields of the partition spec. */
  partitionFields: JsonObject[];
  properties: Record<string, string>;
  /** Where the table keeps its files, if not where the catalog would put them. */
  location?: string;
  /** For a table known by its folder: its first metadata file, where that holds a snapshot. */
  metadata?: JsonObject;
}

export interface CatalogListing {
  /** Nested ones too. */
  namespaces: string[][];
  /** `location` is the table's folder, where the catalog tells it without loading the table. */
  tables: (TableEntry & { location: string | null })[];
  /** Tables of Parquet files with no log, which `plainTable` describes. */
  convertible?: TableAddress[];
  /** Namespaces that could not be listed. */
  problems: ErrorData[];
}

/** `pointer` is the entry's metadata location, as `CatalogAdmin.find` gave it. */
export type EntryChange = { identifier: TableIdentifier } & (
  | { kind: 'register'; file: string; metadata: JsonObject }
  | { kind: 'rename'; pointer: string | null; to: TableIdentifier }
  | { kind: 'unregister'; pointer: string | null }
);

/** Changes to a catalog's entries for Iceberg tables. None may write, move or delete a file. */
export interface CatalogAdmin {
  /** False for a database that holds no catalog, until the first registration makes one. */
  isMade?(): Promise<boolean>;
  /** Null if the name is free. Throws if it is something else's, such as a view's. */
  find(identifier: TableIdentifier, task: Task): Promise<{ pointer: string | null } | null>;
  /** Changes nothing. Throws why the catalog cannot do it safely, or gives what it will cost. */
  review(change: EntryChange, task: Task): Promise<Risk[]>;
  /**
   * One attempt, which also makes a missing namespace. It changes no entry if the pointer has moved
   * or the new name is taken, and throws only if nothing changed.
   */
  apply(change: EntryChange): Promise<number | 'unknown'>;
}

/** The folder of a Delta table that only its catalog may change. */
export interface ManagedFolder {
  location: string;
  control: CatalogControl;
}

export interface Catalog {
  /** The name of its `CatalogKind`. */
  readonly kind: string;
  /** What `TableAddress.catalog` takes: a name, or a URI without credentials. */
  readonly reference: string;
  /** Absent where entries cannot be registered, renamed or removed. */
  readonly admin?: CatalogAdmin;
  /** Reads no table's metadata. */
  list(task: Task): Promise<CatalogListing>;
  /** Throws `not-found` if the table does not exist. A broken table still has a pointer. */
  table(identifier: TableIdentifier, task: Task): Promise<TablePointer>;
  /** The folder of a Delta table that it lists. Null for any other name, or if it lists none. */
  deltaLocation?(identifier: TableIdentifier, task: Task): Promise<string | ManagedFolder | null>;
  /** Null for any name but that of a `convertible` table. Throws why it cannot be converted. */
  plainTable?(identifier: TableIdentifier, task: Task): Promise<PlainTable | null>;
  /** Also makes the namespace, and a SQLite catalog's file. Refuses if the table exists. */
  create(identifier: TableIdentifier, table: NewTable): Promise<TablePointer>;
  /** Absent or null where it cannot commit to several tables at once. */
  transaction?(task: Task): Promise<Transaction | null>;
  close(): Promise<void>;
}

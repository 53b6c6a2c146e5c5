import type { Database } from './duckdb/database';
import type { Storage } from './storage/storage';

/** Everything that the engine takes from the world. */
export interface EngineContext {
  storage: Storage;
  database: Database;
  /** Milliseconds since the epoch. */
  now: () => number;
  /** A fresh UUID. */
  newId: () => string;
}

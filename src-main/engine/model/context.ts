import type { Progress } from '../../contract/methods';
import type { Database } from '../duckdb/database';
import type { Storage } from '../storage/storage';

/** Everything that the engine takes from the world. */
export interface EngineContext {
  storage: Storage;
  database: Database;
  /** Milliseconds since the epoch. */
  now: () => number;
  /** A fresh UUID. */
  newId: () => string;
}

/** One piece of work that a user is waiting for. */
export interface Task {
  signal: AbortSignal;
  report: (progress: Progress) => void;
}

/** For work that must not be cancelled, or that nobody watches. */
export const UNATTENDED: Task = { signal: new AbortController().signal, report: () => undefined };

import type { Progress } from '../../contract/methods';

/** One piece of work that a user is waiting for. */
export interface Task {
  signal: AbortSignal;
  report: (progress: Progress) => void;
}

/** For work that must not be cancelled, or that nobody watches. */
export const UNATTENDED: Task = { signal: new AbortController().signal, report: () => undefined };

import type { Progress } from '../../contract/methods';

/** One piece of work that a user is waiting for. */
export interface Task {
  signal: AbortSignal;
  report: (progress: Progress) => void;
  /** Set where a plan is applied as soon as it is derived. Takes what to close after that. */
  closeLater?: (close: () => Promise<void>) => void;
}

/** A task for work that must not be cancelled, or whose progress is not shown. */
export const UNATTENDED: Task = { signal: new AbortController().signal, report: () => undefined };

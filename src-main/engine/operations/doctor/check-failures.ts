import { hasCode, type ErrorData } from '../../../contract/errors';

const OBSTACLES_TO_KEEP = 20;

/** What kept checks from running. A refusal or a time-out is never evidence about a file. */
export class CheckFailures {
  readonly errors: ErrorData[] = [];
  count = 0;

  /** Undefined if something got in the way. */
  async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (
        !hasCode(
          error,
          'access-denied',
          'outside-roots',
          'storage-failed',
          'unsupported',
          'query-failed',
        )
      )
        throw error;
      this.count++;
      const isKnown = this.errors.some(({ message }) => message === error.message);
      if (!isKnown && this.errors.length < OBSTACLES_TO_KEEP) this.errors.push(error.data);
      return undefined;
    }
  }
}

import { lostOutcome, mayCommit } from './commits';
import { readAnswers } from './lines';
import { CANCELLED, valueOf, type Outcome, type Send } from './messages';

export const CALL_ROUTE = '/api/';
export const DOWNLOAD_ROUTE = '/download/';

/** Calls a `lakewright serve`. Disconnecting cancels a call, so a commit never disconnects. */
export function sendOverHttp(origin: string, token: string): Send {
  const exchange = async (...[method, input, options]: Parameters<Send>): Promise<Outcome> => {
    const { body } = await fetch(`${origin}${CALL_ROUTE}${method}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(input),
      signal: mayCommit(method) ? null : options?.signal,
    });
    for await (const answer of body ? readAnswers(body) : []) {
      if (answer.type !== 'progress') return answer;
      options?.onProgress?.(answer.progress);
    }
    throw new Error('The reply ended early.');
  };

  return async (method, input, options) => {
    const outcome = await exchange(method, input, options).catch((): Outcome => {
      if (options?.signal?.aborted && !mayCommit(method)) return CANCELLED;
      return lostOutcome(method, {
        code: 'engine-stopped',
        message: 'The connection to the Lakewright server was lost.',
        hint: 'Check that it is still running, and any tunnel to it, then try again.',
      });
    });
    return valueOf(outcome);
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { NoReply, type HttpReply } from './http';

export const TRIES = 4;
const FIRST_WAIT_MS = 150;
/** A server that asks for more patience than this is reported, not waited for. */
const LONGEST_WAIT_MS = 30_000;

/** `Retry-After`, in milliseconds. A date in it is by the server's clock. */
export function retryAfter({ headers }: HttpReply): number | undefined {
  const text = headers['retry-after']?.trim() ?? '';
  if (/^\d+$/.test(text)) return Number(text) * 1000;
  const wait = Date.parse(text) - (Date.parse(headers.date ?? '') || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

export function busyHint(reply: HttpReply): string {
  const wait = retryAfter(reply);
  if (wait === undefined) return 'The server is busy or failing. Wait a little and try again.';
  return `The server asks for a pause of ${Math.ceil(wait / 1000)} s. Try again after that.`;
}

/** Doubles with each try, with jitter. */
export function waitBeforeRetry(tries: number, atLeast = 0, signal?: AbortSignal): Promise<void> {
  const usual = FIRST_WAIT_MS * 2 ** (tries - 1) * (0.5 + Math.random());
  return sleep(Math.max(usual, atLeast), undefined, { signal });
}

/** For requests that change nothing. It gives the last reply, or throws the last failure. */
export async function readWithRetries(
  send: () => Promise<HttpReply>,
  isBusy: (reply: HttpReply) => boolean,
  signal?: AbortSignal,
): Promise<HttpReply> {
  for (let tries = 1; tries < TRIES; tries++) {
    const reply = await send().catch((error: unknown) => {
      if (error instanceof NoReply && error.wasDropped) return undefined;
      throw error;
    });
    const wait = reply && retryAfter(reply);
    if (reply && (!isBusy(reply) || (wait ?? 0) > LONGEST_WAIT_MS)) return reply;
    await waitBeforeRetry(tries, wait, signal);
  }
  return send();
}

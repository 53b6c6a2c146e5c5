import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { LakewrightError } from '../contract/errors';

/** Any port, since an SSH tunnel may listen on another than ours. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

export class HttpRefusal extends LakewrightError {
  constructor(
    readonly status: number,
    message: string,
    hint?: string,
  ) {
    super(status === 401 || status === 403 ? 'access-denied' : 'invalid-input', message, { hint });
  }
}

/** The Host check stops DNS rebinding; the Origin check stops any other page. */
export function checkSource({ headers }: IncomingMessage): void {
  const { host = '', origin } = headers;
  if (!LOOPBACK_HOST.test(host)) {
    throw new HttpRefusal(
      403,
      'This server answers only to localhost.',
      'Reach it through an SSH tunnel.',
    );
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new HttpRefusal(403, 'This server answers only its own page.');
  }
}

const digest = (text: string) => createHash('sha256').update(text).digest();

export function checkToken({ headers }: IncomingMessage, token: string): void {
  if (timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) return;
  throw new HttpRefusal(
    401,
    "This page does not have the server's token.",
    'Open the whole address that `lakewright serve` printed. It changes with every start.',
  );
}

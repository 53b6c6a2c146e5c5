import { LakewrightError, type ErrorCode } from '../../../../contract/errors';
import type { HttpReply } from '../http';
import { textAt } from '../metadata/fields';

const GIVE_CREDENTIALS =
  'Give the catalog a profile or access keys, or set AWS_PROFILE or AWS_ACCESS_KEY_ID.';

const SIGN_IN_FAULTS = {
  none: ['access-denied', 'no AWS credentials were found', GIVE_CREDENTIALS],
  expired: [
    'access-denied',
    'the AWS credentials have expired',
    'Sign in again (aws sso login) or give new keys, then try again.',
  ],
  refused: [
    'access-denied',
    'AWS does not accept the credentials',
    'Check the access key, its secret, any session token, and the region.',
  ],
  clock: [
    'catalog-failed',
    "this machine's clock is too far from AWS's",
    'Correct the clock and try again.',
  ],
} satisfies Record<string, [ErrorCode, string, string]>;

const BAD_SIGNATURE =
  /^(UnrecognizedClient|InvalidSignature|IncompleteSignature|InvalidClientTokenId|SignatureDoesNotMatch|MissingAuthenticationToken)/;

export function signInError(
  catalog: string,
  fault: keyof typeof SIGN_IN_FAULTS,
  detail?: string,
): LakewrightError {
  const [code, cause, hint] = SIGN_IN_FAULTS[fault];
  const name = catalog.replace(/\?.*/, '');
  const message = `Cannot sign in to the catalog ${name}: ${cause}${detail ? ` (${detail})` : ''}.`;
  return new LakewrightError(code, message, { hint });
}

/** As in `EntityNotFoundException`. Empty for a success, or a reply that is not AWS's. */
export function errorNameOf({ status, headers, body }: HttpReply): string {
  const type = String(headers['x-amzn-errortype'] ?? textAt(body, '__type') ?? '');
  return status < 300 ? '' : (/^(?:[\w.]*#)?(\w{1,80})(?::|$)/.exec(type)?.[1] ?? '');
}

export function errorTextOf({ body }: HttpReply): string {
  return textAt(body, 'message') ?? textAt(body, 'Message') ?? '';
}

/** Set if AWS refused the signature. Its own words are left out: they quote the session token. */
export function signatureRefusal(catalog: string, reply: HttpReply): LakewrightError | undefined {
  if (reply.status < 400 || reply.status >= 500) return undefined;
  const [name, text] = [errorNameOf(reply), errorTextOf(reply)];
  if (name.startsWith('ExpiredToken') || /^The security token .* is expired/.test(text))
    return signInError(catalog, 'expired');
  if (name.startsWith('RequestExpired') || /^Signature (expired|not yet current)/.test(text))
    return signInError(catalog, 'clock');
  return BAD_SIGNATURE.test(name) ? signInError(catalog, 'refused', name) : undefined;
}

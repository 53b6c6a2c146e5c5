import { readFileSync } from 'node:fs';
import { messageOf } from '../../../contract/errors';
import { fileError } from '../../storage/file-errors';
import { toLocation } from '../../storage/locations';

/** A host with several addresses fails with one error for each, and no message of its own. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

/** A certificate or key that the user's own configuration names. */
export function readPem(path: string | undefined): Buffer | undefined {
  if (!path) return undefined;
  try {
    return readFileSync(toLocation(path));
  } catch (error) {
    throw fileError(error, 'read', path);
  }
}

/** For text from a server, which may quote what it was sent. */
export function redact(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret !== '')
    .flatMap((secret) => [secret, encodeURIComponent(secret)])
    .sort((left, right) => right.length - left.length)
    .reduce((clean, secret) => clean.replaceAll(secret, '***'), text);
}

import { hasCode, LakewrightError, messageOf, orElse } from '../../contract/errors';
import { withParts } from '../../contract/hints';
import type { ByteRange, Storage } from '../storage/storage';
import { rethrowPastLimit } from '../util/limits';

/** `kind` says what the file is to the table, for example "manifest list". */
export function damaged(
  kind: string,
  path: string,
  reason: string,
  cause?: unknown,
): LakewrightError {
  return new LakewrightError('broken-table', `Cannot read the ${kind} ${path}: ${reason}.`, {
    path,
    cause,
    hint: withParts`Run ${{ action: 'doctor', cli: 'doctor' }} on the table to see the repairs on offer. Snapshots that do not need it can still be read.`,
  });
}

/** A `catch` handler that returns `fallback` if storage is inaccessible, which is not damage. */
export function unreachableAs<T>(fallback: T): (error: unknown) => T {
  return orElse(fallback, 'outside-roots', 'access-denied', 'unsupported');
}

/** Reads and decodes a file that the table needs. A missing or undecodable file is damage. */
export async function readTableFile<T>(
  storage: Storage,
  file: { kind: string; location: string; range?: ByteRange },
  decode: (bytes: Uint8Array) => T | Promise<T>,
): Promise<T> {
  const { kind, location, range } = file;
  const bytes = await storage.read(location, range).catch(async (error: unknown) => {
    if (hasCode(error, 'not-found')) throw damaged(kind, location, 'it is missing', error);
    const entry = await storage.stat(location).catch(() => null);
    throw entry && entry.kind !== 'file' ? damaged(kind, location, 'it is a folder', error) : error;
  });
  try {
    return await decode(bytes);
  } catch (error) {
    rethrowPastLimit(error, kind, location);
    if (error instanceof LakewrightError) throw error;
    throw damaged(kind, location, messageOf(error), error);
  }
}

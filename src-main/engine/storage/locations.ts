import { homedir } from 'node:os';
import { posix, resolve, sep } from 'node:path';
import { LakewrightError } from '../../contract/errors';

const URL_PREFIX = /^[a-z][a-z\d+.-]+:\/\/[^/]*/i;
const FILE_PREFIX = /^file:(?:\/\/(?:localhost)?(?=\/))?(?=\/(?!\/))/i;
const DRIVE = /^\/?([a-z]:\/)/i;
/** A shared access signature, a presigned URL's signature, or a password before the host. */
const SECRET = /\?(.*&)?(sig|(x-\w+-)?signature)=|^[^/]+\/\/[^/]*:[^/]*@/i;

export function holdsSecret(url: string): boolean {
  return SECRET.test(url);
}

export function isUrl(location: string): boolean {
  return URL_PREFIX.test(location);
}

export function isAbsolute(path: string): boolean {
  return path.startsWith('/') || /^[a-z][a-z\d+.-]*:\//i.test(path);
}

/** One spelling for each absolute location: no `file:`, no `.` or `..`, no closing slash. */
export function normalise(location: string): string {
  const plain = location.replace(FILE_PREFIX, '').replace(DRIVE, '$1');
  const prefix = URL_PREFIX.exec(plain)?.[0] ?? '';
  const path = plain.slice(prefix.length);
  if (!/\/\/|\/\.|\/$/.test(path)) return plain;
  return prefix + posix.normalize(path).replace(prefix ? /\/$/ : /(?<=.)\/$/, '');
}

/** A path or URL as a user typed it. One with a secret in it is refused before anything can repeat it. */
export function toLocation(input: string): string {
  if (/^file:/i.test(input)) return normalise(decodePercents(input));
  if (isUrl(input) && holdsSecret(input)) {
    throw new LakewrightError('invalid-input', 'That URL has a key or a token in it.', {
      hint: 'Write s3://bucket/path or abfss://container@account.dfs.core.windows.net/path, and give the credentials in a connection or in the environment.',
    });
  }
  if (isUrl(input)) return normalise(input);
  const expanded = input.replace(/^~(?=$|[/\\])/, () => homedir());
  return resolve(expanded).replaceAll(sep, '/');
}

/** Decodes once. `+` is literal, and so is a `%` that starts no valid escape. */
export function decodePercents(text: string): string {
  if (!text.includes('%')) return text;
  return text.replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

export function join(folder: string, ...parts: string[]): string {
  return normalise([folder, ...parts].join('/'));
}

export function baseName(location: string): string {
  return location.slice(location.lastIndexOf('/') + 1);
}

export function parentOf(location: string): string {
  return location.slice(0, location.lastIndexOf('/')) || '/';
}

/** True also for the folder itself. */
export function isInside(folder: string, location: string): boolean {
  return location === folder || location.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Relative where the location lies inside the folder, and otherwise unchanged. */
export function relativeTo(folder: string, location: string): string {
  return isInside(folder, location) ? location.slice(folder.length).replace(/^\//, '') : location;
}

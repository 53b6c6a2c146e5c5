import { homedir } from 'node:os';
import thisSystem, { posix, type PlatformPath } from 'node:path';
import { LakewrightError } from '../../contract/errors';
import { URL_FORMS } from '../../contract/stores';

const URL_PREFIX = /^[a-z][a-z\d+.-]+:\/\/[^/]*/i;
const FILE_PREFIX = /^file:(?:\/\/(?:localhost)?(?=\/))?(?=\/(?!\/))/i;
const DRIVE = /^(?:\/|file:\/\/)?([a-z]):[/\\]/i;
const SHARE = /^\/\/([^/]+)\/([^/]+)/;
/** Matches locations that need normalising. Most do not, and a table can hold millions. */
const IRREGULAR = /^file:|^\/?[a-z]:|\\|\/\/(?<!^[a-z][a-z\d+.-]+:\/\/)|\/\.|\/$/i;
/** A shared access signature, a presigned URL's signature, or a password before the host. */
const SECRET = /\?(.*&)?(sig|(x-\w+-)?signature)=|^[^/]+\/\/[^/]*:[^/]*@/i;

export function holdsSecret(url: string): boolean {
  return SECRET.test(url);
}

export function isUrl(location: string): boolean {
  return URL_PREFIX.test(location);
}

/**
 * The rules that differ between systems. A location has forward slashes everywhere, so on Windows
 * it reads `C:/lake` or `//server/share/lake`.
 */
export function locationsOn(system: PlatformPath) {
  const isWindows = system.sep === '\\';
  /** Windows signs in to any server in a path, so only servers that the user named are allowed. */
  const namedServers = new Set<string>();

  function isAbsolute(path: string): boolean {
    if (path.startsWith('/') || /^[a-z][a-z\d+.-]*:\//i.test(path)) return true;
    return DRIVE.test(path) || (isWindows && path.startsWith('\\'));
  }

  /** The drive, share or bucket, which `..` never leaves, and the path within it. */
  function split(location: string): [string, string] {
    const plain = location.replace(FILE_PREFIX, '');
    const drive = DRIVE.exec(plain);
    if (drive) {
      const path = plain.slice(drive[0].length).replaceAll('\\', '/');
      return [`${drive[1]?.toUpperCase() ?? ''}:`, `/${path}`];
    }
    const url = URL_PREFIX.exec(plain)?.[0];
    if (!isWindows || (url && !/^file:/i.test(url))) return [url ?? '', plain.slice(url?.length)];
    const path = plain.replaceAll('\\', '/').replace(/^file:\/{2,}/i, '//');
    const [share = '', server = '', name = ''] = SHARE.exec(path) ?? [];
    return namedServers.has(server.toLowerCase())
      ? [`//${server.toLowerCase()}/${name}`, path.slice(share.length)]
      : ['', path];
  }

  /** One spelling for each absolute location: no `file:`, no `.` or `..`, no closing slash. */
  function normalise(location: string): string {
    if (!IRREGULAR.test(location)) return location;
    const [root, path] = split(location);
    if (!/\/\/|\/\.|\/$/.test(path)) return root + path;
    const isBareSlashKept = root === '' || root.endsWith(':');
    return root + posix.normalize(path).replace(isBareSlashKept ? /(?<=.)\/$/ : /\/$/, '');
  }

  function fromWindowsPath(input: string): string {
    const path = input
      .replaceAll('\\', '/')
      .replace(FILE_PREFIX, '')
      .replace(DRIVE, '$1:/')
      .replace(/^(file:\/{2,}|\/\/[?.]\/UNC\/)/i, '//')
      .replace(/^\/\/[?.]\//, '');
    const resolved = system.resolve(path).replaceAll('\\', '/');
    const server = SHARE.exec(resolved)?.[1];
    if (server) namedServers.add(server.toLowerCase());
    return normalise(resolved);
  }

  /** Resolves a typed path or URL. One with a secret is refused, so that nothing echoes it. */
  function toLocation(input: string): string {
    if (/^file:/i.test(input))
      return (isWindows ? fromWindowsPath : normalise)(decodePercents(input));
    if (isUrl(input) && holdsSecret(input)) {
      throw new LakewrightError('invalid-input', 'That URL has a key or a token in it.', {
        hint: `Write ${URL_FORMS}, and give the credentials in a connection or in the environment.`,
      });
    }
    if (isUrl(input)) return normalise(input);
    const expanded = input.replace(/^~(?=$|[/\\])/, () => homedir());
    return isWindows ? fromWindowsPath(expanded) : system.resolve(expanded);
  }

  function join(folder: string, ...parts: string[]): string {
    return normalise([folder, ...parts].join('/'));
  }

  /** The root of a disk or a share is its own parent. */
  function parentOf(location: string): string {
    if (isWindows && SHARE.exec(location)?.[0] === location) return location;
    const parent = location.slice(0, location.lastIndexOf('/'));
    return /^([a-z]:)?$/i.test(parent) ? `${parent}/` : parent;
  }

  return { isAbsolute, normalise, toLocation, join, parentOf };
}

export const { isAbsolute, normalise, toLocation, join, parentOf } = locationsOn(thisSystem);

/** With nothing escaped. A share's server goes into the path, since SQLite takes no host. */
export function toFileUri(location: string): string {
  return `file://${location.startsWith('/') ? '' : '/'}${location}`;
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

export function baseName(location: string): string {
  return location.slice(location.lastIndexOf('/') + 1);
}

/** True also for the folder itself. */
export function isInside(folder: string, location: string): boolean {
  return location === folder || location.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Relative where the location lies inside the folder, and otherwise unchanged. */
export function relativeTo(folder: string, location: string): string {
  return isInside(folder, location) ? location.slice(folder.length).replace(/^\//, '') : location;
}

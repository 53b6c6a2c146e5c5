import { baseName, decodePercents, isAbsolute, join, normalise } from '../../storage/locations';
import type { FileAction, VectorDescriptor } from './actions';

/** Anything in a path that could make it absolute, or that decoding or normalising would change. */
const NEEDS_CARE = /[%:\\]|^[./]|\/[./]|\/$|^$/;
/** The cached prefix for ordinary paths under the last root used, since there can be millions. */
let plain: { root?: string; prefix: string } = { prefix: '' };

/** Paths in the log are URIs, relative to `root` or absolute. */
export function resolvePath(root: string, path: string): string {
  if (!NEEDS_CARE.test(path)) {
    if (root !== plain.root) plain = { root, prefix: join(root, '-').slice(0, -1) };
    return plain.prefix + path;
  }
  const decoded = decodePercents(path);
  return isAbsolute(path) ? normalise(decoded) : join(root, decoded);
}

export function encodePath(path: string): string {
  return path
    .split('/')
    .map((part) => encodeURIComponent(part).replaceAll('%3D', '='))
    .join('/');
}

/** What a URI's path cannot hold. `?` and `#` would end it. */
const UNESCAPED = /[\0- "#<>?[\\\]^`{|}\x7f]|%(?![\da-f]{2})/gi;

/** A logged path as a valid URI of the same file. Most are that already. */
export function escapedPath(path: string): string {
  return path.replace(UNESCAPED, encodeURIComponent);
}

export function vectorId({ storageType, pathOrInlineDv, offset }: VectorDescriptor): string {
  return `${storageType}${pathOrInlineDv}${typeof offset === 'number' ? `@${offset}` : ''}`;
}

/** A logical file's identity, however its path is spelled. It equals the model's `fileKey`. */
export function actionKey(root: string, action: FileAction): string {
  const location = resolvePath(root, action.path);
  return action.deletionVector ? `${location}\0${vectorId(action.deletionVector)}` : location;
}

/** The same for every spelling of a path, so it narrows a search before keys decide. */
export function actionFileName(action: FileAction): string {
  return baseName(decodePercents(action.path));
}

import { baseName, decodePercents, isAbsolute, join, normalise } from '../../storage/locations';
import type { FileAction, VectorDescriptor } from './actions';

/** Paths in the log are URIs, relative to `root` or absolute. */
export function resolvePath(root: string, path: string): string {
  const decoded = decodePercents(path);
  return isAbsolute(path) ? normalise(decoded) : join(root, decoded);
}

export function encodePath(path: string): string {
  return path
    .split('/')
    .map((part) => encodeURIComponent(part).replaceAll('%3D', '='))
    .join('/');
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

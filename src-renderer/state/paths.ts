import { workspace } from './workspace.svelte';

/** From a root, the home folder, a drive or a URL's scheme. */
const ANCHORED = /^([/\\]|~($|[/\\])|[a-z][a-z\d+.-]*:[/\\])/i;

/** Where a new table belongs: the open lake, or without one the home folder. */
export function baseFolder(): string {
  const root = workspace.source?.kind === 'folder' ? workspace.lake.value?.root : undefined;
  if (root === undefined) return '~';
  // A table that was opened by itself is its own lake, and the new one goes beside it.
  return root === workspace.table?.address.table ? root.replace(/(?<!\/)\/[^/]+$/, '') : root;
}

/** A typed path, in full. The engine would start from its working folder, which no window shows. */
export function fullPath(typed: string): string {
  // Windows puts quotes around a copied path.
  const path = typed.trim().replace(/^"(.*)"$/, '$1');
  if (path === '' || ANCHORED.test(path)) return path;
  return `${baseFolder().replace(/\/$/, '')}/${path.replace(/^\.[/\\]/, '')}`;
}

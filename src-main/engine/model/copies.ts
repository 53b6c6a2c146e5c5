import { createHash } from 'node:crypto';
import { fileKey, type DataFile, type FileChanges } from './data-file';
import { deleteKeys } from './deletes';

/**
 * A file that is restored as a copy has a digest of its original path in its name, so that a revert
 * of the commit that wrote the original can still find the rows.
 */

const COPY_MARK = /-copy-([0-9a-f]{20})-[0-9a-f-]{36}(?=(\.\w+)?(#\d+)?$)/;
const LONGEST_STEM = 120;

/** The digest of a file's original path, which the file and all its copies share. */
export function originOf(path: string): string {
  return COPY_MARK.exec(path)?.[1] ?? createHash('sha256').update(path).digest('hex').slice(0, 20);
}

/** A copy's name starts like the original's, so that bounds on paths cover both or neither. */
export function copyName(name: string, origin: string, uuid: string): string {
  const [, stem = '', extension = ''] = /^(.*?)(\.\w+)?$/s.exec(name.replace(COPY_MARK, '')) ?? [];
  return `${stem.slice(0, LONGEST_STEM)}-copy-${origin}-${uuid}${extension}`;
}

export const deleteOrigins = deleteKeys(originOf);

/** Like `fileKey`, but a copy has the same key as its original. */
export function originKey({ location, deletes }: DataFile): string {
  return [originOf(location), ...new Set(deleteOrigins(deletes).sort())].join('\0');
}

/** Separates out the files that were only replaced by copies, keyed by their originals. */
export function separateCopies({ added, removed }: FileChanges): {
  changes: FileChanges;
  copies: Map<string, DataFile>;
} {
  const byOrigin = new Map(added.map((file) => [originKey(file), file]));
  const copies = new Map<string, DataFile>();
  for (const file of removed) {
    const copy = byOrigin.get(originKey(file));
    if (copy) copies.set(fileKey(file), copy);
  }
  const taken = new Set(copies.values());
  return {
    changes: {
      added: added.filter((file) => !taken.has(file)),
      removed: removed.filter((file) => !copies.has(fileKey(file))),
    },
    copies,
  };
}

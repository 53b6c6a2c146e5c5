import { createHash } from 'node:crypto';
import { join } from 'node:path';

/** A recreated table has another id, and a copy another location: neither inherits the file. */
export interface OwnerTable {
  id: string;
  location: string;
}

/** Where the user's own state for one table is kept. */
export function ownedPath(
  dataDir: string | undefined,
  folder: string,
  { id, location }: OwnerTable,
): string {
  const name = createHash('sha256').update(`${id}\0${location}`).digest('hex').slice(0, 32);
  return join(dataDir ?? '', folder, `${name}.json`);
}

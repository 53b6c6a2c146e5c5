import { chmodSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const NOBODY = 65534;

/** Gives a function that undoes it. */
function makeReadOnly(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const folders = [folder, ...names.map((name) => join(folder, name))].filter((path) =>
    statSync(path).isDirectory(),
  );
  // A test's own folder is private.
  if (basename(dirname(folder)).startsWith('lakewright-')) chmodSync(dirname(folder), 0o755);
  for (const path of folders) chmodSync(path, 0o555);
  return () => folders.forEach((path) => chmodSync(path, 0o755));
}

/** Permissions do not bind root, so there the work runs as nobody. `runAs` is for another process. */
export async function whileReadOnly<T>(
  folder: string,
  work: () => Promise<T>,
  runAs: (user: number) => unknown = (user) => process.seteuid(user),
): Promise<T> {
  const undo = makeReadOnly(folder);
  const isRoot = process.getuid() === 0;
  if (isRoot) await runAs(NOBODY);
  try {
    return await work();
  } finally {
    if (isRoot) await runAs(0);
    undo();
  }
}

import { hasCode, invalidInput, notFound } from '../../../contract/errors';
import { join, parentOf, toLocation } from '../../storage/locations';
import { statAll, type Storage } from '../../storage/storage';
import { requireWithin } from '../../util/limits';
import type { Policy } from './policy';
import { readPolicy } from './read';

const FILE_NAMES = ['lakewright.yaml', 'lakewright.yml'];

/** The nearest policy in the folder or above it, as far as the top of its repository. */
async function nearest(storage: Storage, folder: string): Promise<string | undefined> {
  const paths = FILE_NAMES.map((name) => join(folder, name));
  let entries;
  try {
    entries = await statAll(storage, [...paths, join(folder, '.git')]);
  } catch (error) {
    if (hasCode(error, 'outside-roots')) return undefined;
    throw error;
  }
  const [path, other] = paths.filter((_, index) => entries[index]);
  if (other) throw invalidInput(`Both ${path} and ${other} are policies.`, 'Keep one of them.');
  const above = parentOf(folder);
  return path ?? (entries.at(-1) || above === folder ? undefined : nearest(storage, above));
}

/** The named policy, or else the one that governs a migration's file. */
export async function findPolicy(
  storage: Storage,
  named: string | undefined,
  migration: string | null,
): Promise<Policy | null> {
  const path = named
    ? toLocation(named)
    : migration && (await nearest(storage, parentOf(migration)));
  if (!path) return null;
  const entry = await storage.stat(path);
  if (entry?.kind !== 'file')
    throw notFound(`There is no policy file at ${path}.`, 'Name a YAML file.', { path });
  requireWithin('documentBytes', entry.size, `The policy ${path}`);
  return readPolicy(await storage.read(path), path);
}

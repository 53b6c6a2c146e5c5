import { HOUR, type Ownership, type KeptFiles } from '../../model/maintenance';
import { baseName, join } from '../../storage/locations';
import { readSkipped } from '../../storage/skipped';
import type { Storage } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import type { InventoryFile } from './inventory';

const TABLE_FILE = /\.(?:parquet|orc|avro|bin|puffin|stats|metadata\.json(?:\.gz)?)$/i;
/** Writers put a UUID in each name. A copy that a file manager made has a space in it. */
const WRITER_NAME = /^\S*[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}\S*$/i;
/** How far the times of files that were written together may lie apart. */
const LEEWAY = HOUR;

const REASONS = {
  'other-files': 'for being of a kind that no table holds',
  'skipped-files': 'for having been skipped when the folder was converted',
  'other-folders': "for lying in a folder that the table's writers do not use",
  'older-files': 'for having been in the folder before the table was',
  'plain-job': 'for perhaps being the output of a job that wrote past the table and left _SUCCESS',
  'other-names': "for having a name that no table's writer gives",
};

/** A Parquet file without its footer, which is what an interrupted write leaves. */
async function isTorn(storage: Storage, { location, entry }: InventoryFile): Promise<boolean> {
  if (!location.endsWith('.parquet')) return false;
  if (entry.size < 4) return true;
  const end = await storage.read(location, { offset: entry.size - 4, length: 4 });
  return !['PAR1', 'PARE'].includes(new TextDecoder().decode(end));
}

/** Among the unneeded files, those that cannot be shown to belong to this table. */
export async function notItsOwn(
  storage: Storage,
  root: string,
  files: InventoryFile[],
  { named, writesIn, createdAt, mayHaveAdopted }: Ownership,
  task: Task,
): Promise<KeptFiles[]> {
  const skipped = await readSkipped(storage, root);
  const plainJobEnded = (await storage.stat(join(root, '_SUCCESS')))?.modified ?? 0;
  // With no record of the files that a conversion skipped, any file of that time may be one.
  const isUnrecorded = mayHaveAdopted && !skipped && createdAt.length > 0;
  const unlikeItsWrites = ({ path, entry: { modified } }: InventoryFile) => {
    if (createdAt.length > 0 && modified < Math.min(...createdAt) - LEEWAY) return 'older-files';
    if (modified <= plainJobEnded) return 'plain-job';
    return WRITER_NAME.test(baseName(path)) ? null : 'other-names';
  };

  const doubt = async (file: InventoryFile): Promise<keyof typeof REASONS | null> => {
    task.signal.throwIfAborted();
    const { location, path, entry } = file;
    if (named.has(location)) return null;
    if (skipped?.has(path)) return 'skipped-files';
    if (!TABLE_FILE.test(path)) return 'other-files';
    if (!writesIn(location)) return 'other-folders';
    if (isUnrecorded && entry.modified <= Math.max(...createdAt) + LEEWAY) return 'older-files';
    const unlike = unlikeItsWrites(file);
    return unlike && !(await isTorn(storage, file)) ? unlike : null;
  };
  const doubts = await mapBounded(files, doubt);
  return Object.entries(REASONS).map(([code, reason]) => ({
    code,
    reason,
    locations: new Set(files.filter((_, index) => doubts[index] === code).map((f) => f.location)),
  }));
}

import { lastResort } from '../../../contract/doctor-text';
import { brokenTable, filesMissing, hasCode, LakewrightError } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { IntentOf } from '../../../contract/intents';
import { plural } from '../../../contract/text';
import type { DataFile } from '../../model/data-file';
import type { RepairableTable } from '../../model/doctor';
import { collectFiles } from '../../model/file-sets';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { relativeTo } from '../../storage/locations';
import type { Task } from '../../util/task';
import { CheckFailures } from '../doctor/check-failures';
import { examine } from '../doctor/examine';
import { isUnreadable } from '../doctor/file-faults';
import { FileInspector } from '../doctor/file-inspector';
import type { Tables } from '../tables';
import { rowsRestated } from './commit';
import { canMend } from './selection';

/** Which version a salvage copies, and which of its files. */

type Intent = IntentOf<'salvage'>;

const VERSIONS_TO_TRY = 100;

export const leavingOut = {
  cli: 'Add --accept lossy',
  window: 'Tick “Leave out files that cannot be read”',
};

export interface Source {
  snapshot: Snapshot;
  sound: DataFile[];
  lost: DataFile[];
  /** What the sound files' true row counts add to their recorded ones. */
  recounted: number | null;
}

/** Only decoding finds a spoilt page, so a salvage that leaves out bad files decodes them all. */
async function sorted(
  { context }: Tables,
  snapshot: Snapshot,
  decodes: boolean,
  task: Task,
): Promise<Source> {
  const obstacles = new CheckFailures();
  const files = await collectFiles(snapshot.files(task));
  const faults = await new FileInspector(context, snapshot.schema, obstacles, task).faults(
    files,
    () => decodes,
    'footers',
  );
  const [obstacle] = obstacles.errors;
  if (obstacle) throw LakewrightError.from(obstacle);
  const lost = new Set(faults.filter(isUnreadable).map(({ file }) => file));
  const corrected = faults.flatMap(({ file, correction }) =>
    correction && !lost.has(file) ? [{ file, ...correction }] : [],
  );
  const { recounted } = rowsRestated({ corrected, salvaged: [] });
  return { snapshot, sound: files.filter((file) => !lost.has(file)), lost: [...lost], recounted };
}

/** Why no version can be copied. Doctor is named only if it has a repair on offer. */
async function nothingToCopy(
  { context }: Tables,
  repairable: RepairableTable,
  cause: LakewrightError,
  task: Task,
): Promise<LakewrightError> {
  const found = await examine(context, repairable, {}, task);
  const { readableVersion } = found.examination;
  const hint =
    readableVersion !== null
      ? withParts`Version ${readableVersion} is the newest that reads${{ cli: `: salvage it with --at ${readableVersion}` }}.`
      : canMend(found)
        ? withParts`No version can be read until the table is repaired. Run ${{ action: 'doctor' }} to see the repairs on offer.`
        : lastResort(found.examination);
  return brokenTable(`Cannot salvage the table. ${cause.message}`, hint, { path: cause.data.path });
}

/** The version asked for, or else the newest whose files are all there. */
async function chooseSource(
  tables: Tables,
  table: Table,
  { at, accept }: Intent,
  task: Task,
): Promise<Source> {
  const start = at ?? (await table.status(task)).version ?? undefined;
  const newest = await sorted(tables, await table.snapshot(start, task), accept === 'lossy', task);
  const [lost] = newest.lost;
  if (!lost || accept === 'lossy') return newest;
  let { parent } = newest.snapshot;
  for (let tried = 0; at === undefined && parent !== null && tried < VERSIONS_TO_TRY; tried++) {
    try {
      const source = await sorted(tables, await table.snapshot(parent, task), false, task);
      if (source.lost.length === 0 && source.sound.length > 0) return source;
      ({ parent } = source.snapshot);
    } catch (error) {
      if (!hasCode(error, 'broken-table', 'version-unavailable')) throw error;
      break;
    }
  }
  throw filesMissing(
    `Cannot salvage ${table.traits.versionNoun} ${newest.snapshot.version ?? ''} whole: ${plural(newest.lost.length, 'file')} cannot be read, such as ${relativeTo(table.location, lost.location)}.`,
    withParts`${leavingOut} to copy the rest${{ cli: ', or name another version with --at', window: '' }}.`,
    { path: lost.location },
  );
}

export async function openSource(
  tables: Tables,
  repairable: RepairableTable,
  intent: Intent,
  task: Task,
): Promise<{ table: Table; source: Source }> {
  try {
    const table = await tables.open(repairable.address, task);
    return { table, source: await chooseSource(tables, table, intent, task) };
  } catch (error) {
    if (!hasCode(error, 'broken-table')) throw error;
    throw await nothingToCopy(tables, repairable, error, task);
  }
}

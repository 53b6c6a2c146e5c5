import { hasCode, LakewrightError } from '../../../contract/errors';
import { mapBounded } from '../../model/concurrency';
import type { Task } from '../../model/context';
import { baseName } from '../../storage/locations';
import { readMetadataFile } from '../catalogs';
import { listAt, numberAt, textAt } from '../catalogs/metadata/fields';
import { isMetadataName } from '../catalogs/metadata/file';
import type { TableState } from '../state';

const FILES_AT_ONCE = 8;

/**
 * Two tables can have one folder, as after a rename or a registration in a second catalog. Only
 * the metadata files that this table does not name can give that away.
 */
export async function requireSoleOwner(
  { services, metadata, loaded, locations }: TableState,
  listed: string[],
  task: Task,
): Promise<void> {
  const own = new Set(
    [
      loaded.metadataLocation,
      ...metadata.metadataLog.map(({ path }) => locations.resolve(path)),
    ].map(baseName),
  );
  const oldestLogged = metadata.metadataLog[0]?.timestamp ?? metadata.lastUpdated;
  const refusal = (path: string, whose: string) =>
    new LakewrightError(
      'unsafe-operation',
      `Cannot clean up ${loaded.location}: ${path} belongs to ${whose}.`,
      {
        path,
        hint: "A clean-up could take that table's files for leftovers. If it is no longer used, move its metadata files out of the folder.",
      },
    );
  const inspect = async (location: string): Promise<void> => {
    task.signal.throwIfAborted();
    const other = await readMetadataFile(services.storage, location).catch((error: unknown) => {
      // A writer that crashed leaves a torn file.
      if (!hasCode(error, 'broken-table')) throw error;
    });
    if (!other) return;
    const uuid = textAt(other, 'table-uuid') ?? metadata.uuid;
    if (uuid !== metadata.uuid) throw refusal(location, 'another table');
    // A commit that lost was built on one of our files. One built on a stranger's has a history.
    const parent = listAt(other, 'metadata-log').at(-1);
    const isOurs = own.has(baseName(textAt(parent, 'metadata-file') ?? ''));
    if (!isOurs && (numberAt(parent, 'timestamp-ms') ?? 0) > oldestLogged)
      throw refusal(location, 'a fork of the table, perhaps in another catalog');
  };
  const strangers = listed.filter(
    (one) => isMetadataName(baseName(one)) && !own.has(baseName(one)),
  );
  await mapBounded(strangers, inspect, FILES_AT_ONCE);
}

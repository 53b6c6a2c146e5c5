import { readFile, rm } from 'node:fs/promises';
import { hasCode } from '../../../../contract/errors';
import type { EngineContext } from '../../../context';
import type { ParquetSettings } from '../../../model/write-properties';
import { readParquetSql } from '../../../scan/parquet-schema';
import { parquetPaths } from '../../../scan/presence';
import type { Task } from '../../../util/task';
import { compressionSql } from '../../../writer/parquet-files';
import { damaged, readTableFile } from '../../damage';
import { FILE_PATH_FIELD, POSITION_FIELD, type ContentFile } from '../../manifests/layout';
import { joinPuffin, REFERENCED_FILE, splitPuffin } from '../puffin';

export interface MovedDeletes {
  bytes: Uint8Array;
  /** The data files that the delete file names, in order. Empty for deletion vectors. */
  targets: string[];
}

type Move = (recorded: string) => string;

/** Blobs keep their offsets. Readers use the manifest, so an unreadable footer stays as it is. */
export function moveVectors(
  { storage }: EngineContext,
  location: string,
  move: Move,
): Promise<MovedDeletes> {
  return readTableFile(storage, { kind: 'deletion vector in', location }, (bytes) => {
    const puffin = splitPuffin(bytes);
    for (const { properties } of puffin?.footer.blobs ?? []) {
      const target = properties?.[REFERENCED_FILE];
      if (properties && target !== undefined) properties[REFERENCED_FILE] = move(target);
    }
    return { bytes: puffin ? joinPuffin(puffin.body, puffin.footer) : bytes, targets: [] };
  });
}

/** Leaves out the optional copies of the deleted rows, which no reader needs. */
export async function movePositions(
  { storage, database }: EngineContext,
  { location, file, parquet }: { location: string; file: ContentFile; parquet: ParquetSettings },
  move: Move,
  task: Task,
): Promise<MovedDeletes> {
  const { file_format: fileFormat, file_size_in_bytes: size, record_count: records } = file;
  const scratch = await database.scratchPath();
  try {
    return await database.withSession(task, async (session) => {
      const source = await readParquetSql(
        session,
        await parquetPaths(session, storage, [{ location, fileFormat, size, records }]),
      );
      const paths = (await session.rows(`SELECT DISTINCT file_path::VARCHAR FROM ${source}`))
        .flat()
        .map(String);
      const moves = await session.temporaryTable(
        'recorded VARCHAR, moved VARCHAR',
        paths.map((path) => [path, move(path)]),
      );
      await session.run(
        `COPY (SELECT moved AS file_path, pos FROM ${source} JOIN ${moves} ON recorded = file_path::VARCHAR ORDER BY ALL)
         TO $1 (FORMAT parquet, ${compressionSql(parquet)}, FIELD_IDS {file_path: ${FILE_PATH_FIELD}, pos: ${POSITION_FIELD}})`,
        [scratch],
      );
      const targets = paths.map(move).sort((a, b) => Buffer.from(a).compare(Buffer.from(b)));
      return { bytes: await readFile(scratch), targets };
    });
  } catch (error) {
    if (!hasCode(error, 'query-failed', 'files-missing')) throw error;
    throw damaged('position delete file', location, 'it is missing or corrupt', error);
  } finally {
    await rm(scratch, { force: true });
  }
}

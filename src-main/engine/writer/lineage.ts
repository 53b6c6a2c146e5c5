import type { Session } from '../duckdb/session';
import { FILE_COLUMN, ROW_COLUMN } from '../duckdb/sql';
import type { DataFile } from '../model/data-file';
import type { Schema } from '../model/schema';
import type { Snapshot } from '../model/snapshot';
import type { Lineage } from '../model/writing';
import type { FilePart } from '../scan/row-groups';
import { scan } from '../scan/scan';
import type { Storage } from '../storage/storage';

export const ID_COLUMN = '__lakewright_id';
export const VERSION_COLUMN = '__lakewright_version';

export function lineageOf(snapshot: Snapshot): Lineage | undefined {
  return snapshot.refusals.append ? undefined : snapshot.layout().writeConstraints.lineage;
}

/** The lineage, if a row's id can be relied on to outlast updates and compactions. */
export function rowTrackingOf(snapshot: Snapshot): Lineage | undefined {
  const lineage = lineageOf(snapshot);
  return lineage?.isPreserved ? lineage : undefined;
}

/** A scan that also has `ID_COLUMN` and `VERSION_COLUMN`, which are null without row tracking. */
export async function scanWithLineage(
  session: Session,
  storage: Storage,
  files: DataFile[],
  schema: Schema,
  lineage: Lineage | undefined,
  part?: FilePart,
): Promise<string> {
  if (!lineage) {
    const { sql } = await scan(session, storage, files, schema, part);
    return `SELECT *, CAST(NULL AS BIGINT) AS ${ID_COLUMN}, CAST(NULL AS BIGINT) AS ${VERSION_COLUMN} FROM (${sql})`;
  }
  const { sql, columns } = await scan(
    session,
    storage,
    files,
    [...schema, lineage.id, lineage.version],
    part,
  );
  const [id = '', version = ''] = columns.slice(-2);
  const origins = await session.temporaryTable(
    'file INTEGER, first_id BIGINT, version BIGINT',
    files.map((file, index) => {
      const origin = lineage.originOf(file);
      return [index, origin.firstId, origin.version];
    }),
  );
  return `SELECT scanned.* EXCLUDE (${id}, ${version}),
      coalesce(scanned.${id}, origin.first_id + ${ROW_COLUMN}) AS ${ID_COLUMN},
      coalesce(scanned.${version}, origin.version) AS ${VERSION_COLUMN}
    FROM (${sql}) AS scanned LEFT JOIN ${origins} AS origin ON origin.file = ${FILE_COLUMN}`;
}

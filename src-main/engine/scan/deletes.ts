import type { DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN, ROW_COLUMN } from '../duckdb/sql';
import { groupBy } from '../model/collections';
import type { DataFile, EqualityDeletes } from '../model/data-file';
import type { Field, FieldPath } from '../model/schema';
import type { Storage } from '../storage/storage';
import { fileRelation } from './file-relation';
import { parquetPaths } from './presence';

const POSITIONS_PER_BATCH = 65_536;

/** Conditions on a file relation called `scanned` that keep only live rows. */
export interface LiveRowFilter {
  conditions: string[];
  /** Fields that the relation must also hold, after the caller's own. */
  extraFields: Field[];
  /** The files that the conditions read when they run. */
  paths: string[];
}

async function* positionRows(files: DataFile[]): AsyncGenerator<DuckDBValue[][]> {
  let rows: DuckDBValue[][] = [];
  for (const [index, file] of files.entries()) {
    for (const deletes of file.deletes) {
      if (deletes.kind !== 'positions') continue;
      for (const position of Array.from(await deletes.positions())) {
        if (rows.push([index, BigInt(position)]) < POSITIONS_PER_BATCH) continue;
        yield rows;
        rows = [];
      }
    }
  }
  yield rows;
}

/** The top-level field of a path, with every struct cut down to the next step of it. */
function pruned(path: FieldPath): Field {
  return path.reduceRight((child, parent) => ({
    ...parent,
    type: { kind: 'struct', fields: [child] },
  }));
}

function leafSql(column: string, path: FieldPath): string {
  return path.slice(1).reduce((sql) => `struct_extract_at(${sql}, 1)`, column);
}

interface EqualityUse {
  file: number;
  deletes: EqualityDeletes;
}

/** `uses` all compare the same columns. */
async function addEqualityDeletes(
  session: Session,
  storage: Storage,
  uses: EqualityUse[],
  filter: LiveRowFilter,
  fieldCount: number,
): Promise<void> {
  const columns = uses[0]?.deletes.columns ?? [];
  const byDeleteFile = groupBy(uses, (use) => use.deletes.location);
  const deleteFiles = byDeleteFile.flatMap(([first]) => (first ? [first.deletes] : []));
  const paths = await parquetPaths(session, storage, deleteFiles);
  const applies = await session.temporaryTable(
    'data_file INTEGER, delete_file INTEGER',
    byDeleteFile.flatMap((group, index) => group.map((use) => [use.file, index])),
  );
  const fields = columns.map(pruned);
  const keys = await fileRelation(
    session,
    paths.map((path) => ({ path, constant: () => undefined })),
    fields,
  );
  const firstColumn = fieldCount + filter.extraFields.length;
  const equalities = columns.map(
    (path, index) =>
      ` AND ${leafSql(`gone.c${index}`, path)} IS NOT DISTINCT FROM ${leafSql(`scanned.c${firstColumn + index}`, path)}`,
  );
  filter.conditions.push(`NOT EXISTS (
    FROM (${keys}) AS gone JOIN ${applies} ON delete_file = gone.${FILE_COLUMN}
    WHERE data_file = scanned.${FILE_COLUMN}${equalities.join('')})`);
  filter.extraFields.push(...fields);
  filter.paths = filter.paths.concat(paths);
}

export async function liveRowFilter(
  session: Session,
  storage: Storage,
  files: DataFile[],
  fieldCount: number,
): Promise<LiveRowFilter> {
  const filter: LiveRowFilter = { conditions: [], extraFields: [], paths: [] };
  if (files.some((file) => file.deletes.some((deletes) => deletes.kind === 'positions'))) {
    const table = await session.temporaryTable(
      'file INTEGER, position BIGINT',
      positionRows(files),
    );
    filter.conditions.push(`NOT EXISTS (
      FROM ${table} AS gone WHERE gone.file = scanned.${FILE_COLUMN} AND gone.position = scanned.${ROW_COLUMN})`);
  }
  const uses = files.flatMap((dataFile, file) =>
    dataFile.deletes.flatMap((deletes) => (deletes.kind === 'equality' ? [{ file, deletes }] : [])),
  );
  const columnsOf = ({ deletes }: EqualityUse) =>
    JSON.stringify(deletes.columns.map((path) => path.map((field) => field.identity)));
  for (const alike of groupBy(uses, columnsOf)) {
    await addEqualityDeletes(session, storage, alike, filter, fieldCount);
  }
  return filter;
}

import type { Session } from '../duckdb/session';
import { FILE_COLUMN } from '../duckdb/sql';
import type { DataFile, EqualityDeletes } from '../model/data-file';
import type { Field, FieldPath } from '../model/schema';
import type { Storage } from '../storage/storage';
import { groupBy } from '../util/collections';
import { fileRelation } from './file-relation';
import { parquetPaths } from './presence';

/** Conditions on a file relation called `scanned` that leave out what equality deletes match. */
export interface EqualityFilter {
  conditions: string[];
  /** Fields that the relation must also hold, after the caller's own. */
  extraFields: Field[];
  /** The files that the conditions read when they run. */
  paths: string[];
}

/** The top-level field of a path, with every struct cut down to the next step of it. */
export function pruned(path: FieldPath): Field {
  return path.reduceRight((child, parent) => ({
    ...parent,
    type: { kind: 'struct', fields: [child] },
  }));
}

/** The leaf of a column that was read as `pruned(path)`. */
export function leafSql(column: string, path: FieldPath): string {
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
  filter: EqualityFilter,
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

export async function equalityFilter(
  session: Session,
  storage: Storage,
  files: DataFile[],
  fieldCount: number,
): Promise<EqualityFilter> {
  const filter: EqualityFilter = { conditions: [], extraFields: [], paths: [] };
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

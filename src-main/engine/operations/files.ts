import { notFound, notSupported } from '../../contract/errors';
import type {
  DeleteInfo,
  FileDetail,
  FileInfo,
  FilePage,
  ParquetFooter,
} from '../../contract/files';
import type { EngineContext } from '../context';
import { isParquet, liveRows, type DataFile } from '../model/data-file';
import { MOST_NAMED, storedDeletes, type Deletes } from '../model/deletes';
import type { FilterSide } from '../model/file-index';
import { formatScalar } from '../model/scalars';
import { leavesOf, pathName, jsonTypeName } from '../model/schema';
import type { Page, Snapshot } from '../model/snapshot';
import type { Table } from '../model/table';
import { readFooter } from '../scan/footer';
import { parquetPaths } from '../scan/presence';
import { footerRanges } from '../scan/row-groups';
import { baseName, relativeTo } from '../storage/locations';
import type { Task } from '../util/task';
import type { Selection } from './selection';

function deleteInfo(table: Pick<Table, 'location'>, deletes: Deletes): DeleteInfo[] {
  if (deletes.kind === 'equality' && deletes.length > MOST_NAMED) {
    const { label, shared, length } = deletes;
    let bytes = 0;
    for (let place = 0; place < length; place++) bytes += shared[place]?.size ?? 0;
    return [{ kind: label, path: null, bytes, rows: null, files: length }];
  }
  return storedDeletes([{ deletes: [deletes] }]).map((one) => ({
    kind: one.label,
    path: one.location === null ? null : relativeTo(table.location, one.location),
    bytes: one.size,
    rows: one.kind === 'positions' ? one.count : null,
  }));
}

export function fileInfo(table: Pick<Table, 'location'>, file: DataFile): FileInfo {
  const zoneless = file.zonelessValues?.() ?? [];
  return {
    path: relativeTo(table.location, file.location),
    bytes: file.size,
    rows: liveRows(file),
    partition: file.partition().map(({ name, value }, index) => ({
      name,
      value: zoneless.find(({ place }) => place === index)?.text ?? value,
    })),
    deletes: file.deletes.flatMap((deletes) => deleteInfo(table, deletes)),
  };
}

export async function filePage(
  table: Table,
  { snapshot, filter }: Selection,
  { show, offset, limit }: Page & { show: FilterSide },
  task: Task,
): Promise<FilePage> {
  const page = await snapshot.index.page(filter, { side: show, offset, limit }, task);
  const { kept, skipped } = page;
  return {
    version: snapshot.version,
    files: page.files.map(({ file, isKept }) => ({ ...fileInfo(table, file), skipped: !isKept })),
    total: show === 'all' ? kept.files + skipped.files : page[show].files,
    kept,
    skipped,
  };
}

/** Only a file of that version can be named, so a caller cannot have any other read. */
async function findFile(
  table: Table,
  snapshot: Snapshot,
  path: string,
  task: Task,
): Promise<DataFile> {
  for await (const batch of snapshot.index.named(baseName(path), task)) {
    const found = batch.find((file) => relativeTo(table.location, file.location) === path);
    if (found) return found;
  }
  throw notFound(
    `${path} is not a data file of this ${table.traits.versionNoun}.`,
    'Choose a file from the list.',
    { path },
  );
}

export async function fileDetail(
  table: Table,
  snapshot: Snapshot,
  path: string,
  task: Task,
): Promise<FileDetail> {
  const file = await findFile(table, snapshot, path, task);
  const statistics = leavesOf(snapshot.schema).flatMap(({ path: column, type }) => {
    const { min, max, nulls } = file.statistics(column);
    if (min === undefined && max === undefined && nulls === undefined) return [];
    const [least = null, greatest = null] = [min, max].map((bound) =>
      bound === undefined ? null : formatScalar(type, bound),
    );
    return [
      {
        column: pathName(column),
        type: jsonTypeName(type),
        min: least,
        max: greatest,
        nulls: nulls ?? null,
      },
    ];
  });
  return {
    ...fileInfo(table, file),
    location: file.location,
    physicalRows: file.records,
    statistics,
  };
}

export async function fileFooter(
  { storage, database }: EngineContext,
  table: Table,
  snapshot: Snapshot,
  { path, ...rowGroups }: Page & { path: string },
  task: Task,
): Promise<ParquetFooter> {
  const file = await findFile(table, snapshot, path, task);
  if (!isParquet(file)) {
    throw notSupported(
      `This file is ${file.fileFormat.toUpperCase()}, so it has no Parquet footer.`,
      'Its recorded counts are under Statistics.',
      { path: file.location },
    );
  }
  return database.withSession(task, async (session) => {
    const [local = ''] = await parquetPaths(
      session,
      storage,
      [file],
      await footerRanges(storage, file),
    );
    return readFooter(session, local, rowGroups, file.honoursLegacyCalendar);
  });
}

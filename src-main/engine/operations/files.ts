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
import {
  filesOf,
  MOST_NAMED,
  type Deletes,
  type EqualityDeletes,
  type StoredDeletes,
} from '../model/deletes';
import type { FilterSide } from '../model/file-index';
import { formatScalar } from '../model/scalars';
import { leavesOf, pathName, jsonTypeName } from '../model/schema';
import type { Page, Snapshot } from '../model/snapshot';
import type { Table } from '../model/table';
import { readFooter } from '../scan/footer';
import { parquetPaths } from '../scan/presence';
import { footerRanges } from '../scan/row-groups';
import { baseName, relativeTo } from '../storage/locations';
import { sumOf } from '../util/collections';
import type { Task } from '../util/task';
import type { Selection } from './selection';

export interface FileListing extends Page {
  /** Names every equality delete file, where a long list would otherwise be one entry. */
  everyDelete?: boolean;
}

/** Describes files. They share the entries for their delete files, since pairs run to millions. */
export function fileDescriber(table: Pick<Table, 'location'>, everyDelete = false) {
  const infoOf = (one: StoredDeletes): DeleteInfo => ({
    kind: one.label,
    path: one.location === null ? null : relativeTo(table.location, one.location),
    bytes: one.size,
    rows: one.kind === 'positions' ? one.count : null,
  });
  const lists = new Map<EqualityDeletes['shared'], DeleteInfo[]>();
  const entriesOf = (deletes: Deletes): DeleteInfo[] => {
    if (deletes.kind === 'positions') return [infoOf(deletes)];
    const { label, shared, length } = deletes;
    if (length > MOST_NAMED && !everyDelete) {
      const bytes = sumOf(filesOf(deletes), ({ size }) => size);
      return [{ kind: label, path: null, bytes, rows: null, files: length }];
    }
    const known = lists.get(shared) ?? [];
    lists.set(shared, known);
    for (const one of shared.slice(known.length, length)) known.push(infoOf(one));
    return known.slice(0, length);
  };
  return (file: DataFile): FileInfo => {
    const zoneless = file.zonelessValues?.() ?? [];
    return {
      path: relativeTo(table.location, file.location),
      bytes: file.size,
      rows: liveRows(file),
      partition: file.partition().map(({ name, value }, index) => ({
        name,
        value: zoneless.find(({ place }) => place === index)?.text ?? value,
      })),
      deletes: file.deletes.flatMap(entriesOf),
    };
  };
}

export async function filePage(
  table: Table,
  { snapshot, filter }: Selection,
  { show, offset, limit, everyDelete }: FileListing & { show: FilterSide },
  task: Task,
): Promise<FilePage> {
  const page = await snapshot.index.page(filter, { side: show, offset, limit }, task);
  const { kept, skipped } = page;
  const describe = fileDescriber(table, everyDelete);
  return {
    version: snapshot.version,
    files: page.files.map(({ file, isKept }) => ({ ...describe(file), skipped: !isKept })),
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
    ...fileDescriber(table)(file),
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

import { hasCode } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { Session } from '../../duckdb/session';
import type { Schema } from '../../model/schema';
import { groupBySchema, storedColumns, type StoredColumn } from '../../scan/parquet-schema';
import { footerRange } from '../../scan/parquet-wasm';
import { parquetFields } from '../../sources/parquet-reader';
import type { Storage } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import type { FolderFindings, ListedFile } from './listing';

const MAGIC = 'PAR1';
const BATCH_FILES = 256;
/** Readers take more than the footer in their first read of a file's end. */
const READ_AHEAD = 2 ** 18;

/** Shared by all the files that have the very same columns. */
export interface Shape {
  columns: StoredColumn[];
  schema: Schema;
}

export interface ParquetFile extends ListedFile {
  records: number;
  shape: Shape;
}

type Local = ListedFile & { path: string };

/** A local file with at least the footer, or why there is none. */
async function withFooter(storage: Storage, file: ListedFile): Promise<Local | 'torn' | 'foreign'> {
  const { location, entry } = file;
  if (entry.size === 0) return 'torn';
  const head = { offset: 0, length: MAGIC.length };
  const hasHead = Buffer.from(await storage.read(location, head)).toString('latin1') === MAGIC;
  if (!hasHead) return /\.(parquet|parq|pq)$/i.test(location) ? 'torn' : 'foreign';
  const footer = await footerRange(storage, location, entry.size);
  if (!footer) return 'torn';
  const offset = Math.max(0, footer.offset - READ_AHEAD);
  const ranges = [head, { offset, length: entry.size - offset }];
  return { ...file, path: await storage.localPath(location, { entry, ranges }) };
}

async function describe(
  session: Session,
  files: Local[],
  shapes: Map<string, Shape>,
): Promise<ParquetFile[]> {
  const paths = files.map(({ path }) => path);
  const list = await session.fileList(paths);
  // A file cut in the middle keeps a valid footer, whose column sizes then exceed the file's.
  const rows = await session.rows(`
    SELECT file_name, num_rows, coalesce(reach, 0) FROM parquet_file_metadata(${list}) LEFT JOIN (
      SELECT file_name, sum(total_compressed_size) AS reach FROM parquet_metadata(${list}) GROUP BY ALL
    ) USING (file_name)`);
  const facts = new Map(
    rows.map(([name, records, reach]) => [
      String(name),
      { records: Number(records), reach: Number(reach) },
    ]),
  );
  const shapeOf = new Map<string, Shape>();
  for (const group of await groupBySchema(session, paths)) {
    const columns = await storedColumns(session, group);
    const key = JSON.stringify([group.root.children, columns.map(({ type }) => type.toString())]);
    const shape = shapes.get(key) ?? { columns, schema: parquetFields(columns) };
    shapes.set(key, shape);
    for (const path of group.paths) shapeOf.set(path, shape);
  }
  return files.flatMap(({ path, ...file }) => {
    const [fact, shape] = [facts.get(path), shapeOf.get(path)];
    return fact && shape && fact.reach < file.entry.size
      ? [{ ...file, records: fact.records, shape }]
      : [];
  });
}

/** One bad footer fails a whole query, so a failed batch is bisected to find it. */
async function describeSound(
  session: Session,
  files: Local[],
  shapes: Map<string, Shape>,
): Promise<ParquetFile[]> {
  try {
    return files.length === 0 ? [] : await describe(session, files, shapes);
  } catch (error) {
    if (!hasCode(error, 'query-failed')) throw error;
    if (files.length === 1) return [];
    const half = Math.ceil(files.length / 2);
    return [
      ...(await describeSound(session, files.slice(0, half), shapes)),
      ...(await describeSound(session, files.slice(half), shapes)),
    ];
  }
}

/** The files whose footers are whole. The others go into `findings`. */
export async function readFooters(
  session: Session,
  storage: Storage,
  files: ListedFile[],
  findings: FolderFindings,
): Promise<ParquetFile[]> {
  const [sound, foreign, shapes] = [
    [] as ParquetFile[],
    new Set<string>(),
    new Map<string, Shape>(),
  ];
  for (let start = 0; start < files.length; start += BATCH_FILES) {
    session.task.report({ label: 'Reading footers', fraction: start / files.length });
    const batch = await mapBounded(files.slice(start, start + BATCH_FILES), async (file) => {
      const found = await withFooter(storage, file);
      if (found === 'foreign') foreign.add(file.location);
      return typeof found === 'string' ? [] : [found];
    });
    sound.push(...(await describeSound(session, batch.flat(), shapes)));
  }
  const whole = new Set(sound.map(({ location }) => location));
  const bad = files.map(({ location }) => location).filter((location) => !whole.has(location));
  const torn = bad.filter((location) => !foreign.has(location));
  findings.about(torn, {
    code: 'torn-file',
    needs: 'skipBadFiles',
    message: `${plural(torn.length, 'file')} cannot be read: empty, cut short or damaged.`,
    hint: 'Copy or write each again. Without it, its rows are missing from the table.',
  });
  findings.about(
    bad.filter((location) => foreign.has(location)),
    {
      code: 'foreign-file',
      needs: 'skipBadFiles',
      message: `The folder has ${plural(foreign.size, 'file')} in another format than Parquet.`,
      hint: 'Its rows, if it has any, are missing from the table.',
    },
  );
  return sound;
}

import { hasCode } from '../../../contract/errors';
import { count, plural } from '../../../contract/text';
import type { Session } from '../../duckdb/session';
import type { DataFile } from '../../model/data-file';
import { lossOf } from '../../model/findings';
import type { Schema } from '../../model/schema';
import { isCorrupt, isQueryFailure, reasonOf } from '../../scan/corruption';
import { fileRelation } from '../../scan/file-relation';
import type { FilePart } from '../../scan/row-groups';
import { deletedIn } from '../../scan/row-masks';
import { scan } from '../../scan/scan';
import { inBatch } from '../../storage/storage';
import { sumOf } from '../../util/collections';
import { PastLimit, rethrowPastLimit } from '../../util/limits';
import type { CommitFix, FileCheckInput } from './commit-fix';
import { rewriteOf } from './rewriting';

interface RowGroups {
  total: number;
  records: number;
  spoilt: number;
  /** Runs of row groups that decode. */
  sound: FilePart[];
  /** Set if a row group that DuckDB cannot decode is not shown to be corrupt. */
  isInDoubt: boolean;
}

/** None where the footer is lost, since nothing else says where they lie. */
async function rowGroupSizes(session: Session, path: string): Promise<number[]> {
  try {
    const rows = await session.rows(`
      SELECT any_value(row_group_num_rows) FROM parquet_metadata(${await session.fileList([path])})
      GROUP BY row_group_id ORDER BY row_group_id`);
    return rows.map(([size]) => Number(size));
  } catch (error) {
    if (isQueryFailure(error)) return [];
    throw error;
  }
}

async function sortRowGroups(
  session: Session,
  file: DataFile,
  path: string,
  schema: Schema,
): Promise<RowGroups> {
  const sizes = await rowGroupSizes(session, path);
  const groups: RowGroups = {
    total: sizes.length,
    records: sumOf(sizes, (rows) => rows),
    spoilt: 0,
    sound: [],
    isInDoubt: false,
  };
  const local = { path, constant: file.constant.bind(file) };
  let firstRow = 0;
  for (const [index, rows] of sizes.length > 1 ? sizes.entries() : []) {
    const part = { firstRow: (firstRow += rows) - rows, rows };
    try {
      const relation = await fileRelation(session, [local], schema, part);
      await session.rows(`SELECT max(hash(COLUMNS(*))) FROM (${relation})`);
      const last = groups.sound.at(-1);
      if (last && last.firstRow + last.rows === part.firstRow) last.rows += rows;
      else groups.sound.push(part);
    } catch (error) {
      rethrowPastLimit(error, 'file', file.location);
      if (hasCode(error, 'broken-table', 'unsupported')) return { ...groups, sound: [] };
      groups.spoilt++;
      groups.isInDoubt ||= !(await isCorrupt(path, reasonOf(error, path), session.task, index));
    }
  }
  return groups;
}

/**
 * A fix that writes the live rows of a torn file's sound row groups to new files. Null if it has
 * none. A string says why they cannot be kept, in which case the file must not be given up.
 */
export async function keepingSoundRowGroups(
  input: FileCheckInput,
  file: DataFile,
): Promise<CommitFix | string | null> {
  const { context, task, root, repairedState } = input;
  const { storage, database } = context;
  const { schema } = repairedState;
  const work = async (session: Session) => {
    const path = await storage.localPath(file.location, { signal: task.signal });
    const { total, records, spoilt, sound, isInDoubt } = await sortRowGroups(
      session,
      file,
      path,
      schema,
    );
    if (sound.length === 0) return null;
    const whole = `${count(total - spoilt)} of its ${count(total)} row groups are sound, so no repair gives it up.`;
    if (isInDoubt || spoilt === 0) return `${whole} Another engine may read more of it.`;
    const write = rewriteOf(input, file, sound);
    if (typeof write === 'string') return `${whole} They cannot be copied: ${write}`;
    let rows = 0;
    try {
      for (const part of sound)
        rows += await session.count(
          `FROM (${(await scan(session, storage, [file], schema, part)).sql})`,
        );
    } catch (error) {
      if (!hasCode(error, 'unsupported', 'files-missing', 'broken-table')) throw error;
      return `${whole} They cannot be copied: ${error.message}`;
    }
    const lost = await lostRows(file, sound, records);
    return {
      grade: 'lossy' as const,
      summary: `Keep the ${plural(rows, 'row')} of its sound row groups, and give up ${lost === null ? 'the rows' : plural(lost, 'row')} in ${count(spoilt)} of ${count(total)}.`,
      losses: [{ ...lossOf(root, schema, file), rows: lost }],
      commit: {
        added: [],
        removed: [file],
        corrected: [],
        salvaged: [{ from: file, rows, write }],
      },
    };
  };
  return inBatch(storage, () => database.withSession(task, work)).catch((error: unknown) => {
    if (!(error instanceof PastLimit)) throw error;
    return `Some of its rows may be sound, so no repair gives it up. It ${error.predicate}`;
  });
}

/** The live rows outside the sound parts. Null where that depends on their values. */
async function lostRows(
  file: DataFile,
  sound: FilePart[],
  records: number,
): Promise<number | null> {
  if (file.deletes.some(({ kind }) => kind === 'equality')) return null;
  const isLost = (row: number) =>
    row < records && !sound.some(({ firstRow, rows }) => row >= firstRow && row < firstRow + rows);
  const deleted = new Set((await deletedIn(file)).filter(isLost));
  return records - sumOf(sound, ({ rows }) => rows) - deleted.size;
}

import type { RepairDetail } from '../../../contract/doctor';
import { LakewrightError } from '../../../contract/errors';
import type { Flow } from '../../../contract/history';
import { count, listed, plural } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { FileChanges } from '../../model/data-file';
import { sum, totalsOf } from '../../model/file-sets';
import type { Schema } from '../../model/schema';
import type { Task } from '../../util/task';
import { alignColumns } from '../compare/aligned-columns';
import { differingRows } from '../compare/differing-rows';

const MOST_BYTES_READ = 256 * 2 ** 20;

/**
 * The rows that truly come and go where rebuilt commits replace files, since most of those only
 * move from one file to another. Undefined if there is no such file, or they cannot be compared.
 */
export async function netRowsOf(
  { database, storage }: EngineContext,
  files: FileChanges,
  schema: Schema,
  task: Task,
): Promise<Flow | undefined> {
  const { added, removed } = files;
  const { bytes } = totalsOf([...added, ...removed]);
  if (added.length === 0 || removed.length === 0 || bytes > MOST_BYTES_READ) return undefined;
  try {
    return await database.withSession(task, async (session) => {
      const { table } = await differingRows(session, storage, files, alignColumns(schema, schema));
      const [[comes, goes] = []] = await session.rows(
        `SELECT count(*) FILTER (is_after), count(*) FILTER (NOT is_after) FROM ${table}`,
      );
      return { added: Number(comes), removed: Number(goes) };
    });
  } catch (error) {
    // The files that a repair removes are often the very ones that cannot be read.
    if (error instanceof LakewrightError && error.code !== 'cancelled') return undefined;
    throw error;
  }
}

function givenUp({ losses }: RepairDetail): string {
  const rows = losses.reduce<number | null>((total, loss) => sum(total, loss.rows), 0);
  if (rows !== null) return `gives up ${plural(rows, 'row')} in ${plural(losses.length, 'file')}`;
  const known = losses.reduce((total, loss) => total + (loss.rows ?? 0), 0);
  return known > 0
    ? `gives up ${plural(known, 'row')}, and more that nothing counts`
    : 'gives up rows that nothing counts';
}

/** `rows` are the table's afterwards. */
export function summaryOf(repair: RepairDetail, rows: number | null, net?: Flow): string {
  const { grade, fixes, adopted, losses, remaining } = repair;
  const parts = [
    `mends ${plural(fixes.length, 'finding')}`,
    ...(adopted.length > 0 ? [`adopts ${plural(adopted.length, 'file')}`] : []),
    ...(losses.length > 0 ? [givenUp(repair)] : []),
    ...(grade === 'lossless' ? ['loses no rows'] : []),
    ...(remaining.length > 0 ? [`leaves ${plural(remaining.length, 'finding')}`] : []),
  ];
  const flow = net ? `, with ${count(net.added)} in and ${count(net.removed)} out` : '';
  // While damage remains, recorded counts may include rows that cannot be read.
  const result =
    rows === null || remaining.length > 0
      ? ''
      : ` The table then holds ${plural(rows, 'row')}${flow}.`;
  return `This ${grade} repair ${listed(parts)}.${result}`;
}

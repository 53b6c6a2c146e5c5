import { hasCode, LakewrightError } from '../../../contract/errors';
import { unionAll } from '../../duckdb/sql';
import type { DataFile } from '../../model/data-file';
import type { Salvage } from '../../model/doctor';
import type { FilePart } from '../../scan/row-groups';
import { inBatch } from '../../storage/storage';
import { asStored } from '../../writer/parquet-files';
import { withWriter } from '../../writer/writer';
import type { FileCheckInput } from './commit-fix';

/**
 * What writes a file's live rows, or those of some parts, to new files. They keep their row ids.
 * A string says why the table cannot take them.
 */
export function rewriteOf(
  { context, repairedState }: FileCheckInput,
  file: DataFile,
  parts: (FilePart | undefined)[] = [undefined],
): Salvage['write'] | string {
  const { schema } = repairedState;
  try {
    const layout = repairedState.layout?.();
    if (!layout) throw new LakewrightError('unsupported', 'The table cannot take new data files.');
    layout.fields.forEach(asStored);
    return async (task) => {
      const { add } = await withWriter(context, { schema, layout }, task, (writer) =>
        inBatch(context.storage, async () => {
          const scans: string[] = [];
          for (const part of parts) scans.push(`FROM (${await writer.scan([file], schema, part)})`);
          await writer.put(unionAll(scans), { hasLineage: true, origin: file });
        }),
      );
      return add;
    };
  } catch (error) {
    if (hasCode(error, 'unsupported', 'broken-table')) return error.message;
    throw error;
  }
}

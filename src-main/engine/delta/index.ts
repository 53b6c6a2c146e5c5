import { unsafe } from '../../contract/errors';
import type { TableAddress } from '../../contract/tables';
import type { EngineContext } from '../context';
import type { Format } from '../model/format';
import { baseName, join, parentOf } from '../storage/locations';
import { DeltaRepairableTable } from './doctor/repairable-table';
import { readDeltaSchema } from './evolution';
import { LOG_FOLDER } from './log/listing';
import { DeltaLog } from './log/log';
import { mentionedFiles } from './maintenance/mentions';
import { DeltaTable } from './table';
import { draftTable } from './write/draft';

export function createDeltaFormat(context: EngineContext): Format {
  const rootOf = async ({ table, catalog }: TableAddress): Promise<string | null> => {
    if (catalog !== undefined) return null;
    const root = baseName(table) === LOG_FOLDER ? parentOf(table) : table;
    const log = await context.storage.stat(join(root, LOG_FOLDER), 'folder');
    return log?.kind === 'folder' ? root : null;
  };

  return {
    name: 'delta',
    readSchema: readDeltaSchema,

    recognises: (children) =>
      Promise.resolve(children.some(({ name, kind }) => name === LOG_FOLDER && kind === 'folder')),

    async open(address) {
      const root = await rootOf(address);
      return root === null ? null : new DeltaTable(context, root);
    },

    async openForRepair(address) {
      const root = await rootOf(address);
      return root === null ? null : new DeltaRepairableTable(context, root);
    },

    mentionedFiles: ({ table }, task) => mentionedFiles(new DeltaLog(context, table), task),

    draft({ table, catalog }, tableSpec) {
      if (catalog === undefined) return draftTable(context, table, tableSpec);
      throw unsafe('A Delta table cannot be made in an Iceberg catalog.', 'Name a folder.');
    },
  };
}

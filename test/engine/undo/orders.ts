import { collectFiles } from '../../../src-main/engine/model/file-sets';
import { writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';
import { columns } from '../iceberg/tables';

export const schema = columns({ id: 'int', total: 'int', status: 'string' });
const PROPERTIES = {
  Delta: { 'delta.columnMapping.mode': 'name', 'delta.enableTypeWidening': 'true' },
  Iceberg: {},
};

export async function orders(kind, properties = PROPERTIES[kind], partitioning = []) {
  const t = await emptyTables[kind]({ schema, partitioning, properties });
  const write = async (rows, deleteWhere?) => {
    const named = rows.map(([id, total, status]) => ({ id, total, status }));
    return (await writeRows(t.context, t.table, { rows: named, deleteWhere }, task)).version;
  };
  return {
    ...t,
    append: (...rows) => write(rows),
    become: (...rows) => write(rows, 'true'),
    update: async (set, where) => (await t.apply({ kind: 'update', set: [set], where })).version,
    rows: async () => (await t.cells()).map((row) => row.map(String).join(' ')).sort(),
    files: async () => collectFiles((await t.table.snapshot(undefined, task)).files(task)),
    conflicts: (intent, page = {}) =>
      t.call('plan.cellConflicts', { intent, offset: 0, limit: 100, ...page }),
    alter: async (...clauses) =>
      t.apply({ kind: 'alter', edits: await t.service.call('schema.parse', { clauses }) }),
  };
}

export const revert = (version, more = {}) => ({ kind: 'revert', version, key: ['id'], ...more });
export const unkeyed = (version, more = {}) => ({ kind: 'revert', version, ...more });

import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { collectFiles } from '../../src-main/engine/model/file-sets';
import { UNATTENDED as task } from '../../src-main/engine/util/task';
import { createTable } from '../engine/iceberg/tables';
import { doctorFor } from './damage';
import { deltaTable } from './lake';
import { writeDataFiles } from './write';

const CREATORS = {
  delta: (definition) => deltaTable(definition),
  iceberg: (definition) => createTable(definition),
};

export const FORMATS = Object.keys(CREATORS);

/** An unpartitioned table of either format, whose commits can say anything of their files. */
export async function recordingTable(format, schema, properties = {}) {
  const { table, context } = await CREATORS[format]({ schema, partitioning: [], properties });
  const head = () => table.snapshot(undefined, task);
  const doctor = doctorFor(table.location);

  /** Appends one file. `alter` may change what is recorded of it, and the file itself. */
  async function append(rows, alter: (written) => unknown = () => undefined) {
    const base = await head();
    const add = await writeDataFiles(context, base.schema, base.layout(), rows, task);
    await alter(add[0]);
    const staged = await table.stage(base, { kind: 'write', add, remove: [] }, task);
    expect(await staged.commit(task)).toMatchObject({ outcome: 'committed' });
    return add[0].location;
  }

  /** Appends what a query gives, with no statistics. `patch` edits the file's bytes as Latin-1. */
  const appendQuery = (sql, options = '', patch = (text) => text) =>
    append([{ id: 0 }], async (written) => {
      const ids = (await head()).schema.flatMap(({ name, id }) => (id ? [`${name}: ${id}`] : []));
      const fieldIds = ids.length > 0 ? `, FIELD_IDS {${ids.join()}}` : '';
      const { location } = written;
      const [[records]] = await context.database.withSession(task, (session) =>
        session.rows(`COPY (${sql}) TO $1 (FORMAT parquet${fieldIds}${options})`, [location]),
      );
      writeFileSync(location, patch(readFileSync(location, 'latin1')), 'latin1');
      Object.assign(written, {
        records: Number(records),
        size: statSync(location).size,
        columns: [],
      });
    });

  return {
    ...doctor,
    table,
    context,
    append,
    appendQuery,
    files: async () => collectFiles((await head()).files(task)),
    findings: async (input = {}) => (await doctor.diagnose(input)).findings,
  };
}

/** Overwrites the first page header of a file's second row group. Gives the rows that it held. */
export async function spoilRowGroup({ database }, path) {
  const [[start, rows]] = await database.withSession(task, (session) =>
    session.rows(
      'SELECT data_page_offset, row_group_num_rows FROM parquet_metadata($1) WHERE row_group_id = 1 ORDER BY column_id',
      [path],
    ),
  );
  writeFileSync(path, readFileSync(path).fill(0xff, Number(start), Number(start) + 40));
  return Number(rows);
}

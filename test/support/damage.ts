import { cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { DeltaLog } from '../../src-main/engine/delta/log/log';
import { Versions } from '../../src-main/engine/delta/versions';
import { buildCheckpoint } from '../../src-main/engine/delta/write/checkpoint';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { padded, parquetFile, withVector } from './delta-log';
import { deltaTable, fingerprint, idRows, tableAt, tempFolder } from './lake';

export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

export const lose = (path) => (rmSync(path), path);
export const cut = (path, keep) => (
  truncateSync(path, Math.floor(statSync(path).size * keep)),
  path
);

export function keepLines(path, count) {
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n').slice(0, count);
  writeFileSync(path, lines.map((line) => `${line}\n`).join(''));
  return path;
}

export function backUp(path) {
  const copy = join(tempFolder(), basename(path));
  cpSync(path, copy, { recursive: true, preserveTimestamps: true });
  return copy;
}

/** The names and contents of a table's files, but for what repairs keep. */
export const contents = (folder) =>
  fingerprint(folder)
    .filter((line) => !line.startsWith('_lakewright'))
    .map((line) => line.replace(/ [\d.]+ /, ' '));

/** A table as a new process sees it, with shorthands for doctor and repair. */
export function doctorFor(table, service?) {
  const view = tableAt({ table }, service);
  const diagnose = async (input = {}) => {
    const diagnosis = await view.call('doctor.table', input);
    const isUnexplained = ({ severity, affects }) => severity === 'damage' && !affects?.length;
    expect(diagnosis.findings.filter(isUnexplained), 'damage that names no engine').toEqual([]);
    return diagnosis;
  };
  const damage = async (input = {}) =>
    (await diagnose(input)).findings.filter(({ severity }) => severity === 'damage');
  return {
    ...view,
    diagnose,
    damage,
    /** Repairs, and expects the grade to be `accept` and no damage to remain. Gives the plan. */
    async repair(accept = 'lossless', options = {}) {
      const plan = await view.plan({ kind: 'repair', accept, ...options });
      expect(plan.repair.grade).toBe(accept);
      const result = await view.call('plan.apply', { plan });
      expect(result).toMatchObject({ outcome: 'committed', repair: { remaining: [] } });
      return plan;
    },
  };
}

/** A Delta table of (id, region) that can do what other engines do: compact, checkpoint, delete by vector. */
export async function deltaHistory(properties = {}) {
  const table = await deltaTable({ properties });
  const log = () => new DeltaLog(table.context, table.path);
  const head = async () => (await Versions.list(log())).latest(UNATTENDED);
  const inLog = (name) => join(table.path, '_delta_log', name);
  const live = async (region?) => {
    const adds = [];
    for await (const batch of (await head()).state.adds(UNATTENDED)) adds.push(...batch);
    return adds.filter((add) => region === undefined || add.partitionValues.region === region);
  };
  const commit = async (operation, operationMetrics, actions) => {
    const version = (await head()).state.version + 1;
    const txnId = table.context.newId();
    table.commit(version, { commitInfo: { operation, operationMetrics, txnId } }, ...actions);
    return version;
  };
  const removing = (add, dataChange) => ({
    remove: { ...add, dataChange, deletionTimestamp: Date.now() },
  });
  const fileOf = (add) => join(table.path, decodeURIComponent(add.path));

  /** Rewrites files into one, keeping the rows that pass `where`. */
  async function rewrite(operation, inputs, where = 'true') {
    const dataChange = operation !== 'OPTIMIZE';
    const sql = `SELECT id FROM read_parquet([${inputs.map((add) => `'${fileOf(add)}'`).join()}]) WHERE ${where}`;
    const [[rows]] = await table.context.database.withSession(UNATTENDED, (session) =>
      session.rows(`SELECT count(*) FROM (${sql})`),
    );
    const { partitionValues } = inputs[0];
    const { add } = await parquetFile(
      table,
      `region=${partitionValues.region}/${table.context.newId()}.parquet`,
      sql,
    );
    const output = {
      ...add,
      modificationTime: Date.now(),
      partitionValues,
      dataChange,
      stats: `{"numRecords":${rows}}`,
    };
    const metrics = { numAddedFiles: '1', numRemovedFiles: String(inputs.length) };
    await commit(operation, metrics, [
      { add: output },
      ...inputs.map((input) => removing(input, dataChange)),
    ]);
    return fileOf(output);
  }

  return {
    ...table,
    inLog,
    live,
    fileOf,
    rewrite,
    /** Gives the new data file. */
    async add(ids, region = 'eu') {
      const { version } = await table.append(idRows(ids, region));
      return fileOf(table.actions(Number(version)).find((action) => action.add).add);
    },
    compact: async (region = 'eu') =>
      rewrite(
        'OPTIMIZE',
        (await live(region)).filter((add) => !add.deletionVector),
      ),
    /** Gives the vector's file. */
    async deleteByVector(add, positions) {
      const name = `deletion_vector_${table.context.newId()}.bin`;
      const marked = await withVector(table, { ...add, dataChange: true }, name, positions);
      const metrics = { numAddedFiles: '0', numRemovedFiles: '0', numDeletionVectorsAdded: '1' };
      await commit('DELETE', metrics, [{ add: marked }, removing(add, true)]);
      return join(table.path, name);
    },
    async checkpoint() {
      const { name, bytes, pointer } = await buildCheckpoint(await head(), UNATTENDED);
      writeFileSync(inLog(name), bytes);
      writeFileSync(inLog('_last_checkpoint'), pointer);
      return inLog(name);
    },
    async checksum(extra = {}) {
      const { state, definition } = await head();
      const { files: numFiles, bytes: tableSizeBytes } = await state.sums(UNATTENDED);
      const { txnId } = table.actions(state.version)[0].commitInfo;
      const { protocol, metadata } = definition;
      const path = inLog(`${padded(state.version)}.crc`);
      writeFileSync(
        path,
        JSON.stringify({ txnId, numFiles, tableSizeBytes, protocol, metadata, ...extra }),
      );
      return path;
    },
  };
}

/** Commits 1 to 4 add three ids each, from 0. */
export async function filledDelta(properties = {}) {
  const table = await deltaHistory(properties);
  const files = [];
  for (const commit of range(0, 4)) files.push(await table.add(range(commit * 3, commit * 3 + 3)));
  return { ...table, files, doctor: doctorFor(table.path) };
}

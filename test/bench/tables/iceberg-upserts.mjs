// Iceberg tables with real rows and many delete files, laid out as Flink and Spark write them.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdb } from '../tools.mjs';
import { CONTENT, IcebergLog, long, noise, snapshotId, START, text, uuid } from './iceberg-log.mjs';

export const WRITERS = 5;
/** What one writer does in one commit. */
const EACH = { inserts: 50, updates: 45, deletes: 5 };
/** In one commit of so many, a writer sees a key twice, and deletes the first row by position. */
const REPEAT_EVERY = 10;
const INTERVAL = 60_000;
const STATUSES = ['new', 'packed', 'paid', 'sent'];

const COLUMNS = { id: 'long', status: 'string', amount: 'long', batch: 'long' };
const SCHEMA = {
  type: 'struct',
  'schema-id': 0,
  'identifier-field-ids': [1],
  fields: Object.entries(COLUMNS).map(([name, type], index) => ({
    id: index + 1,
    name,
    required: name === 'id',
    type,
  })),
};
const fieldsOf = (fields) => fields.map(({ id, name, type }) => ({ id, name, type }));
const FIELDS = {
  [CONTENT.data]: fieldsOf(SCHEMA.fields),
  [CONTENT.equality]: fieldsOf(SCHEMA.fields.slice(0, 1)),
  [CONTENT.positions]: [
    { id: 2147483546, name: 'file_path', type: 'string' },
    { id: 2147483545, name: 'pos', type: 'long' },
  ],
};

/** Writes files of one kind, each a `path` and its `rows`, with one statement. */
async function writeParquet(folder, fields, files) {
  if (files.length === 0) return;
  const [source, parts] = [join(folder, 'rows.csv'), join(folder, 'parts')];
  writeFileSync(
    source,
    files.flatMap(({ rows }, part) => rows.map((row) => `${part},${row}\n`)).join(''),
  );
  const types = fields.map(({ name, type }) => `${name}: '${type}'`);
  const ids = fields.map(({ name, id }) => `${name}: ${id}`);
  await duckdb(
    `SET threads = 1;
     COPY (FROM read_csv('${source}', header = false, columns = {part: 'int', ${types}}))
     TO '${parts}' (FORMAT parquet, COMPRESSION zstd, PARTITION_BY part, FIELD_IDS {${ids}})`,
  );
  for (const [part, { path }] of files.entries()) {
    const own = join(parts, `part=${part}`);
    const [name, other] = readdirSync(own);
    if (other) throw new Error(`${own} was written in two files.`);
    renameSync(join(own, name), path);
  }
  for (const path of [source, parts]) rmSync(path, { recursive: true });
}

function entryOf({ content, path, rows }) {
  const fields = FIELDS[content];
  const byColumn = (valueOf) => fields.map((field, at) => ({ key: field.id, value: valueOf(at) }));
  const bound = (isBeyond) => (at) => {
    const value = rows
      .map((row) => row[at])
      .reduce((best, one) => (isBeyond(one, best) ? one : best));
    return fields[at].type === 'long' ? long(value) : text(value);
  };
  return {
    content,
    file_path: path,
    file_format: 'PARQUET',
    partition: {},
    record_count: rows.length,
    file_size_in_bytes: statSync(path).size,
    value_counts: byColumn(() => rows.length),
    null_value_counts: byColumn(() => 0),
    lower_bounds: byColumn(bound((one, best) => one < best)),
    upper_bounds: byColumn(bound((one, best) => one > best)),
    ...(content === CONTENT.equality && { equality_ids: [1] }),
  };
}

/** `commits` lists each commit's files. */
async function writeTable(table, commits, { properties, summaryOf }) {
  mkdirSync(join(table, 'data'), { recursive: true });
  for (const content of Object.values(CONTENT)) {
    const files = commits.flat().filter((file) => file.content === content);
    await writeParquet(table, FIELDS[content], files);
  }
  const log = new IcebergLog(table, {
    schema: SCHEMA,
    commits: commits.length,
    interval: INTERVAL,
    merges: true,
    properties,
  });
  for (const [commit, files] of commits.entries())
    log.commit(files.map(entryOf), summaryOf(commit));
}

const pathOf = (table, writer, commit, number) =>
  join(
    table,
    'data',
    `0000${writer}-0-${uuid('job')}-${String(3 * commit + number).padStart(5, '0')}.parquet`,
  );

/** The commit that makes every amount that it writes negative. */
export const badCommit = (commits) => Math.floor(commits * 0.9);

/** What each writer does in each commit. Updates and deletes hit keys of any age. */
export function* upserts(commits) {
  for (let commit = 0; commit < commits; commit++) {
    let seed = noise(`upserts ${commit}`).readUInt32LE() || 1;
    const draw = (below) => (seed = (seed * 48271) % 2147483647) % below;
    const sign = commit === badCommit(commits) ? -1 : 1;
    const rowOf = (id) => [id, STATUSES[draw(STATUSES.length)], sign * (1 + draw(10_000)), commit];
    yield Array.from({ length: WRITERS }, (_, writer) => {
      const idOf = (number) => number * WRITERS + writer;
      const known = commit * EACH.inserts;
      const old = new Set();
      while (old.size < Math.min(known, EACH.updates + EACH.deletes)) old.add(idOf(draw(known)));
      const fresh = Array.from({ length: EACH.inserts }, (_, index) => idOf(known + index));
      const rows = [...[...old].slice(EACH.deletes), ...fresh].map(rowOf);
      const repeats = writer === 0 && commit % REPEAT_EVERY === REPEAT_EVERY - 1;
      if (repeats) rows.push(rowOf(rows[0][0]));
      return { rows, repeats, keys: [...old, ...fresh] };
    });
  }
}

/** The live rows by id, after the first `count` of so many commits. */
export function rowsAfter(commits, count = commits, visit = () => undefined) {
  const live = new Map();
  let commit = 0;
  for (const writers of upserts(commits)) {
    if (commit === count) break;
    for (const { rows, keys } of writers) {
      for (const key of keys) live.delete(key);
      for (const row of rows) live.set(row[0], row);
    }
    visit(live, commit++);
  }
  return live;
}

/**
 * Flink's upsert sink on a table without partitions. At each checkpoint each writer adds a data
 * file, and an equality delete file with the key of every row that it wrote or deleted.
 */
export async function writeUpserts(table, commits) {
  const files = [...upserts(commits)].map((writers, commit) =>
    writers.flatMap(({ rows, repeats, keys }, writer) => {
      const [data, equality, positions] = [1, 2, 3].map((one) =>
        pathOf(table, writer, commit, one),
      );
      return [
        { content: CONTENT.data, path: data, rows },
        { content: CONTENT.equality, path: equality, rows: keys.map((key) => [key]) },
        ...(repeats ? [{ content: CONTENT.positions, path: positions, rows: [[data, 0]] }] : []),
      ];
    }),
  );
  await writeTable(table, files, {
    properties: { 'write.upsert.enabled': 'true' },
    summaryOf: (commit) => ({
      'flink.job-id': noise('job').toString('hex', 0, 16),
      'flink.operator-id': noise('operator').toString('hex', 0, 16),
      'flink.max-committed-checkpoint-id': commit + 1,
      'engine-name': 'flink',
    }),
  });
}

export const timeOf = (commit) => new Date(START + (commit + 1) * INTERVAL).toISOString();
export const versionOf = (commit) => String(snapshotId(commit));

/** An append of files of ten rows, then a DELETE that writes a position delete file for each. */
export async function writePositionDeletes(table, count) {
  const data = Array.from({ length: count }, (_, file) => ({
    content: CONTENT.data,
    path: pathOf(table, 0, file, 1),
    rows: Array.from({ length: 10 }, (_, row) => [file * 10 + row, STATUSES[row % 4], row, 0]),
  }));
  const deletes = data.map(({ path }, file) => ({
    content: CONTENT.positions,
    path: pathOf(table, 0, file, 2),
    rows: [[path, file % 10]],
  }));
  await writeTable(table, [data, deletes], {
    properties: { 'write.delete.mode': 'merge-on-read' },
    summaryOf: () => ({ 'engine-name': 'spark' }),
  });
  return data.flatMap(({ rows }, file) => rows.filter((_, row) => row !== file % 10));
}

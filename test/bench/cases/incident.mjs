import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeEvents } from '../tables/iceberg-events.mjs';
import { orders, ROWS_A_DAY } from '../tables/orders.mjs';
import { bare, cells, duckdb, GIGABYTE, parquet, planAndApply, PYTHON, query } from '../tools.mjs';

/** Eleven appends and a compaction a day, and an update every other day. */
const COMMITS_A_DAY = 12.5;
/** Statistics can rule out no file for it. */
const SPOILED = 'total <> quantity * price';
const CHECK = `
  SELECT status, count(*) AS orders, sum(id) AS ids, sum(price) AS prices,
    count(CASE WHEN ${SPOILED} THEN 1 END) AS spoiled
  FROM t GROUP BY status ORDER BY status`;

/** For each version, the paths that it added and removed. */
function fileChanges(table) {
  const log = join(table, '_delta_log');
  const names = readdirSync(log).filter((name) => /^\d+\.json$/.test(name));
  return names.sort().map((name) => {
    const lines = readFileSync(join(log, name), 'utf8').trim().split('\n');
    const paths = (kind) => lines.flatMap((line) => JSON.parse(line)[kind]?.path ?? []);
    return { added: paths('add'), removed: paths('remove') };
  });
}

async function blame({ service, input, timed }) {
  const where = `id = ${input.key}`;
  const request = { address: { table: input.table }, where, key: ['id'], offset: 0, limit: 100 };
  const page = await timed(() => service.call('blame.changes', request));
  const price = page.after.columns.findIndex(({ name }) => name === 'price');
  const rows = await cells(page.after);
  return page.commits.map(({ version }, at) => `${version} ${rows[at][price]}`);
}

async function bisect({ service, input, timed }) {
  const request = { address: { table: input.table }, where: SPOILED };
  const { version, counts } = await timed(() => service.call('trace.bisect', request));
  return { version, counts: counts.map(({ rows }) => rows) };
}

/** Only the pass is timed. It is handed the files, and its counts are summed by version after. */
async function onePass({ input, timed }) {
  const changes = fileChanges(input.table);
  const files = changes.flatMap(({ added }) => added);
  const sql = `SELECT file_index, count(*) FROM ${parquet(input.table, files)} WHERE ${SPOILED} GROUP BY ALL`;
  const found = await timed(() => bare(sql));
  const matches = new Map(found.map(([file, rows]) => [files[file], Number(rows)]));
  const rowsIn = (paths) => paths.reduce((total, path) => total + (matches.get(path) ?? 0), 0);
  let rows = 0;
  const counts = changes.map(({ added, removed }) => (rows += rowsIn(added) - rowsIn(removed)));
  return { version: input.bad, counts };
}

async function revert({ service, input, scratch, timed }) {
  const address = { table: join(scratch, 'table') };
  cpSync(input.table, address.table, { recursive: true });
  const intent = { kind: 'revert', version: input.bad, key: ['id'] };
  await timed(() => planAndApply(service, address, intent));
  return query(service, address, CHECK);
}

export default [
  {
    name: 'incident',
    unit: 'commits',
    size: 1000,
    async prepare(folder, commits) {
      const source = join(folder, 'source');
      const rows = orders(Math.max(2, Math.round(commits / COMMITS_A_DAY)) * ROWS_A_DAY);
      await duckdb(
        `COPY (SELECT *, (quantity * price)::DECIMAL(12, 2) AS total FROM (${rows}))
         TO $1 (FORMAT parquet, PARTITION_BY day, WRITE_PARTITION_COLUMNS)`,
        source,
      );
      const script = join(import.meta.dirname, '../tables/incident.py');
      const incident = JSON.parse(execFileSync(PYTHON, [script, folder], { encoding: 'utf8' }));
      rmSync(source, { recursive: true });
      return { ...incident, corrections: join(folder, 'corrections.parquet'), check: CHECK };
    },
    works: [
      {
        name: 'blame',
        title: 'Blame one key',
        faster: 20,
        ours: blame,
        peer: { name: 'delta-rs, at each version', python: 'incident.blame' },
      },
      {
        name: 'bisect',
        title: 'Bisect',
        within: 2,
        ours: bisect,
        peer: { name: 'bare DuckDB', run: onePass },
      },
      {
        name: 'revert',
        title: 'Revert a MERGE that spoiled 1% of the rows, in every file',
        within: 1,
        memoryLimit: GIGABYTE,
        ours: revert,
        peer: { name: 'delta-rs, given the corrections', python: 'incident.merge_corrections' },
      },
    ],
  },
  {
    name: 'incident-iceberg',
    unit: 'commits',
    size: 1000,
    prepare: (folder, commits) => writeEvents(folder, { commits, filesEach: 10, merges: true }),
    works: [
      {
        name: 'history',
        title: 'Bisect from statistics alone, where each commit adds a delete file',
        memoryLimit: GIGABYTE,
        async ours({ service, input, timed }) {
          const request = { address: { table: input.table }, where: 'customer < 0' };
          const { counts, coverage } = await timed(() => service.call('trace.bisect', request));
          assert.equal(coverage.start, 'creation');
          return counts.length;
        },
      },
    ],
  },
];

import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { orders } from '../tables/orders.mjs';
import { duckdb, GIGABYTE, planAndApply, PYTHON, query } from '../tools.mjs';

const PEERS = join(import.meta.dirname, '../peers');

/** Each touches 1% of the rows, scattered over every file. */
const WHERE = 'customer < 10000';
const SET = { status: `'refunded'`, price: 'price - 1' };
const ON = 't.id = s.id';

/** Both engines run this over their result. Weights tie each value to its own row. */
const CHECK = `
  SELECT CAST(day AS VARCHAR) AS d, region, status, count(*), sum(id), sum(id % 997 * customer),
    sum(id % 997 * quantity), sum(id % 997 * CAST(price * 100 AS BIGINT)),
    sum(id % 997 * CAST(substr(product, 5) AS BIGINT)),
    sum(id % 997 * CAST(date_part('minute', placed) AS BIGINT))
  FROM t GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`;

function change(name, title, intentOf) {
  return {
    name,
    title,
    within: 1,
    memoryLimit: GIGABYTE,
    async ours({ service, input, scratch, timed }) {
      const address = { table: join(scratch, 'table') };
      cpSync(input.table, address.table, { recursive: true });
      await timed(() => planAndApply(service, address, intentOf(input)));
      return query(service, address, CHECK);
    },
    peer: { name: 'delta-rs', python: `row_changes.${name}` },
  };
}

export default [
  {
    name: 'row-changes',
    unit: 'rows',
    size: 20_000_000,
    runs: 1,
    async prepare(folder, rows) {
      const [all, table, source] = ['all.parquet', 'table', 'source.parquet'].map((name) =>
        join(folder, name),
      );
      await duckdb(`COPY (${orders(rows)}) TO $1`, all);
      const code = 'import sys, row_changes; row_changes.write(*sys.argv[1:])';
      execFileSync(PYTHON, ['-B', '-c', code, all, table], { cwd: PEERS });
      rmSync(all);
      // New values for 1% of the rows, and half as many rows that are new.
      await duckdb(
        `COPY (SELECT * REPLACE ('refunded' AS status, quantity + 1 AS quantity)
         FROM (${orders(Math.round(rows * 1.005))}) WHERE ${WHERE} OR id >= ${rows}) TO $1`,
        source,
      );
      return { table, source, where: WHERE, set: SET, on: ON, check: CHECK };
    },
    works: [
      change('delete', 'Delete 1% of the rows, in every file', ({ where }) => ({
        kind: 'delete',
        where,
      })),
      change('update', 'Update two columns of those rows', ({ where, set }) => ({
        kind: 'update',
        where,
        set: Object.entries(set).map(([column, value]) => `${column} = ${value}`),
      })),
      change('merge', 'Merge new values for them, and half as many new rows', ({ source, on }) => ({
        kind: 'merge',
        source: { files: [source] },
        on,
        clauses: ['MATCHED THEN UPDATE SET *', 'NOT MATCHED THEN INSERT *'],
      })),
    ],
  },
];

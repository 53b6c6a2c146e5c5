import { linkSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orders } from '../tables/orders.mjs';
import { bare, cells, duckdb, parquet, planAndApply } from '../tools.mjs';

/** About 3% of the rows, scattered over every file. */
const DELETED = 'customer % 32 = 0';
/** About 100 rows of one file. */
const CORRECTED = `day = DATE '2026-01-02' AND customer % 2500 = 7`;
/** About one row in a million, so a few rows in each of many files. */
const FORGOTTEN = 'customer = 12345';

const revenue = (table) => `
  SELECT day, region, count(*), sum(quantity), sum(quantity * price), max(price)
  FROM ${table} WHERE status <> 'cancelled' GROUP BY ALL ORDER BY ALL`;

const parquetNames = (table) =>
  readdirSync(table, { recursive: true }).filter((name) => /^day=.*\.parquet$/.test(name));

function aggregate(table, at) {
  return async ({ service, input, timed }) => {
    const request = { address: { table: input[table] }, at, sql: revenue('t'), limit: 10_000 };
    return cells(await timed(() => service.call('rows.query', request)));
  };
}

function diff(table, from, to) {
  return async ({ service, input, timed }) => {
    const request = { address: { table: input[table] }, from, to, offset: 0, limit: 1000 };
    const page = await timed(() => service.call('diff.rows', request));
    const sides = { removed: await cells(page.before), added: await cells(page.after) };
    const [id, status] = ['id', 'status'].map((wanted) =>
      page.after.columns.findIndex(({ name }) => name === wanted),
    );
    return page.kinds
      .map((kind, at) => `${kind} ${sides[kind][at][id]} ${sides[kind][at][status]}`)
      .sort();
  };
}

/** One grouping of both scans, which is twice as fast as `EXCEPT ALL` each way. */
function fullScans(sidesOf) {
  return {
    name: 'two full scans',
    async run({ input, timed }) {
      const [before, after] = sidesOf(input);
      const columns = 'id, status, day, placed, customer, product, region, quantity, price';
      const sql = `
        SELECT CASE WHEN sum(sign) > 0 THEN 'added' ELSE 'removed' END, ${columns}
        FROM (SELECT ${columns}, -1 AS sign FROM ${before} UNION ALL SELECT ${columns}, 1 FROM ${after})
        GROUP BY ${columns} HAVING sum(sign) <> 0`;
      return (await timed(() => bare(sql))).map((row) => row.slice(0, 3).join(' ')).sort();
    },
  };
}

export default [
  {
    name: 'rows',
    unit: 'rows',
    size: 20_000_000,
    async prepare(folder, rows, { service }) {
      const [plain, marked] = [join(folder, 'plain'), join(folder, 'marked')];
      await duckdb(`COPY (${orders(rows)}) TO $1 (FORMAT parquet, PARTITION_BY day)`, plain);
      const files = parquetNames(plain);
      for (const name of files) {
        mkdirSync(dirname(join(marked, name)), { recursive: true });
        linkSync(join(plain, name), join(marked, name));
      }
      const change = (table, intent) => planAndApply(service, { table }, intent);
      await change(plain, { kind: 'convert', format: 'delta' });
      await change(plain, { kind: 'update', set: [`status = 'refunded'`], where: CORRECTED });
      const properties = { 'delta.enableDeletionVectors': 'true' };
      await change(marked, { kind: 'convert', format: 'delta', properties });
      for (const where of [DELETED, FORGOTTEN]) await change(marked, { kind: 'delete', where });
      const isRewritten = (name) => files.includes(name) && name.startsWith('day=2026-01-02');
      const corrected = parquetNames(plain).filter((name) => !isRewritten(name));
      return { plain, marked, files, corrected };
    },
    works: [
      {
        name: 'aggregate',
        title: 'Revenue by day and region, in the SQL console',
        within: 1.2,
        ours: aggregate('plain', '0'),
        peer: {
          name: 'bare DuckDB',
          run: ({ input, timed }) => timed(() => bare(revenue(parquet(input.plain, input.files)))),
        },
      },
      {
        name: 'vectors',
        title: 'The same, with 3% of the rows in deletion vectors',
        within: 1.5,
        ours: aggregate('marked', '1'),
        peer: {
          name: 'bare DuckDB, deleting nothing',
          async run({ input, timed }) {
            const all = parquet(input.marked, input.files);
            await timed(() => bare(revenue(all)));
            return bare(revenue(`(FROM ${all} WHERE NOT (${DELETED}))`));
          },
        },
      },
      {
        name: 'diff',
        title: 'Row diff across an update that rewrote one file',
        faster: 20,
        ours: diff('plain', '0', '1'),
        peer: fullScans(({ plain, files, corrected }) => [
          parquet(plain, files),
          parquet(plain, corrected),
        ]),
      },
      {
        name: 'diff-vectors',
        title: "Row diff across a delete of one customer's rows, by deletion vectors",
        faster: 20,
        ours: diff('marked', '1', '2'),
        peer: fullScans(({ marked, files }) =>
          [DELETED, `${DELETED} OR ${FORGOTTEN}`].map(
            (gone) => `(FROM ${parquet(marked, files)} WHERE NOT (${gone}))`,
          ),
        ),
      },
      {
        name: 'page',
        title: 'First page of rows, with deletion vectors',
        async ours({ service, input, timed }) {
          const request = { address: { table: input.marked }, offset: 0, limit: 200 };
          return (await cells(await timed(() => service.call('rows.page', request)))).length;
        },
      },
    ],
  },
];

import { DuckDBConnection, DuckDBResult } from '@duckdb/node-api';
import { linkSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { longLogTable } from '../bench/tables/delta.mjs';
import { writeEvents } from '../bench/tables/iceberg-events.mjs';
import { parquetFiles } from '../engine/import/files';
import { FORMATS } from '../engine/maintenance/tables';
import { range } from '../support/damage';
import { beforeReads, intercept } from '../support/disk.mjs';
import { fingerprint, tableAt, tempFolder } from '../support/lake';
import { afresh } from './changes';

const FILES = 200;
/** Each of the lanes that read side by side may finish the file that it has begun. */
const MOST_STEPS_AFTER_CANCEL = 100;
const ENDLESS = 'SELECT count(*) FROM t, range(1000000000000000) WHERE hash(range, id) = 0';
const page = { offset: 0, limit: 100 };

/** Counts reads in the folder and calls to DuckDB, and cancels at the given one. */
function watchSteps(folder, cancelAt = Infinity) {
  const controller = new AbortController();
  const seen = { steps: 0, queriesRunning: 0 };
  const step = () => void (++seen.steps === cancelAt && controller.abort());
  const query = (real) => {
    seen.queriesRunning++;
    const running = real().finally(() => seen.queriesRunning--);
    step();
    return running;
  };
  const undos = [
    beforeReads(folder, step),
    intercept(DuckDBConnection.prototype, { run: query, stream: query }),
    intercept(DuckDBResult.prototype, { fetchChunk: query }),
  ];
  return { seen, signal: controller.signal, stop: () => undos.forEach((undo) => undo()) };
}

/** A table of many files, and as many to import. */
async function crowded(format, files = FILES) {
  const folder = tempFolder();
  const path = join(folder, 'table');
  const [first] = await parquetFiles(path, { '0.parquet': 'SELECT range AS id FROM range(10)' });
  const sources = range(0, files).map((index) => join(folder, `source-${index}.parquet`));
  for (const [index, source] of sources.entries()) {
    linkSync(first, source);
    if (index > 0) linkSync(first, join(path, `${index}.parquet`));
  }
  const table = tableAt({ table: path });
  const { version } = await table.apply({ kind: 'convert', format });
  return { ...table, folder, path, sources, version };
}

/** Each gives a method and its input. */
const works = {
  query: ({ address }) => ['rows.query', { address, sql: 'SELECT sum(id) FROM t', limit: 1 }],
  diff: ({ address, version }) => ['diff.rows', { address, from: null, to: version, ...page }],
  export: ({ address, out }) => [
    'rows.export',
    { request: { address, format: 'csv' }, path: join(out, 'rows.csv') },
  ],
  doctor: ({ address }) => ['doctor.table', { address, deep: true }],
  'planning an import': ({ address, sources }) => [
    'plan.create',
    { address, intent: { kind: 'import', source: { files: sources } } },
  ],
  // Last, since its final round commits.
  async import({ address, sources, plan }) {
    const source = { files: sources.slice(0, 3) };
    return ['plan.apply', { address, plan: await plan({ kind: 'import', source }) }];
  },
};

/** Tables whose files cannot be planned without reading a great deal of metadata. */
const sprawling = {
  delta: () => longLogTable(tempFolder(), 1500, { checkpointed: false }),
  iceberg: () => writeEvents(tempFolder(), { commits: 300, filesEach: 1 }),
};

/** Makes the call in a new service, so that nothing is cached. False if it ended before that step. */
async function isStoppedAt(step, folder, [method, input], most = MOST_STEPS_AFTER_CANCEL) {
  const watch = watchSteps(folder, step);
  const atAnswer = await afresh(folder, async ({ service }) => {
    const call = service.call(method, input, { signal: watch.signal });
    const error = await call.then(
      () => undefined,
      (thrown) => thrown,
    );
    return { error, ...watch.seen };
  }).finally(watch.stop);
  const context = `${method}, cancelled at step ${step}`;
  expect(atAnswer.queriesRunning, context).toBe(0);
  expect(watch.seen.steps - step, context).toBeLessThan(most);
  if (atAnswer.error) expect(atAnswer.error.code, context).toBe('cancelled');
  return atAnswer.error !== undefined;
}

describe.each(FORMATS)('on %s', (format) => {
  test('a cancel ends the reads and the queries, and leaves no file', async () => {
    const table = { ...(await crowded(format)), out: tempFolder() };
    const before = fingerprint(table.path);
    for (const [name, work] of Object.entries(works)) {
      const call = await work(table);
      let stops = 0;
      for (const step of [5, 50, 70, 250]) {
        if (!(await isStoppedAt(step, table.folder, call))) break;
        stops++;
        expect(fingerprint(table.path)).toEqual(before);
        if (name === 'export') expect(readdirSync(table.out)).toEqual([]);
      }
      expect(stops, name).toBeGreaterThan(1);
    }
  });

  test('a cancel ends the planning of files', async () => {
    const made = await sprawling[format]();
    const table = made.table ?? made;
    const call = ['files.page', { address: { table }, where: 'id = 3', show: 'kept', ...page }];
    // Delta asks for the sizes of all 1,500 commits in one go, and then reads them in batches.
    const [early, late] =
      format === 'delta'
        ? [
            [5, 1600],
            [1600, 600],
          ]
        : [[5], [100]];
    for (const [step, most] of [early, late])
      expect(await isStoppedAt(step, table, call, most)).toBe(true);
  });

  test('other calls are answered during a query that only a cancel can end', async () => {
    const { service, address, call } = await crowded(format, 3);
    const controller = new AbortController();
    const watch = watchSteps(address.table);
    let onProgress;
    const isReading = new Promise(
      (resolve) => (onProgress = ({ label }) => label === 'Reading' && resolve()),
    );
    const options = { signal: controller.signal, onProgress };
    const endless = service.call('rows.query', { address, sql: ENDLESS, limit: 1 }, options);
    try {
      await Promise.race([isReading, endless]);
      expect((await call('history.page', { limit: 10 })).commits).not.toEqual([]);
      expect(await call('rows.count', { where: 'id = 3' })).toBe(3);
      expect(watch.seen.queriesRunning).toBeGreaterThan(0);
    } finally {
      controller.abort();
      await expect(endless.finally(watch.stop)).rejects.toHaveProperty('code', 'cancelled');
    }
    expect(watch.seen.queriesRunning).toBe(0);
  });
});

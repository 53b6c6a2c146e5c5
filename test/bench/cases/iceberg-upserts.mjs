// Every command that applies to a table, on one that Flink has upserted into for 1,000 checkpoints.
import assert from 'node:assert/strict';
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { run } from '../../setup/shell.mjs';
import { commandLine } from '../command-line.mjs';
import {
  badCommit,
  rowsAfter,
  timeOf,
  versionOf,
  writePositionDeletes,
  writeUpserts,
  WRITERS,
} from '../tables/iceberg-upserts.mjs';
import { GIGABYTE, query } from '../tools.mjs';

const [ID, STATUS, AMOUNT, BATCH] = [0, 1, 2, 3];
const COLUMNS = ['id', 'status', 'amount', 'batch'];
const MIGRATION = 'ALTER TABLE orders ADD COLUMN note string;';
const DIGEST = `SELECT count(*), sum(id), sum((id % 997 + 1) * (CAST(amount AS BIGINT) + 3 * batch + ascii(status[3]))) FROM t`;

/** What `DIGEST` gives for these rows. */
function digestOf(rows) {
  const totals = [0, 0, 0];
  for (const [id, status, amount, batch] of rows) {
    totals[0] += 1;
    totals[1] += id;
    totals[2] += ((id % 997) + 1) * (amount + 3 * batch + status.charCodeAt(2));
  }
  return totals.map(String);
}

const rowsIn = (jsonLines) =>
  jsonLines
    .trim()
    .split('\n')
    .map((line) => Object.values(JSON.parse(line)));

/** Metadata names its own folder, so each work gets the table there, as links to the kept files. */
function layOut({ kept, lake, table }) {
  rmSync(lake, { recursive: true, force: true });
  for (const folder of ['data', 'metadata']) {
    mkdirSync(join(table, folder), { recursive: true });
    for (const name of readdirSync(join(kept, folder)))
      linkSync(join(kept, folder, name), join(table, folder, name));
  }
}

/**
 * `steps` times commands with `cli`, which gives their JSON, and then checks them. `rowsAt` has the
 * generator's rows by id after a commit, and `holds` compares a table's rows with some.
 */
const work = (name, title, steps) => ({
  name,
  title,
  memoryLimit: GIGABYTE,
  async ours({ service, input, scratch, timed }) {
    layOut(input);
    const { commits, table } = input;
    const printed = (args, code, keep) =>
      timed(() => commandLine(args.map(String), { scratch, code, keep }));
    await steps({
      ...input,
      scratch,
      last: commits - 1,
      bad: badCommit(commits),
      printed,
      cli: async (args, code, keep) => JSON.parse(await printed([...args, '--json'], code, keep)),
      rowsAt: (commit) => rowsAfter(commits, commit + 1),
      holds: async (rows, place = table) =>
        assert.deepEqual(await query(service, { table: place }, DIGEST), [digestOf(rows.values())]),
      file(base, content) {
        writeFileSync(join(scratch, base), content);
        return join(scratch, base);
      },
    });
    return 'as generated';
  },
});

/** A change that `--yes` applies. `edit` does the same to the generator's rows. */
const change = (name, title, argsOf, edit = () => undefined) =>
  work(name, title, async (job) => {
    const { result } = await job.cli([...argsOf(job), '--yes']);
    assert.ok(result);
    const rows = job.rowsAt(job.last);
    await job.holds(edit(rows, job) ?? rows);
  });

/** The rows that the bad commit changed, as they were before and after it. */
function badChanges({ rowsAt, bad }) {
  const [before, after] = [rowsAt(bad - 1), rowsAt(bad)];
  const ids = [...new Set([...before.keys(), ...after.keys()])];
  return ids
    .map((id) => ({ id, before: before.get(id), after: after.get(id) }))
    .filter((one) => String(one.before) !== String(one.after));
}

/** A revert that keeps later values, by the rules in docs/undo.md. */
function revertBad(rows, job) {
  for (const { id, before, after } of badChanges(job)) {
    const now = rows.get(id);
    if (!after && !now) rows.set(id, before);
    else if (!before && String(now) === String(after)) rows.delete(id);
    else if (before && after && now)
      rows.set(
        id,
        now.map((cell, at) => (cell === after[at] ? before[at] : cell)),
      );
  }
}

const snapshotsIn = ({ commits }) => commits.filter((one) => (one.commit ?? one).version).length;

const EARLY = 'id < 100';
const early = (rows) => [...rows.values()].filter((row) => row[ID] < 100);
const newRow = (id) => [id, 'new', 1, 0];
const jsonLines = (rows) =>
  rows
    .map((row) => JSON.stringify(Object.fromEntries(COLUMNS.map((name, at) => [name, row[at]]))))
    .join('\n');
const MERGED = [-1, 5, 77, 1001].map(newRow);
const upsert = (rows, some) => some.forEach((row) => rows.set(row[ID], row));

/** A listing in JSON names millions of delete files, so each data file's become a count. */
const withDeletesCounted = (chunk) =>
  chunk.replace(/"deletes":\[[^\]]*\]/g, (list) => {
    let [count, at] = [0, 0];
    while ((at = list.indexOf('Equality deletes', at) + 1)) count++;
    return `"equalityDeletes":${count}`;
  });

const looking = [
  work('info', 'info, refs, key, lineage', async ({ cli, table, commits, last }) => {
    const info = await cli(['info', table]);
    assert.deepEqual([info.version, info.files], [versionOf(last), commits * WRITERS]);
    assert.equal((await cli(['refs', table])).refs.length, 1);
    assert.deepEqual((await cli(['key', table])).columns, ['id']);
    assert.equal((await cli(['lineage', table])).columns.length, COLUMNS.length);
  }),
  work('tables', 'tables --details, history --all', async ({ cli, lake, commits }) => {
    assert.equal((await cli(['tables', lake, '--details'])).tables.length, 1);
    assert.equal(snapshotsIn(await cli(['history', '--all', lake])), commits);
  }),
  work('history', 'history --flags', async ({ cli, table, commits, bad }) => {
    const history = await cli(['history', table, '--flags']);
    assert.equal(snapshotsIn(history), commits);
    assert.ok(history.flags.every(({ version }) => version === versionOf(bad)));
  }),
  work('column', 'history --column', async ({ cli, table, bad }) => {
    const { points } = await cli(['history', table, '--column', 'amount']);
    assert.equal(
      points.reverse().findIndex(({ lowerBound }) => lowerBound < 0),
      bad,
    );
  }),
  work('files', 'files --json, which names every delete file', async ({ cli, table, commits }) => {
    const { files } = await cli(['files', table], 0, withDeletesCounted);
    const pairs = files.reduce((total, one) => total + one.equalityDeletes, 0);
    assert.equal(pairs, (WRITERS ** 2 * commits * (commits - 1)) / 2);
  }),
  work('diff', 'diff, then diff --rows, of one commit', async (job) => {
    const args = ['diff', job.table, versionOf(job.bad - 1), versionOf(job.bad)];
    const { files } = await job.cli(args, 0, withDeletesCounted);
    assert.deepEqual(files, { added: WRITERS, removed: 0, changed: job.bad * WRITERS });
    assert.equal(
      (await job.cli([...args, '--key', 'id'])).rowChanges.length,
      badChanges(job).length,
    );
  }),
  work('blame', 'blame ten keys', async ({ cli, table, commits }) => {
    const { changes } = await cli(['blame', table, '--where', 'id < 10']);
    const [expected, seen] = [[], []];
    rowsAfter(commits, commits, (live, commit) => {
      for (let id = 0; id < 10; id++) {
        if (seen[id] !== live.get(id)) expected.push(versionOf(commit));
        seen[id] = live.get(id);
      }
    });
    assert.deepEqual(
      changes.map(({ version }) => version),
      expected,
    );
  }),
  work('blame-last', 'blame --last', async ({ cli, table, rowsAt, last }) => {
    const { rows } = await cli(['blame', table, '--last', '--where', EARLY]);
    const expected = early(rowsAt(last)).map((row) => versionOf(row[BATCH]));
    assert.deepEqual(rows.map(({ version }) => version).sort(), expected.sort());
  }),
  work('bisect', 'bisect, with matches in every file', async ({ cli, table, commits }) => {
    const { counts } = await cli(['bisect', table, '--where', 'id % 10 < 5']);
    const expected = [];
    rowsAfter(commits, commits, (live, commit) => {
      if (commit % (commits / 10) === 1)
        expected.push([...live.keys()].filter((id) => id % 10 < 5).length);
    });
    const sampled = counts.filter((_, commit) => commit % (commits / 10) === 1);
    assert.deepEqual(
      sampled.map(({ rows }) => rows),
      expected,
    );
  }),
  work('review', 'review, review --migration, propose', async ({ cli, table, lake, file }) => {
    const { edits } = await cli(['review', table, 'ALTER COLUMN amount SET NOT NULL'], 1);
    assert.equal(edits.length, 1);
    assert.ok((await cli(['review', '--migration', file('add.sql', MIGRATION), lake])).passed);
    const wanted =
      'CREATE TABLE orders (id bigint NOT NULL, status string, amount bigint, batch bigint, note string) USING iceberg';
    assert.match(
      (await cli(['propose', lake, file('wanted.sql', wanted)])).script,
      /ADD COLUMN.* note/,
    );
  }),
  work('conflicts', 'conflicts, and --what-if', async ({ cli, table, commits }) => {
    assert.equal(snapshotsIn(await cli(['conflicts', table])), commits);
    const against = ['--against', `commit ${versionOf(commits - 1)}`];
    assert.ok((await cli(['conflicts', table, '--what-if', 'compaction', ...against])).aFirst);
  }),
  work('query', 'query', async ({ cli, table, rowsAt, last }) => {
    const [row] = (await cli(['query', table, DIGEST])).rows;
    assert.deepEqual(Object.values(row).map(String), digestOf(rowsAt(last).values()));
  }),
  work('export', 'export', async ({ printed, table, scratch, rowsAt, last }) => {
    const out = join(scratch, 'rows.jsonl');
    await printed(['export', table, '--format', 'jsonl', '--out', out]);
    assert.deepEqual(digestOf(rowsIn(readFileSync(out, 'utf8'))), digestOf(rowsAt(last).values()));
  }),
];

const beforeBad = (_, { rowsAt, bad }) => rowsAt(bad - 1);
const undoing = [
  change(
    'restore',
    'restore',
    ({ table, bad }) => ['restore', table, '--to', versionOf(bad - 1)],
    beforeBad,
  ),
  change(
    'restore-all',
    'restore --all',
    ({ lake, bad }) => ['restore', '--all', lake, '--to', timeOf(bad - 1)],
    beforeBad,
  ),
  change(
    'restore-rows',
    'restore --where',
    ({ table, bad }) => [
      'restore',
      table,
      '--to',
      versionOf(bad - 1),
      '--where',
      EARLY,
      '--key',
      'id',
    ],
    (rows, job) => {
      for (const [id] of early(rows)) rows.delete(id);
      upsert(rows, early(beforeBad(rows, job)));
    },
  ),
  work(
    'revert-refused',
    'revert, which lists its conflicts',
    async ({ cli, table, bad, commits }) => {
      const { conflicts } = await cli(['revert', table, versionOf(bad)], 2);
      const later = new Set();
      rowsAfter(commits, commits, (_, commit) => commit > bad && later.add(versionOf(commit)));
      assert.ok(conflicts.length > 0 && conflicts.every(({ setBy }) => later.has(setBy.version)));
    },
  ),
  change(
    'revert',
    'revert',
    ({ table, bad }) => ['revert', table, versionOf(bad), '--on-conflict', 'keep'],
    revertBad,
  ),
  change(
    'revert-all',
    'revert --all, of the newest commit',
    ({ lake, last }) => ['revert', '--all', lake, '--writer', 'flink', '--since', timeOf(last)],
    (_, { rowsAt, last }) => rowsAt(last - 1),
  ),
];

const changing = [
  work('alter', 'alter, migrate, apply, tag', async ({ cli, table, lake, file, scratch }) => {
    const plan = join(scratch, 'plan.json');
    await cli(['alter', table, 'RENAME COLUMN batch TO checkpoint', '--save-plan', plan]);
    await cli(['apply', plan, '--yes']);
    await cli(['migrate', lake, file('add.sql', MIGRATION), '--yes']);
    for (const verb of ['create', 'remove']) await cli(['tag', verb, table, 'audited', '--yes']);
    const { columns } = await cli(['info', table]);
    assert.deepEqual(
      columns.slice(-2).map(({ name }) => name),
      ['checkpoint', 'note'],
    );
  }),
  change('rewrite', 'rewrite', ({ table }) => ['rewrite', table, 'amount', 'string']),
  change(
    'delete',
    'delete',
    ({ table }) => ['delete', table, '--where', 'amount < 0'],
    (rows) => rows.forEach((row, id) => row[AMOUNT] < 0 && rows.delete(id)),
  ),
  change(
    'update',
    'update, in every file',
    ({ table }) => ['update', table, '--set', "status = 'done'", '--where', "status = 'sent'"],
    (rows) => rows.forEach((row) => row[STATUS] === 'sent' && (row[STATUS] = 'done')),
  ),
  change(
    'merge',
    'merge',
    ({ table, file }) => ['merge', table, file('rows.jsonl', jsonLines(MERGED)), '--key', 'id'],
    (rows) => upsert(rows, MERGED),
  ),
  work('deduplicate', 'deduplicate, with no key twice', async ({ printed, table }) => {
    assert.match(
      await printed(['deduplicate', table, '--key', 'id', '--json'], 2),
      /nothing-to-change/,
    );
  }),
  work('edit', 'edit, import', async ({ cli, table, file, rowsAt, last, holds }) => {
    const id = rowsAt(last).keys().next().value;
    await cli([
      'edit',
      table,
      JSON.stringify({ row: { id: `${id}` }, set: { amount: '7' } }),
      '--yes',
    ]);
    await cli(['import', table, file('rows.jsonl', jsonLines([newRow(-1)])), '--yes']);
    const rows = rowsAt(last);
    upsert(rows, [newRow(-1), rows.get(id).with(AMOUNT, 7)]);
    await holds(rows);
  }),
  work('branch', 'branch create, compare, publish and remove', async (job) => {
    const { cli, table, last } = job;
    await cli(['branch', 'create', table, 'fix', '--at', versionOf(last - 1), '--yes']);
    await cli([
      'import',
      table,
      job.file('rows.jsonl', jsonLines([newRow(-1)])),
      '--branch',
      'fix',
      '--yes',
    ]);
    assert.equal((await cli(['branch', 'compare', table, 'fix'])).rowChanges.length, 1);
    for (const verb of ['publish', 'remove']) await cli(['branch', verb, table, 'fix', '--yes']);
    await job.holds(job.rowsAt(last).set(-1, newRow(-1)));
  }),
  work('register', 'register, rename, unregister', async ({ cli, table, scratch, commits }) => {
    const catalog = ['--catalog', `sqlite:///${join(scratch, 'catalog.db')}`];
    // A Hadoop table is handed to a catalog by a copy of its metadata file, and without its hint.
    const metadata = join(table, `metadata/${commits}-copy.metadata.json`);
    linkSync(join(table, `metadata/v${commits}.metadata.json`), metadata);
    rmSync(join(table, 'metadata/version-hint.text'));
    await cli(['register', 'shop.orders', metadata, ...catalog, '--yes']);
    await cli(['rename', 'shop.orders', 'shop.sales', ...catalog, '--yes']);
    assert.equal((await cli(['info', 'shop.sales', ...catalog])).version, versionOf(commits - 1));
    await cli(['unregister', 'shop.sales', ...catalog, '--yes']);
  }),
  ...['clone', 'salvage'].map((command) =>
    work(command, command, async ({ cli, table, lake, rowsAt, last, holds }) => {
      await cli([command, table, '--to', join(lake, 'copy'), '--yes']);
      await holds(rowsAt(last), join(lake, 'copy'));
    }),
  ),
];

const maintaining = [
  change('optimize', 'optimize', ({ table }) => ['optimize', table]),
  change('rewrite-manifests', 'rewrite-manifests', ({ table }) => ['rewrite-manifests', table]),
  work('expire', 'expire, vacuum', async ({ cli, table, rowsAt, last, holds }) => {
    await cli(['expire', table, '--retain-last', 10, '--yes']);
    assert.equal(
      (await cli(['conflicts', table])).commits.filter(({ version }) => version).length,
      10,
    );
    // A vacuum finds this file, but it is too young to go.
    writeFileSync(join(table, 'data/orphan.parquet'), 'PAR1');
    assert.match((await cli(['vacuum', table, '--yes'], 2)).error.message, /younger than/);
    await holds(rowsAt(last));
  }),
];

const recovering = [
  work('doctor', 'doctor --deep', async ({ cli, table }) => {
    const { findings, depth } = await cli(['doctor', table, '--deep']);
    assert.deepEqual(
      [depth, findings.filter(({ severity }) => severity === 'damage')],
      ['rows', []],
    );
  }),
  work('repair', 'repair a lost delete file, undo-repair', async (job) => {
    const { cli, table, kept } = job;
    const lost = join(
      table,
      'data',
      readdirSync(join(table, 'data')).filter((name) => name.endsWith('-00152.parquet'))[0],
    );
    rmSync(lost);
    await cli(['repair', table, '--backup', kept, '--yes']);
    await job.holds(job.rowsAt(job.last));
    await cli(['undo-repair', table, '--yes']);
    assert.ok(!existsSync(lost));
  }),
  work('relocate', 'relocate', async ({ cli, table, lake, rowsAt, last, holds }) => {
    renameSync(table, join(lake, 'moved'));
    await cli(['relocate', join(lake, 'moved'), '--yes']);
    await holds(rowsAt(last), join(lake, 'moved'));
  }),
];

let isBuilt = false;
function serve(input) {
  if (!isBuilt) run('npm', ['run', '--silent', 'build:cli']);
  isBuilt = true;
  return { input, stop: () => input.lake && rmSync(input.lake, { recursive: true, force: true }) };
}

const upserts = {
  unit: 'commits',
  size: 1000,
  runs: 1,
  byName: true,
  async prepare(folder, commits) {
    // Deep enough that a clean-up, which looks at the tables nearby, finds no other case's.
    const [lake, kept] = [join(folder, 'company/prod/lake'), join(folder, 'kept')];
    const table = join(lake, 'orders');
    await writeUpserts(table, commits);
    renameSync(table, kept);
    return { lake, kept, table, commits };
  },
  serve,
};

export default [
  {
    ...upserts,
    name: 'iceberg-upserts',
    works: [...looking, ...undoing, ...changing, ...maintaining],
  },
  { ...upserts, name: 'iceberg-upserts-recovery', works: recovering },
  {
    name: 'iceberg-position-deletes',
    unit: 'delete files',
    size: 6000,
    async prepare(folder, files) {
      const table = join(folder, 'orders');
      return { table, digest: digestOf(await writePositionDeletes(table, files)) };
    },
    works: [
      {
        name: 'export',
        title: 'Export nine rows of each data file, each under a position delete file of its own',
        memoryLimit: GIGABYTE / 2,
        async ours({ service, input, scratch, timed }) {
          const path = join(scratch, 'rows.jsonl');
          const request = { address: { table: input.table }, format: 'jsonl' };
          await timed(() => service.call('rows.export', { request, path }));
          assert.deepEqual(digestOf(rowsIn(readFileSync(path, 'utf8'))), input.digest);
          return input.digest;
        },
      },
    ],
  },
];

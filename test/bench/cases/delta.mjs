import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import {
  dayOf,
  hugeTable,
  longLogTable,
  manyFilesTable,
  ROWS_PER_FILE,
  timeOf,
} from '../tables/delta.mjs';
import { GIGABYTE } from '../tools.mjs';

/** As many as the command line asks for at a time. */
const HISTORY_PAGE = 500;
const peer = (name) => ({ name: 'delta-rs', python: `delta.${name}` });
const digest = (lines) => createHash('sha256').update(lines.join('\n')).digest('hex');
const callOn =
  ({ service, input }) =>
  (method, more) =>
    service.call(method, { address: { table: input.table }, ...more });

/** Both sides give the version, the columns, and the numbers of files, rows and bytes. */
export async function summarise(job, at) {
  const { version, columns, files, rows, bytes } = await job.timed(() =>
    callOn(job)('table.info', { at }),
  );
  return { version, columns: columns.map(({ name }) => name), files, rows, bytes };
}

async function planFilter(job) {
  const request = { where: job.input.where, show: 'kept', offset: 0, limit: 10_000 };
  const { files, total } = await job.timed(() => callOn(job)('files.page', request));
  return { total, paths: digest(files.map(({ path }) => path).sort()) };
}

async function planRestore(job) {
  const intent = { kind: 'restore', to: String(job.input.earlier) };
  return (await job.timed(() => callOn(job)('plan.create', { intent }))).effect.files;
}

async function compareVersions(job) {
  const { earlier, latest } = job.input;
  const request = { from: String(earlier), to: String(latest) };
  const { added, removed } = (await job.timed(() => callOn(job)('diff.summary', request))).files;
  return { added, removed };
}

/** All that the window asks of the engine when its overview, files, history and rows are visited. */
async function browse(job) {
  const call = callOn(job);
  const { version, columns, files, rows, bytes } = await job.timed(async () => {
    await call('table.status');
    const [info] = await Promise.all([call('table.info'), call('table.layout')]);
    await call('files.page', { show: 'all', offset: 0, limit: 200 });
    await Promise.all([call('rows.page', { offset: 0, limit: 200 }), call('rows.zonelessColumns')]);
    const [{ commits }] = await Promise.all([
      call('history.page', { limit: 200 }),
      call('history.timeline', { limit: 300 }),
    ]);
    const onScreen = commits.slice(0, 20).map(({ version }) => version);
    await call('history.restorable', { versions: onScreen.sort() });
    return info;
  });
  return { version, columns: columns.map(({ name }) => name), files, rows, bytes };
}

async function fullHistory(job) {
  const commits = [];
  await job.timed(async () => {
    for (let cursor; cursor !== null;) {
      const page = await callOn(job)('history.page', { cursor, limit: HISTORY_PAGE });
      commits.push(...page.commits);
      cursor = page.next;
    }
  });
  return digest(commits.map(({ version, operation }) => `${version} ${operation}`));
}

/** A partition column and a column's statistics each rule files out. It keeps one in 2,000. */
function filterOn(files) {
  const firstId = Math.floor(files * 0.3) * ROWS_PER_FILE;
  const ids = `id >= ${firstId} AND id < ${firstId + (files / 500) * ROWS_PER_FILE}`;
  return `day >= '${dayOf(30)}' AND region = 'eu' AND ${ids}`;
}

/** The peer lists the table's folders, and stats each data file. */
async function doctor(job) {
  const { findings, obstacles, checks } = await job.timed(() => callOn(job)('doctor.table'));
  assert.deepEqual([obstacles, findings.map(({ code }) => code)], [[], ['small-files']]);
  const { detail } = checks.find(({ id }) => id === 'orphans');
  return Number(detail.replace(/\D/g, ''));
}

const manyFiles = {
  name: 'delta-files',
  unit: 'files',
  size: 1_000_000,
  async prepare(folder, files) {
    const table = await manyFilesTable(folder, files);
    return { table, where: filterOn(files), earlier: 201, latest: 205 };
  },
  works: [
    {
      name: 'open',
      title: 'Open and summarise',
      ours: summarise,
      peer: peer('summarise'),
      faster: 3,
    },
    {
      name: 'filter',
      title: 'Plan a filter',
      ours: planFilter,
      peer: peer('plan_filter'),
      faster: 8,
    },
    // delta-rs has no dry run. It loads both versions and compares their files, and then, as our
    // plan and its own restore do, checks the files that come back. We check the others on applying.
    {
      name: 'restore',
      title: 'Plan a restore',
      ours: planRestore,
      peer: peer('plan_restore'),
      faster: 3,
    },
    // The same without that check, on either side.
    {
      name: 'compare',
      title: 'Compare two versions',
      ours: compareVersions,
      peer: peer('compare_versions'),
    },
    {
      name: 'browse',
      title: 'Overview, files, rows and history, as the window asks',
      ours: browse,
      peer: { name: 'Our own open', run: summarise },
      within: 4,
      memoryLimit: GIGABYTE / 2,
    },
    {
      name: 'doctor',
      title: 'Doctor',
      ours: doctor,
      peer: { name: 'List and stat', python: 'delta.list_and_stat' },
      within: 2,
      runs: 1,
      memoryLimit: 1.25 * GIGABYTE,
    },
  ].map((work) => ({ memoryLimit: GIGABYTE, ...work })),
};

const hugeCheckpoint = {
  name: 'delta-huge',
  unit: 'files',
  size: 10_000_000,
  byName: true,
  async prepare(folder, files) {
    return { table: await hugeTable(folder, files), files, where: filterOn(files), earlier: 2 };
  },
  works: [
    {
      name: 'open',
      title: 'Open and summarise',
      ours: async (job) => assert.equal((await summarise(job)).files, job.input.files),
    },
    {
      name: 'filter',
      title: 'Plan a filter',
      ours: async (job) => assert.equal((await planFilter(job)).total, job.input.files / 2000),
    },
    {
      name: 'restore',
      title: 'Plan a restore',
      ours: async (job) => assert.deepEqual(await planRestore(job), { added: 200, removed: 800 }),
    },
  ].map((work) => ({ ...work, memoryLimit: 2 * GIGABYTE })),
};

const manyCommits = {
  name: 'delta-commits',
  unit: 'commits',
  size: 10_000,
  async prepare(folder, commits) {
    const version = Math.floor(commits / 2);
    const table = await longLogTable(folder, commits, { checkpointed: false });
    return { table, version, time: new Date(timeOf(version) + 1000).toISOString() };
  },
  works: [
    { name: 'open', title: 'Open and summarise', ours: summarise, peer: peer('summarise') },
    { name: 'history', title: 'Full history', ours: fullHistory, peer: peer('full_history') },
    {
      name: 'version',
      title: 'Travel to the middle version',
      ours: (job) => summarise(job, String(job.input.version)),
      peer: peer('at_version'),
    },
    {
      name: 'time',
      title: 'Travel to its time',
      ours: (job) => summarise(job, job.input.time),
      peer: peer('at_time'),
    },
  ].map((work) => ({ ...work, faster: 3 })),
};

export default [manyFiles, hugeCheckpoint, manyCommits];

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { writeEvents } from '../tables/iceberg-events.mjs';
import { BLOCK_BYTES } from '../tables/iceberg-log.mjs';
import { GIGABYTE } from '../tools.mjs';

const FEW_SNAPSHOTS = 100;
const FILES_EACH = 200;
const LONGEST_PAGE = 10_000;
/** No partition helps with it: it keeps a file in fifty or so of every manifest. */
const FILTER = 'customer >= 5000100 AND customer < 5100000 AND amount > 100';

/** Fetches one page, or as the command line does, all of them. */
function plan({ where, pages }) {
  return async ({ service, input, timed }) => {
    const request = { address: { table: input.table }, where, show: 'kept', limit: LONGEST_PAGE };
    const paths = [];
    const { kept } = await timed(async () => {
      for (;;) {
        const page = await service.call('files.page', { ...request, offset: paths.length });
        paths.push(...page.files.map(({ path }) => path));
        if (pages === 'first' || paths.length === page.total) return page;
      }
    });
    return { ...kept, paths: createHash('sha256').update(paths.join('\n')).digest('hex') };
  };
}

/** What the window asks as it opens the table, and then its files. */
async function openInWindow({ service, input, timed }) {
  const address = { table: input.table };
  const [info] = await timed(() =>
    Promise.all([
      service.call('table.info', { address }),
      service.call('table.status', { address }),
      service.call('table.layout', { address }),
      service.call('history.timeline', { address, limit: 200 }),
      service.call('rows.count', { address }),
      service.call('files.page', { address, show: 'all', offset: 0, limit: 200 }),
    ]),
  );
  return info.files;
}

const historyPage =
  (size) =>
  async ({ service, input, timed }) => {
    const request = { address: { table: input[size].table }, limit: FEW_SNAPSHOTS };
    return (await timed(() => service.call('history.page', request))).commits.length;
  };

const peer = (name) => ({ name: 'PyIceberg', python: `iceberg_files.${name}` });
const target = { faster: 5, memoryLimit: GIGABYTE };
const planning = [
  {
    ...target,
    name: 'all',
    title: 'Plan all files: their totals, and the first 10,000',
    ours: plan({ pages: 'first' }),
    peer: peer('plan_all'),
  },
  {
    ...target,
    name: 'filter',
    title: 'Plan a filter by file statistics',
    ours: plan({ where: FILTER, pages: 'all' }),
    peer: peer('plan_filter'),
  },
];

function writtenBy(writer) {
  return {
    unit: 'files',
    size: 200_000,
    prepare: (folder, files) => ({
      ...writeEvents(folder, {
        commits: Math.ceil(files / FILES_EACH),
        filesEach: FILES_EACH,
        blockBytes: BLOCK_BYTES[writer],
      }),
      filter: FILTER,
      page: LONGEST_PAGE,
    }),
  };
}

export default [
  {
    ...writtenBy('java'),
    name: 'iceberg-files',
    works: [
      ...planning,
      {
        name: 'list',
        title: 'Plan all files and hand over every one, a page at a time',
        memoryLimit: GIGABYTE,
        ours: plan({ pages: 'all' }),
        peer: peer('list_all'),
      },
      {
        name: 'window',
        title: 'Answer all that the window asks on opening the table',
        memoryLimit: GIGABYTE,
        ours: openInWindow,
      },
    ],
  },
  {
    ...writtenBy('pyiceberg'),
    name: 'iceberg-small-blocks',
    byName: true,
    works: planning,
  },
  {
    name: 'iceberg-history',
    unit: 'snapshots',
    size: 10_000,
    byName: true,
    prepare: (folder, commits) => ({
      few: writeEvents(join(folder, 'few'), { commits: FEW_SNAPSHOTS, filesEach: 1 }),
      many: writeEvents(join(folder, 'many'), { commits, filesEach: 1 }),
    }),
    works: [
      {
        name: 'page',
        title: 'The first page of history, from the service',
        within: 2,
        memoryLimit: GIGABYTE,
        ours: historyPage('many'),
        peer: { name: `${FEW_SNAPSHOTS} snapshots`, run: historyPage('few') },
      },
    ],
  },
];

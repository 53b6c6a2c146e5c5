import { once } from 'node:events';
import { Agent, createServer, get, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { longLogTable } from '../tables/delta.mjs';
import { importTypeScript } from '../tools.mjs';
import { summarise } from './delta.mjs';

const DELAY_MS = 30;
/** Answered by the proxy itself: the requests since it was last asked. */
const TALLY = '/tally';

/** The longest chain of requests in which each began after the one before it had ended. */
function roundTrips(requests) {
  let [trips, free] = [0, -Infinity];
  for (const { start, end } of requests.toSorted((left, right) => left.end - right.end))
    if (start >= free) [trips, free] = [trips + 1, end];
  return trips;
}

async function startSlowProxy(upstream) {
  const agent = new Agent({ keepAlive: true });
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    if (path === TALLY) {
      const seen = requests.splice(0);
      return outgoing.end(`${seen.length}, of which ${roundTrips(seen)} in sequence`);
    }
    const start = performance.now();
    await sleep(DELAY_MS);
    const passed = request(upstream, { method, path, headers, agent }, (reply) => {
      requests.push({ start, end: performance.now() });
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}

async function open(job) {
  // Loading a library is start-up, as the peer's import is.
  await import('@aws-sdk/client-s3');
  // `fetch` would go on compiling its parser in the background while the clock runs.
  const tally = async () => text((await once(get(job.input.tally), 'response'))[0]);
  await tally();
  const summary = await summarise(job);
  job.note('Requests', await tally());
  return summary;
}

export default [
  {
    name: 'delta-bucket',
    unit: 'commits',
    size: 1000,
    growth: false,
    prepare: async (folder, commits) => ({ folder: await longLogTable(folder, commits) }),
    async serve({ folder }) {
      const { startMinio } = await importTypeScript('test/contracts/servers/object-stores.ts');
      const minio = await startMinio();
      const proxy = await startSlowProxy(minio.endpoint);
      const stop = async () => {
        proxy.stop();
        await minio.stop();
      };
      try {
        const table = `${await minio.newBucket()}/orders`;
        // Opening reads no data file.
        await minio.upload(`${folder}/_delta_log`, `${table}/_delta_log`);
        const env = minio.env(proxy.endpoint);
        const options = { ...env, AWS_ALLOW_HTTP: 'true' };
        return { input: { table, env, options, tally: proxy.endpoint + TALLY }, stop };
      } catch (error) {
        await stop();
        throw error;
      }
    },
    serviceOptions: ({ env }) => ({ env }),
    works: [
      {
        name: 'open',
        title: `Open and summarise on MinIO, with ${DELAY_MS} ms added to each request`,
        ours: open,
        peer: { name: 'delta-rs', python: 'delta.summarise' },
        faster: 1,
      },
    ],
  },
];

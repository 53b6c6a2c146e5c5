import { expect, test } from 'vitest';
import { moment, outcomesOf, statesOf, wholeLake } from '../support/whole-lake';
import { freshNamespace, useServers } from './servers';
import { failure, HANG_UP, isCommit, json, startHttpProxy } from './servers/proxies';

const { rest } = useServers();
const isTransaction = ({ url }) => url.endsWith('/transactions/commit');

/** Two tables on Iceberg's own server, which a job has spoiled. `first` answers our first transaction. */
async function incident(
  kind,
  first: (...given) => unknown = (pass) => pass(),
  config = (pass) => pass(),
) {
  const [{ uri }, namespace] = [await rest(), freshNamespace()];
  const direct = wholeLake({ catalog: uri });
  const tables = [];
  for (const name of ['a', 'b']) tables.push(await direct.table('iceberg', `${namespace}.${name}`));
  const time = await moment();
  for (const table of tables) await table.load([2], 'bad');
  let sent = 0;
  const proxy = await startHttpProxy(uri, (request, pass) => {
    if (request.url.includes('/config')) return config(pass);
    return isTransaction(request) && ++sent === 1 ? first(pass, tables, request) : pass();
  });
  const lake = wholeLake({ catalog: proxy.uri });
  const request = kind === 'restore' ? { kind, to: time } : { kind, writer: 'bad', since: time };
  const plan = () => lake.plan(request, { only: [`${namespace}.*`] });
  return {
    ...{ tables, plan, apply: lake.apply },
    run: async () => outcomesOf(await lake.apply(await plan())).flat(),
    ids: () => Promise.all(tables.map((table) => table.ids())),
    posts: () =>
      proxy.requests
        .filter((one) => isCommit(one) || isTransaction(one))
        .map((one) => `${isCommit(one) ? 'table' : 'all'} ${one.status}`),
  };
}

const BOTH = ['committed', 'committed'];

test.each(['restore', 'revert'])('a %s of two tables is one request', async (kind) => {
  const { plan, run, ids, posts } = await incident(kind);
  expect((await plan()).hasTransactions).toBe(true);
  expect(await run()).toEqual(BOTH);
  expect(posts()).toEqual(['all 204']);
  expect(await ids()).toEqual([[1], [1]]);
});

test('a server that does not list the endpoint gets a commit for each table', async () => {
  const { plan, run, posts } = await incident('restore', undefined, () =>
    json(200, { defaults: {}, overrides: {} }),
  );
  expect((await plan()).hasTransactions).toBe(false);
  expect(await run()).toEqual(BOTH);
  expect(posts()).toEqual(['table 200', 'table 200']);
});

test('a table that fails its check keeps the others from being sent', async () => {
  const { tables, plan, apply, ids, posts } = await incident('restore');
  const reviewed = await plan();
  await tables[1].load([3]);
  expect(outcomesOf(await apply(reviewed)).flat()).toEqual(['skipped', 'conflicted']);
  expect(posts()).toEqual([]);
  expect(await ids()).toEqual([
    [1, 2],
    [1, 2, 3],
  ]);
});

const afterRival = async (pass, tables) => (await tables[1].load([3])) && pass();

test('a race that one table loses changes neither', async () => {
  const { run, ids, posts } = await incident('restore', afterRival);
  expect(await run()).toEqual(['skipped', 'conflicted']);
  expect(posts()).toEqual(['all 409']);
  expect(await ids()).toEqual([
    [1, 2],
    [1, 2, 3],
  ]);
});

test('after a lost race that left no conflict, both are sent again together', async () => {
  const { run, ids, posts } = await incident('revert', () => failure(409));
  expect(await run()).toEqual(BOTH);
  expect(posts()).toEqual(['all 409', 'all 204']);
  expect(await ids()).toEqual([[1], [1]]);
});

test('a lost reply is settled by reading the tables', async () => {
  const { run, ids, posts } = await incident('revert', async (pass) => (await pass()) && HANG_UP);
  expect(await run()).toEqual(BOTH);
  expect(posts()).toHaveLength(1);
  expect(await ids()).toEqual([[1], [1]]);
});

test('a transaction that may yet land is unknown, is not sent again, and keeps its files', async () => {
  let late;
  const { run, plan, ids, posts } = await incident(
    'revert',
    (pass) => (late = pass) && failure(504),
  );
  expect(await run()).toEqual(['unknown', 'unknown']);
  expect(posts()).toEqual(['all 504']);
  await late();
  expect(await ids()).toEqual([[1], [1]]);
  expect(statesOf(await plan())).toEqual({ a: 'undone', b: 'undone' });
});

test('a server that applies half of a transaction is found out, and a second run finishes', async () => {
  const { run, ids } = await incident('restore', async (pass, _, { body, headers }) => {
    const half = body.replace(/,\{"identifier".*\]\}$/, ']}');
    await pass({ body: half, headers: { ...headers, 'content-length': Buffer.byteLength(half) } });
    return failure(500);
  });
  expect(await run()).toEqual(['committed', 'unknown']);
  expect(await run()).toEqual(['committed']);
  expect(await ids()).toEqual([[1], [1]]);
});

test('a refusal changes no table', async () => {
  const { run, ids } = await incident('revert', () => failure(403));
  expect(await run()).toEqual(['refused', 'refused']);
  expect(await ids()).toEqual([
    [1, 2],
    [1, 2],
  ]);
});

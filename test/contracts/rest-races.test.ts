import { expect, test } from 'vitest';
import { parseClause } from '../../src-main/engine/expression/syntax/clauses';
import { createTable } from '../engine/iceberg/tables';
import { idRows, tableAt } from '../support/lake';
import { freshNamespace, useServers } from './servers';
import { failure, isCommit, onFirstCommit, startHttpProxy } from './servers/proxies';

const { rest } = useServers();
const alter = (clause) => ({ kind: 'alter', edits: parseClause(clause) });

/** A table on Iceberg's own server, where `race(pass, rival)` answers our first commit. */
async function raced(race) {
  const address = { table: `${freshNamespace()}.orders`, catalog: (await rest()).uri };
  await (await createTable({}, address)).append(idRows([1]));
  const rival = tableAt(address);
  const proxy = await startHttpProxy(
    address.catalog,
    onFirstCommit((pass) => race(pass, rival)),
  );
  return { rival, proxy, ours: tableAt({ ...address, catalog: proxy.uri }) };
}

test.each([
  ['ADD COLUMN memo string', 'ADD COLUMN secret string', 'DROP COLUMN secret', 'field id'],
  [
    'ADD PARTITION FIELD region',
    'ADD PARTITION FIELD bucket(4, id)',
    'DROP PARTITION FIELD bucket(4, id)',
    'partition id',
  ],
])('%s never takes an id that a rival has used and dropped', async (clause, add, drop, id) => {
  let answer;
  const { ours, proxy } = await raced(async (pass, rival) => {
    for (const each of [add, drop])
      expect((await rival.apply(alter(each))).outcome).toBe('committed');
    return (answer = await pass());
  });
  expect((await ours.apply(alter(clause))).outcome).toBe('conflicted');
  expect(String(answer.body)).toContain(`last assigned ${id} changed`);
  expect(proxy.requests.filter(isCommit).map(({ status }) => status)).toEqual([409]);
});

test('a commit that landed keeps its files when a gateway answers with a refusal', async () => {
  const { ours, rival } = await raced(async (pass) => (await pass()) && failure(429));
  const update = { kind: 'update', set: ['id = 2'], where: 'id = 1' };
  expect((await ours.apply(update)).outcome).toBe('committed');
  expect(await rival.ids()).toEqual([2]);
});

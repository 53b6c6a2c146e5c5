import { expect, test } from 'vitest';
import { sideOf } from '../../src-renderer/features/diff/sides';
import { createTable, orders } from '../engine/iceberg/tables';
import { tableAt } from '../support/lake';

test('a branch stays a branch only while its schema is newer than its snapshot', async () => {
  const written = await createTable();
  const version = await written.append(orders('eu', 1));
  await written.createRef('tag', 'kept');
  const table = tableAt({ table: written.location });
  const side = (at) => sideOf(at, (named) => table.call('table.info', { at: named }));
  expect(await side('main')).toEqual({ at: version, version });

  await written.alter((fields) => fields.map((field) => ({ ...field, doc: 'new' })));
  expect(await side('kept')).toEqual({ at: version, version });
  const latest = await side('main');
  expect(latest).toMatchObject({ at: 'main', version });
  const { schema } = await table.call('diff.summary', { from: version, to: latest.at });
  expect(schema).toHaveLength(2);
});

import { expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { column, features, metadata, parquetFile, remove } from '../../support/delta-log';
import { deltaTable } from '../../support/lake';

test('a diff tells the variants 1 and 1.0 apart, and hides one that was only rewritten', async () => {
  const table = await deltaTable({ schema: [namedField('id', { kind: 'long' })] });
  const file = (name: string, one: string) =>
    parquetFile(
      table,
      name,
      `FROM (VALUES (1::BIGINT, ${one}::VARIANT), (2, {a: [${one}]}::VARIANT), (3, {a: 'same'}::VARIANT)) AS t(id, v)`,
    );
  const before = await file('before.parquet', '1');
  const fields = (old) => [...old, column('v', 'variant')];
  table.commit(1, features(['variantType']), metadata(table, { fields }), before);
  table.commit(2, remove(before.add), await file('after.parquet', '1.0'));
  const diff = await table.call('diff.rows', {
    from: '1',
    to: '2',
    key: ['id'],
    offset: 0,
    limit: 9,
  });
  expect(diff.counts).toMatchObject({ changed: 2, rewritten: 1 });
  expect(diff.changedColumns).toEqual([[1], [1]]);
});

import { expect, test } from 'vitest';
import { cut, filled } from './damaged-tables';
import { openTable } from './tables';

test.each([
  [{ kind: 'rewrite-manifests' }, 'replace'],
  // It leaves as many rows as it found, and a stream must not skip it.
  [{ kind: 'update', set: ['id = 70'], where: 'id = 7' }, 'overwrite'],
])('a rebuilt snapshot is a replace only if it changed no file: %o', async (intent, operation) => {
  const { table } = await filled();
  const { result } = await table.applied(intent);
  cut((await table.layout()).metadata, 0);
  await table.repairFindings(['metadata-torn inferred']);
  const { record } = await (await openTable(table.address)).snapshot();
  expect([record.id, record.summary.operation]).toEqual([result.version, operation]);
});

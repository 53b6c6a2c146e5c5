import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf } from '../../support/consumers';
import { tempFolder, testService } from '../../support/lake';
import { spark } from '../harness';

test('Spark refuses the writes that are said to break, and no others', async () => {
  const path = tempFolder();
  const t = `delta.\`${join(path, 't')}\``;
  const migration = [
    'ALTER COLUMN a TYPE varchar(3)',
    'ALTER COLUMN id DROP DEFAULT',
    "SET TBLPROPERTIES ('delta.appendOnly' = 'true')",
  ].map((clause) => `ALTER TABLE ${t} ${clause}`);
  const writes = [
    `INSERT INTO ${t} VALUES (2, '😀😀😀')`,
    `INSERT INTO ${t} VALUES (3, 'abc ')`,
    `INSERT INTO ${t} (a) VALUES ('x')`,
    `INSERT OVERWRITE ${t} VALUES (4, 'x')`,
    `DELETE FROM ${t}`,
  ];
  await spark.sql(
    `CREATE TABLE ${t} (id int NOT NULL DEFAULT 0, a string) USING delta
     TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')`,
    `INSERT INTO ${t} (a) VALUES ('x')`,
  );
  const service = testService();
  const script = { kind: 'text', name: 'limits.sql', text: migration.join(';') } as const;
  const consumers = folderOf({ 'writes.sql': writes.join(';') });
  const review = await service.call('migration.review', { path, script, consumers });
  const { steps } = await service.call('migration.plan', { path, script });
  await service.call('plan.applySteps', {
    steps: steps.map(({ address, plan }) => ({ address, plan })),
    upgradeProtocol: true,
  });
  const outcomes = [];
  for (const sql of writes)
    outcomes.push(
      await spark.sql(sql).then(
        () => 'fine',
        () => 'breaks',
      ),
    );
  expect(outcomes).toEqual(['fine', 'breaks', 'breaks', 'breaks', 'breaks']);
  expect(review.consumers.queries.map(({ verdict }) => verdict)).toEqual(outcomes);
}, 240_000);

import { expect, test } from 'vitest';
import { tableAt } from '../support/lake';
import { SharedTable } from './delta/tables';
import { sorted, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('undo');
const COLUMNS = '(id int, total double, box struct<tags: array<string>>)';
const row = (id, total) => `(${id}, ${total}, struct(array('a')))`;

/** Each format's own way of marking rows as deleted, and of renaming a column. */
const TABLES = {
  async Delta() {
    const table = await SharedTable.bySpark(
      `CREATE TABLE $t ${COLUMNS} USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name')`,
    );
    return { name: table.name, ours: table.ours, table: undefined };
  },
  async Iceberg() {
    const name = lake.sparkName('orders');
    const modes = ['delete', 'update', 'merge'].map((op) => `'write.${op}.mode' = 'merge-on-read'`);
    await spark.sql(
      `CREATE TABLE ${name} ${COLUMNS} USING iceberg TBLPROPERTIES (${modes.join()})`,
    );
    return { name, ours: tableAt((await lake.open('orders')).table.address), table: name };
  },
};

test.each(Object.keys(TABLES))(
  "Spark's run of the printed SQL gives our rows, on %s",
  async (kind) => {
    const { name, ours, table } = await TABLES[kind]();
    const head = async () => (await ours.call('table.info')).version;
    const commit = async (...statements: string[]) => (await spark.sql(...statements), head());
    const rows = async () =>
      sorted(
        await spark.sql(
          `REFRESH TABLE ${name}`,
          `SELECT id, string(amount) AS amount, box FROM ${name}`,
        ),
      );
    const first = [row(1, 10), row(2, 20), row(3, 30), row('NULL', "double('NaN')"), row(6, 60)];
    const good = await commit(`INSERT INTO ${name} VALUES ${first.join()}`);
    const bad = await commit(
      `MERGE INTO ${name} AS t USING (SELECT * FROM VALUES (1), (2), (NULL), (4), (6) AS s(id)) AS s ON t.id <=> s.id
     WHEN MATCHED AND t.id = 6 THEN DELETE WHEN MATCHED THEN UPDATE SET total = 0
     WHEN NOT MATCHED THEN INSERT (id, total, box) VALUES (s.id, 0, NULL)`,
    );
    await commit(
      `ALTER TABLE ${name} RENAME COLUMN total TO amount`,
      `UPDATE ${name} SET box = NULL, amount = IF(id = 2, 21, amount) WHERE id IN (1, 2)`,
    );
    const append = await commit(`INSERT INTO ${name} VALUES ${row(3, 30)}, ${row(7, 70)}`);
    const [start, key] = [await rows(), ['id']];

    async function onSpark(intent) {
      const { statements } = await ours.call('spark.job', { intent, table });
      for (const statement of statements) await spark.sql(statement);
    }
    await expect(onSpark({ kind: 'revert', version: bad, key })).rejects.toThrow('Later commits');
    const outcomes = [];
    for (const intent of [
      { kind: 'revert', version: bad, key, onConflict: 'keep' },
      { kind: 'revert', version: append },
      { kind: 'restore-rows', to: good, key, where: 'amount = 0 OR id = 6' },
      { kind: 'restore-rows', to: good, where: 'id < 4' },
    ]) {
      await ours.apply(intent);
      const expected = await rows();
      expect(expected).not.toEqual(start);
      await ours.apply({ kind: 'restore', to: append });
      expect(await rows()).toEqual(start);
      await onSpark(intent);
      expect(await rows(), JSON.stringify(intent)).toEqual(expected);
      await ours.apply({ kind: 'restore', to: append });
      outcomes.push(expected.map(({ id, amount }) => `${id} ${amount}`).sort());
    }
    expect(outcomes[0]).toEqual([
      '1 10.0',
      '2 21.0',
      '3 30.0',
      '3 30.0',
      '6 60.0',
      '7 70.0',
      'null NaN',
    ]);
  },
);

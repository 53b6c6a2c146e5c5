import { expect, test } from 'vitest';
import { deltaTable, idRows, tableAt, tempFolder } from '../../support/lake';
import { python, spark } from '../harness';
import { differences, everyPair, FILES, OPERATIONS, ourVerdicts } from './pairs';

async function baseTable(properties = {}) {
  const table = await deltaTable({ properties });
  for (const [region, ...ids] of FILES) await table.append(idRows(ids, region));
  return table;
}

const RACE_IN_DELTA_RS = `
import shutil, pyarrow as pa
from deltalake import DeltaTable, Field, write_deltalake

def run(table, kind, where=None, version=None):
    row = lambda id, region: pa.table({"id": [id], "region": [region]})
    if kind == "append": write_deltalake(table, row(20, "eu") if "eu" in where else row(21, "us"), mode="append")
    if kind == "overwrite": write_deltalake(table, row(30, "eu"), mode="overwrite", predicate=where)
    if kind == "delete": table.delete(where)
    if kind == "update": table.update({"id": "id + 100"}, predicate=where)
    if kind == "merge":
        source = pa.table({"id": [1, 3, 40], "region": ["eu"] * 3})
        table.merge(source, "t.region = 'eu' AND t.id = s.id", source_alias="s", target_alias="t").when_matched_update_all().when_not_matched_insert_all().execute()
    if kind == "compaction": table.optimize.compact(partition_filters=[("region", "=", "eu")])
    if kind == "schema": table.alter.add_columns(Field("note", "string"))
    if kind == "restore": table.restore(int(version))

def race(index, winner, loser):
    path = shutil.copytree(base, f"{scratch}/{index}")
    stale = DeltaTable(path)
    run(DeltaTable(path), **operations[winner])
    try: run(stale, **operations[loser])
    except Exception as error: return f"{type(error).__name__}: {error}"

[race(index, *pair) for index, pair in enumerate(pairs)]`;

test('delta-rs does what we say, for every pair of operations', async () => {
  const [table, scratch] = [await baseTable(), tempFolder()];
  const operations = { ...OPERATIONS, restore: { kind: 'restore', version: '1' } };
  const pairs = everyPair(Object.keys(operations));
  const verdicts = await ourVerdicts(table, pairs, operations);
  const errors = await python(RACE_IN_DELTA_RS, { base: table.path, scratch, operations, pairs });
  // Each of these is in docs/conflicts.md, with its reason.
  const known = (winners, losers, outcome) =>
    everyPair(winners, losers).map(
      ([winner, loser]) => `${winner}, then ${loser}: the engine ${outcome}`,
    );
  const removers = ['overwrite eu', 'delete 1', 'delete 2', 'delete 5', 'update eu', 'merge eu'];
  expect(differences(pairs, verdicts, errors)).toEqual([
    // delta-rs rules a new file out by its statistics too.
    ...known(['append eu'], ['delete 1', 'delete 2'], 'commits'),
    ...known(['append us'], ['delete 5'], 'commits'),
    // It takes a write without a predicate to have read every file.
    ...known(removers, ['append eu', 'append us', 'schema'], 'fails'),
  ]);

  for (const [index, text] of errors.entries()) {
    if (text === null) continue;
    const raced = tableAt({ table: `${scratch}/${index}` }, table.service);
    expect(await raced.call('conflicts.explain', { text }), text).toMatchObject({
      engine: 'delta-rs',
      winner: { version: '5' },
    });
  }
});

/** Spark's own transaction reads the base, our commit arrives, and Spark's checker decides. */
const RACE_IN_SPARK = `
import os
jvm, delta = spark._jvm, spark._jvm.org.apache.spark.sql.delta
seq = lambda items: jvm.PythonUtils.toSeq(items)
commit = lambda version: f"{path}/_delta_log/{version:020}.json"

def race(winner, where, kind):
    delta.DeltaLog.clearCache()
    log = delta.DeltaLog.forTable(spark._jsparkSession, path)
    txn = log.startTransaction()
    rows = spark.createDataFrame([], "id long, region string")
    terms = [rows.filter(term)._jdf.queryExecution().analyzed().condition() for term in where.split(" AND ")]
    if kind == "append": actions = [delta.actions.Action.fromJson(new_file)]
    else:
        read = txn.filterFiles(seq(terms), False)
        actions = [read.apply(index).removeWithTimestamp(0, kind != "compaction") for index in range(read.size())]
    with open(commit(5), "w") as file: file.write(winner)
    try: txn.commit(seq(actions), getattr(getattr(delta, "DeltaOperations$ManualUpdate$"), "MODULE$"))
    except Exception as error: return str(error)[:1500]
    finally:
        for name in os.listdir(f"{path}/_delta_log"):
            if int(name.strip(".")[:20] if name.strip(".")[:20].isdigit() else 0) > 4: os.remove(f"{path}/_delta_log/{name}")

[race(*case) for case in cases]`;

test("Spark's checker throws the exception that we name, and its text leads to the winner", async () => {
  const table = await baseTable();
  const { metaData } = table.actions(0).find((action) => action.metaData);
  const { add } = table.actions(1).find((action) => action.add);
  const commitInfo = { timestamp: 1, operation: 'WRITE', operationParameters: {} };
  const winners = {
    'append eu': [
      {
        add: {
          ...add,
          path: 'new.parquet',
          stats: '{"numRecords":1,"minValues":{"id":20},"maxValues":{"id":20}}',
        },
      },
    ],
    'remove eu': [{ remove: { path: add.path, dataChange: true } }],
    metadata: [{ metaData: { ...metaData, configuration: { team: 'a' } } }],
    protocol: [{ protocol: { minReaderVersion: 1, minWriterVersion: 3 } }],
  };
  const pairs = [
    ['append eu', 'delete 1'],
    ['append eu', 'delete 5'],
    ['append eu', 'compact eu'],
    ['remove eu', 'delete 1'],
    ['remove eu', 'append us'],
    ['metadata', 'delete 5'],
    ['protocol', 'delete 5'],
  ];
  const actionsOf = (winner) => [{ commitInfo }, ...winners[winner]];
  const cases = pairs.map(([winner, loser]) => [
    actionsOf(winner)
      .map((action) => JSON.stringify(action))
      .join('\n'),
    OPERATIONS[loser].where,
    OPERATIONS[loser].kind,
  ]);
  const newFile = JSON.stringify({
    add: { ...add, path: 'us.parquet', partitionValues: { region: 'us' } },
  });
  const errors = await spark.python(RACE_IN_SPARK, { path: table.path, cases, new_file: newFile });
  expect(errors.filter(Boolean)).toHaveLength(3);
  for (const [index, [winner, loser]] of pairs.entries()) {
    table.commit(5, ...actionsOf(winner));
    const scenario = { a: { kind: 'commit', version: '5' }, b: OPERATIONS[loser] };
    const [clash] = (await table.call('conflicts.whatIf', { scenario })).aFirst.rivals[0].clashes;
    const text = errors[index];
    expect(text, `${winner}, then ${loser}`).toEqual(
      clash ? expect.stringContaining(clash.exception) : null,
    );
    if (!clash) continue;
    expect(await table.call('conflicts.explain', { text }), text).toMatchObject({
      rule: clash.rule,
      evidence: 'recorded',
      winner: { version: '5' },
    });
  }
});

import { expect, test } from 'vitest';
import { typeSql } from '../../src-main/engine/expression';
import { parseTypeName } from '../../src-main/engine/iceberg/metadata/schemas';
import { altering } from '../support/evolving';
import { tableAt } from '../support/lake';
import { SharedTable } from './delta/tables';
import { spark } from './harness';
import { sharedLake } from './iceberg-lake';

const DECIMALS = [
  'decimal(9,0)',
  'decimal(10,0)',
  'decimal(11,2)',
  'decimal(12,2)',
  'decimal(20,0)',
];
const VALUES = {
  ...Object.fromEntries(
    ['tinyint', 'smallint', 'int', 'bigint', ...DECIMALS].map((t) => [t, '-7']),
  ),
  ...{ float: '0.1', double: '0.1', boolean: 'true', string: "'7'", binary: "'7'" },
  ...Object.fromEntries(['date', 'timestamp', 'timestamp_ntz'].map((t) => [t, "'2026-03-01'"])),
  void: 'NULL',
};
const pairsOf = (types) =>
  types.flatMap((from) => types.filter((to) => to !== from).map((to) => [from, to]));
const label = (pair) => pair.join(' to ');

/** Those of the pairs that we would change in metadata, on a table with a column `cN` for each type. */
async function inMetadata(table, types, spell = (type) => type) {
  const allowed = [];
  for (const [from, to] of pairsOf(types)) {
    const edits = [{ op: 'retype', column: [`c${types.indexOf(from)}`], type: spell(to) }];
    const { verdict } = await table.call('schema.check', { edits, skipData: true });
    if (verdict === 'safe' || verdict === 'upgrade') allowed.push([from, to]);
  }
  return allowed;
}

/** The checks that ALTER TABLE makes of a new type. A statement for each pair would take far longer. */
const DELTA_CHECK = `
sql = spark._jvm.org.apache.spark.sql
parse, can_change = sql.types.DataType.fromDDL, sql.delta.schema.SchemaUtils.canChangeDataType
resolver = spark._jsparkSession.sessionState().conf().resolver()
unmapped = sql.delta.DeltaColumnMappingMode.apply("none")
path = spark._jvm.PythonUtils.toSeq(["c"])
allows = lambda a, b: can_change(a, b, resolver, unmapped, path, False, True).isEmpty()`;
const ICEBERG_CHECK = `
iceberg, from_ddl = spark._jvm.org.apache.iceberg, spark._jvm.org.apache.spark.sql.types.DataType.fromDDL
parse = lambda text: iceberg.spark.SparkSchemaUtil.convert(from_ddl(text))
allows = iceberg.types.TypeUtil.isPromotionAllowed`;
const EVERY_PAIR = `
parsed = {text: parse(text) for text in types}
[[a, b] for a in types for b in types if a != b and allows(parsed[a], parsed[b])]`;

/**
 * Spark's check must pass just the changes that we would make in metadata. Then Spark makes them
 * all on one table and we on its twin, and both engines must read both alike.
 */
async function expectAgreement(types, check, create) {
  const table = async (name, columns) => {
    const select = columns.map((type, n) => `CAST(${VALUES[type]} AS ${type}) AS c${n}`);
    return create(name, `SELECT ${select.join()}`);
  };
  const probe = await table('probe', types);
  const allowed = await inMetadata(probe.ours, types);
  expect(allowed).toEqual(await spark.python(check + EVERY_PAIR, { types }));

  const sources = allowed.map(([from]) => from);
  const [theirs, ours] = [await table('theirs', sources), await table('ours', sources)];
  const clause = `ALTER COLUMN ${allowed.map(([, to], n) => `c${n} TYPE ${to}`).join()}`;
  await spark.sql(`ALTER TABLE ${theirs.name} ${clause}`);
  await ours.ours.alter(clause);
  const expected = await spark.sql(`SELECT * FROM ${theirs.name}`);
  expect(await spark.sql(`SELECT * FROM ${ours.name}`)).toEqual(expected);
  expect(await ours.rows()).toEqual(expected);
  return allowed.length;
}

test('Delta: Spark agrees on every pair of primitive types', async () => {
  const allowed = await expectAgreement(Object.keys(VALUES), DELTA_CHECK, async (name, select) => {
    const widening =
      "TBLPROPERTIES ('delta.enableTypeWidening' = 'true', 'delta.feature.timestampNtz' = 'supported')";
    // On our twin, the upgrade is ours to make.
    const table = await SharedTable.bySpark(
      `CREATE TABLE $t USING delta ${name === 'ours' ? '' : widening} AS ${select}`,
    );
    return { name: table.name, ours: altering(table.ours), rows: () => table.ourRows() };
  });
  expect(allowed).toBe(45);
}, 240_000);

const lake = sharedLake('schema_types');
const icebergTable = (name) =>
  altering(tableAt({ table: `shop.${name}`, catalog: `sqlite:///${lake.warehouse}/catalog.db` }));

test('Iceberg: Spark agrees on every pair of the types that it has', async () => {
  const types = Object.keys(VALUES).filter(
    (type) => !['tinyint', 'smallint', 'void'].includes(type),
  );
  const allowed = await expectAgreement(types, ICEBERG_CHECK, async (name, select) => {
    await spark.sql(`CREATE TABLE ${lake.sparkName(name)} USING iceberg AS ${select}`);
    const rows = () => lake.ourRows(name);
    return { name: lake.sparkName(name), ours: icebergTable(name), rows };
  });
  expect(allowed).toBe(6);
}, 240_000);

const BY_JAVA = `
iceberg = spark._jvm.org.apache.iceberg
parse, allows = iceberg.types.Types.fromPrimitiveString, iceberg.types.TypeUtil.isPromotionAllowed
update = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name).updateSchema()
for index, text in enumerate(types): update.addColumn(f"c{index}", parse(text))
update.commit()`;

test("Iceberg 3: Spark's Java library agrees on the further types, but for the spec's own additions", async () => {
  const types = [
    ...'boolean int long float double date time timestamp timestamptz string uuid binary'.split(
      ' ',
    ),
    ...['fixed[16]', 'decimal(9,2)', 'decimal(12,2)', 'timestamp_ns', 'timestamptz_ns', 'unknown'],
  ];
  const name = lake.sparkName('three');
  await spark.sql(
    `CREATE TABLE ${name} (id int) USING iceberg TBLPROPERTIES ('format-version' = '3')`,
  );
  const java = await spark.python<string[][]>(BY_JAVA + EVERY_PAIR, { name, types });
  const ours = await inMetadata(icebergTable('three'), types, (type) =>
    typeSql(parseTypeName(type)),
  );
  const unknown = `c${types.indexOf('unknown')}`;
  const required = await icebergTable('three').judge(`ALTER COLUMN ${unknown} SET NOT NULL`);
  expect(required.reason).toMatch(/must be nullable/);
  const additions = [
    ['date', 'timestamp'],
    ['date', 'timestamp_ns'],
    ...pairsOf(types).filter(([from]) => from === 'unknown'),
  ];
  expect(ours.map(label).sort()).toEqual([...java, ...additions].map(label).sort());
}, 120_000);

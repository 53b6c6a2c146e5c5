import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseExpression, toSparkSql } from '../../../src-main/engine/expression';
import { castValue } from '../../../src-main/engine/expression/casts/values';
import { formatScalar, parseScalar } from '../../../src-main/engine/model/scalars';
import { isPrimitive, namedField } from '../../../src-main/engine/model/schema';
import { FAILED, loadTable, ROWS, SCHEMA } from './sample';

let sample: Awaited<ReturnType<typeof loadTable>>;
beforeAll(async () => {
  sample = await loadTable();
});
afterAll(() => sample.close());

const evaluate = (text: string) => sample.evaluate(parseExpression(text, SCHEMA));

test.each([
  ['CAST(d AS INT)', 'd', '7.9', '7'],
  ['CAST(price AS INT)', 'price', '-2.5', '-2'],
  ['CAST(d AS INT)', 'd', 'NaN', FAILED],
  ['CAST(text AS INT)', 'text', '7.9', FAILED],
  ['TRY_CAST(text AS INT)', 'text', '1_000', null],
  ['TRY_CAST(text AS DECIMAL)', 'text', '1e3', FAILED],
  ['TRY_CAST(d AS DECIMAL(20,6))', 'd', '9223372036854775808', null],
  ['CAST(d AS DECIMAL(38,0))', 'd', String(2 ** 81), '2417851639229258300000000'],
  ['CAST(d AS DECIMAL(38,0))', 'd', String(-(2 ** 91)), '-2475880078570760500000000000'],
  ['CAST(d AS DECIMAL(20,1))', 'd', '1.5e17', '150000000000000000.0'],
  ['CAST(share AS STRING)', 'share', '-0.999', '-0.999'],
  ['f = 0.1', 'f', '0.1', 'false'],
  ['f = 0.1F', 'f', '0.1', 'true'],
  ['big = 9007199254740992D', 'big', '9007199254740993', 'true'],
  ['big = 9007199254740992', 'big', '9007199254740993', 'false'],
  ['n = 16777216F', 'n', '16777217', 'false'],
  ["d > CAST('Infinity' AS DOUBLE)", 'd', 'NaN', 'true'],
  ['d = 0', 'd', '-0.0', 'true'],
  [String.raw`s > '\uffff'`, 's', '😀', 'true'],
  ['n NOT IN (1, NULL)', 'n', '2', null],
  ['n + 1', 'n', '2147483647', FAILED],
  ['n + 1 > 0', 'n', '2147483647', FAILED],
  ['n * 2 = 4', 'n', '2147483647', FAILED],
  ['1 - big < 0', 'big', '-9223372036854775808', FAILED],
  ['n % -1', 'n', '-2147483648', '0'],
  ['1 / d', 'd', '0', FAILED],
  ['k <> 0 AND 1 / k > 0', 'k', '0', 'false'],
  ['price / 3', 'price', '-0.05', '-0.016667'],
  ['round(d, 2)', 'd', '1.005', '1.01'],
  ['upper(s)', 's', 'Straße ﬁ ŉ ᾳ', 'STRASSE FI ʼN ΑΙ'],
  ['substring(s, -4, 2)', 's', 'abc', 'a'],
  ['ints[1]', 'ints', '[1]', FAILED],
  ['array_contains(ints, 2)', 'ints', '[1,null,3]', null],
])('%s where %s is %s', async (text, column, cell, expected) => {
  const index = SCHEMA.findIndex(({ name }) => name === column);
  const table = await loadTable(SCHEMA.slice(index, index + 1), [[cell]]);
  onTestFinished(table.close);
  expect(await table.evaluate(parseExpression(text, SCHEMA))).toEqual([expected]);
});

const NUMBERS = ['INT', 'BIGINT', 'FLOAT', 'DOUBLE', 'DECIMAL(4,4)', 'DECIMAL(20,1)', 'BOOLEAN'];
const TIMES = ['DATE', 'TIMESTAMP', 'TIMESTAMP_NTZ'];

test.each([
  ...['flag', 'big', 'price', 'fine'].map((name) => [name, [...NUMBERS, 'STRING']] as const),
  ...['f', 'd'].map((name) => [name, NUMBERS] as const),
  ...['day', 'at', 'local'].map((name) => [name, [...TIMES, 'STRING']] as const),
  ['text', [...NUMBERS, ...TIMES, 'BINARY']] as const,
])('bounds and literals like %s are cast just as rows are', async (name, targets) => {
  const index = SCHEMA.findIndex((field) => field.name === name);
  const from = parseExpression(name, SCHEMA).type;
  for (const target of targets) {
    const cast = parseExpression(`CAST(${name} AS ${target})`, SCHEMA);
    const expected = ROWS.map((row) => {
      const cell = row[index] ?? null;
      if (cell === null || !isPrimitive(from) || !isPrimitive(cast.type)) return null;
      const value = castValue(parseScalar(from, cell) ?? '', from, cast.type);
      return value === undefined ? FAILED : value === null ? null : formatScalar(cast.type, value);
    });
    expect(await sample.evaluate(cast), target).toEqual(expected);
  }
});

test('long lists stay flat', async () => {
  const numbers = Array.from({ length: 2000 }, (_, index) => index + 2);
  const expected = await evaluate('n BETWEEN 2 AND 2001');
  expect(await evaluate(`n IN (${numbers.join()})`)).toEqual(expected);
  expect(await evaluate(numbers.map((number) => `n = ${number}`).join(' OR '))).toEqual(expected);
});

test('the deepest expression that parses also runs', async () => {
  expect(await evaluate(`k${' + 1'.repeat(63)}`)).toEqual(await evaluate('k + 63'));
});

describe("Iceberg's further types", () => {
  const schema = [
    namedField('nanos', { kind: 'timestamp', zoned: true, unit: 'nanos' }),
    namedField('local', { kind: 'timestamp', zoned: false, unit: 'nanos' }),
    namedField('micros', { kind: 'timestamp', zoned: true, unit: 'micros' }),
    namedField('id', { kind: 'uuid' }),
    namedField('time', { kind: 'time' }),
    namedField('code', { kind: 'fixed', length: 1 }),
    namedField('nothing', { kind: 'void' }),
    namedField('a"; --', { kind: 'string' }),
  ];
  const [last, uuid] = ['1969-12-31T23:59:59.999999999', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'];
  const row = [
    last,
    last,
    '1969-12-31T23:59:59.999999',
    uuid,
    '09:30:00.000001',
    '/w==',
    null,
    "'); --",
  ];

  test.each([
    `nanos = '${last}'`,
    `nanos = TIMESTAMP '${last}'`,
    "nanos = TIMESTAMP '1970-01-01 00:59:59.999999999+01:00'",
    `local = TIMESTAMP_NTZ '${last}+01:00'`,
    "local = TIMESTAMP '1970-01-01 00:59:59.999999999+01:00'",
    "nanos > TIMESTAMP_NTZ '1969-12-31 23:59:59.999999998-01:00'",
    `nanos IN ('${last}', '2000-01-01')`,
    "nanos < '9999-12-31' AND nanos > DATE '0001-01-01' AND NOT nanos = '3000-01-01'",
    'nanos > micros AND nanos = local AND CAST(nanos AS TIMESTAMP) = micros',
    "to_date(nanos) = '1969-12-31' AND second(local) = 59",
    "CAST(nanos AS STRING) = '1969-12-31 23:59:59.999999999'",
    `id = '${uuid.toUpperCase()}' AND id > '00000000-0000-0000-0000-000000000001'`,
    "id LIKE 'f79c%'",
    "time > '09:30' AND time < TIME '09:30:00.000002'",
    "code = X'ff' AND length(code) = 1",
    'nothing IS NULL AND (nothing = 1) IS NULL',
    '`a"; --` = "\'); --"',
  ])('%s', async (text) => {
    const table = await loadTable(schema, [row]);
    onTestFinished(table.close);
    const predicate = parseExpression(text, schema);
    expect(await table.evaluate(predicate)).toEqual(['true']);
    expect(await table.evaluate(parseExpression(toSparkSql(predicate), schema))).toEqual(['true']);
  });
});

import { expect, test } from 'vitest';
import { mayMatch, mustMatch, parsePredicate } from '../../../src-main/engine/expression';
import { constantRange, type ColumnRange } from '../../../src-main/engine/model/data-file';
import { namedField } from '../../../src-main/engine/model/schema';
import { SCHEMA } from './sample';

const schema = [
  ...SCHEMA,
  namedField('id', { kind: 'uuid' }),
  namedField('name', { kind: 'string', collation: 'spark.UTF8_LCASE' }),
  namedField('nanos', { kind: 'timestamp', zoned: false, unit: 'nanos' }),
];
const between = (min: ColumnRange['min'], max: ColumnRange['max'], more: ColumnRange = {}) => ({
  min,
  max,
  hasNulls: false,
  hasValues: true,
  ...more,
});
const DAY = 86_400_000_000n;
const UUID = 'f79c3e09-677c-4bbd-a479-3f349cb785e7';
const evenBucket = {
  mayContain: (value: unknown) => typeof value === 'bigint' && value % 2n === 0n,
};

function verdict(text: string, range: ColumnRange) {
  const predicate = parsePredicate(text, schema);
  if (mustMatch(predicate, () => range)) return mayMatch(predicate, () => range) && 'all';
  return mayMatch(predicate, () => range) ? 'some' : 'none';
}

test.each<[string, ColumnRange, string]>([
  ['n > 5', {}, 'some'],
  ['n > 5', between(1n, 5n), 'none'],
  ['n >= 5', between(1n, 5n), 'some'],
  ['5 >= n', between(1n, 5n), 'all'],
  ['n <= 5', between(1n, 5n, { hasNulls: undefined }), 'some'],
  ['n > 5', between(1n, undefined), 'some'],
  ['n <> 5', constantRange(5n), 'none'],
  ['n > 4.5', between(1n, 4n), 'none'],
  ['tiny < 1000', between(1n, 4n), 'all'],
  ['big = 9007199254740992D', constantRange(9007199254740993n), 'all'],
  ['big = 9007199254740992', constantRange(9007199254740993n), 'none'],
  ['CAST(price AS INT) = 7', between(790n, 799n), 'some'],
  ['point.x BETWEEN 6 AND 9', between(1n, 5n), 'none'],
  ['n + 1 > 100', between(1n, 5n), 'some'],
  ['n > 9 AND n + 1 > 0', between(1n, 5n), 'none'],
  ['n > 9 OR n + 1 > 0', between(1n, 5n), 'some'],
  ['flag', constantRange(false), 'none'],
  ['NOT flag', constantRange(false), 'all'],

  ['n IS NULL', between(1n, 5n), 'none'],
  ['n IS NULL', constantRange(null), 'all'],
  ['NOT n = 1', constantRange(null), 'none'],
  ['NOT n <=> 1', constantRange(null), 'all'],
  ['(n > 9) IS NULL', between(1n, 5n, { hasNulls: true }), 'some'],
  ['n = NULL', {}, 'none'],
  ['point IS NULL', between(1n, 5n), 'some'],

  ['n IN (0, 6, 9)', between(1n, 5n), 'none'],
  ['n IN (9, 5, 0)', between(1n, 5n), 'some'],
  ['n IN (9, 5, NULL)', constantRange(5n), 'all'],
  ['n NOT IN (9, NULL)', between(1n, 5n), 'none'],
  ['n NOT IN (9, 0)', between(1n, 5n), 'all'],
  ['n = 3', evenBucket, 'none'],
  ['n = 4L', evenBucket, 'some'],
  ['n IN (3L, 5L)', evenBucket, 'none'],
  ['n >= 3', evenBucket, 'some'],
  ['big = 9007199254740993D', { mayContain: (value) => value === 9007199254740993n }, 'some'],
  [`id = '${UUID.toUpperCase()}'`, { mayContain: (value) => value !== UUID }, 'none'],

  ['d > 9', between(1, 5), 'some'],
  ['d > 9', between(1, 5, { hasNaN: false }), 'none'],
  ['d < 9', between(1, 5), 'some'],
  ['d < 0', between(1, 5), 'none'],
  ['d = 9', between(1, 5), 'none'],
  ['d <> 1', between(1, 1), 'some'],
  ["d = 'NaN'", between(1, 5), 'some'],
  ["d IN (7, 'NaN')", between(1, 5), 'some'],
  ['isnan(f)', between(1, 5, { hasNaN: false }), 'none'],
  ['d = 0', constantRange(-0), 'all'],
  ['f > 0.1', constantRange(Math.fround(0.1)), 'all'],

  [String.raw`s > '\uffff'`, between('a', '😀'), 'some'],
  [String.raw`s > '😀'`, between('a', '\uffff'), 'none'],
  ["s LIKE 'ab%'", between('ac', 'b'), 'none'],
  ["s LIKE 'ab%'", between('abz', 'b'), 'some'],
  ["s LIKE 'ab%'", between('ab', 'abz'), 'all'],
  ["s LIKE 'ab%c'", between('ab', 'abz'), 'some'],
  [String.raw`s LIKE 'a\%'`, between('ab', 'az'), 'none'],
  ["startswith(s, 'ab')", between('a', 'aaz'), 'none'],
  ["s ILIKE 'ab%'", between('AB', 'AC'), 'some'],
  ["CAST(name AS STRING) = 'B'", between('a', 'c'), 'some'],
  ['s = 3', constantRange('03'), 'all'],
  ['s = 3', between('1', '2'), 'some'],
  ["s > DATE '2024-01-01'", constantRange('2023-12-31'), 'none'],

  ["day < '1970-01-02'", between(1n, 9n), 'none'],
  ["day < TIMESTAMP '1970-01-02 00:00:01'", between(1n, 9n), 'some'],
  ["to_date(at) = '1969-12-31'", between(-DAY, -1n), 'all'],
  ['year(at) = 1970', between(-DAY, -1n), 'none'],
  ["nanos > '1970-01-01 00:00:00.000000001'", between(0n, 1n), 'none'],
  ["nanos > TIMESTAMP '1970-01-01 00:00:00'", between(0n, 1n), 'some'],
  ["nanos < '9999-01-01'", between(0n, 1n), 'all'],
])('%s over %o matches %s', (text, range, expected) => {
  expect(verdict(text, range)).toBe(expected);
});

test('long lists are judged without recursion', () => {
  const odd = Array.from({ length: 50_000 }, (_, index) => 2 * index + 1);
  for (const text of [`n IN (${odd.join()})`, odd.map((n) => `n = ${n}`).join(' OR ')]) {
    expect(verdict(text, constantRange(77_776n))).toBe('none');
    expect(verdict(text, constantRange(77_777n))).toBe('all');
  }
});

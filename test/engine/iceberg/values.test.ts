import { expect, test } from 'vitest';
import { jsonNumber } from '../../../src-main/engine/codecs/json';
import { metricsRange, recordedStatistics } from '../../../src-main/engine/iceberg/files/ranges';
import { parseTypeName } from '../../../src-main/engine/iceberg/metadata/schemas';
import {
  above,
  decimalBytes,
  fromBytes,
  fromJson,
  toBytes,
} from '../../../src-main/engine/iceberg/values';
import { formatScalar, parseScalar } from '../../../src-main/engine/model/scalars';
import { namedField } from '../../../src-main/engine/model/schema';

const hex = (digits) => Buffer.from(digits, 'hex');

test.each([
  ['boolean', 'true', '01'],
  ['int', '-2', 'feffffff'],
  ['long', '9007199254740993', '0100000000002000'],
  ['float', '1', '0000803f'],
  ['double', '-0.0', '0000000000000080'],
  ['date', '1969-12-31', 'ffffffff'],
  ['timestamptz_ns', '1970-01-01T00:00:00.000000001Z', '0100000000000000'],
  ['decimal(9,2)', '1.28', '0080'],
  ['decimal(9,2)', '-1.28', '80'],
  ['decimal(9,2)', '0.00', '00'],
  ['string', '\ufeffé', 'efbbbfc3a9'],
  ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', 'f79c3e09677c4bbda4793f349cb785e7'],
])('%s %s is stored as %s', (name, text, digits) => {
  const type = parseTypeName(name);
  expect(toBytes(type, parseScalar(type, text)).toString('hex')).toBe(digits);
  expect(formatScalar(type, fromBytes(type, hex(digits)))).toBe(text);
});

test.each([
  ['long', 'feffffff', '-2'],
  ['double', '0000c03f', '1.5'],
  ['timestamp', '01000000', '1970-01-02T00:00:00'],
  ['timestamp_ns', 'ffffffff', '1969-12-31T00:00:00'],
])('a bound from before a promotion to %s is decoded by its length', (name, digits, text) => {
  const type = parseTypeName(name);
  expect(formatScalar(type, fromBytes(type, hex(digits)))).toBe(text);
});

test.each([
  ['timestamptz', 4, true],
  ['time', 4, true],
  ['int', 8, true],
  ['date', 8, true],
  ['float', 8, true],
  ['long', 4, false],
  ['timestamp', 4, false],
])('a %s bound of %i bytes is malformed: %s', (name, length, isMalformed) => {
  const field = { ...namedField('c', parseTypeName(name)), id: 1 };
  const metrics = { upper_bounds: [{ key: 1, value: Buffer.alloc(length) }] };
  const { max, hasMalformedBound } = recordedStatistics(metrics, field);
  expect([hasMalformedBound, max === undefined]).toEqual([isMalformed, isMalformed]);
});

test('default values are exact, and binary ones are hexadecimal', () => {
  expect(fromJson({ kind: 'long' }, jsonNumber('9007199254740993'))).toBe(9007199254740993n);
  expect(fromJson({ kind: 'binary' }, '00FF')).toEqual(hex('00ff'));
  expect(fromJson({ kind: 'int' }, 'seven')).toBeUndefined();
});

test('a decimal takes the fewest bytes that hold its precision', () => {
  expect([2, 3, 9, 10, 18, 19, 38].map(decimalBytes)).toEqual([1, 2, 4, 5, 8, 9, 16]);
});

test('a cut upper bound is raised, past the surrogates and the last code point', () => {
  expect(['abc', 'a\ud7ff', 'a\u{10ffff}', '\u{10ffff}'].map(above)).toEqual([
    'abd',
    'a\ue000',
    'b',
    undefined,
  ]);
  expect([hex('01ff'), hex('ffff')].map(above)).toEqual([hex('02'), undefined]);
});

function rangeOf(type, recorded) {
  const entries = Object.entries(recorded).map(([name, value]) => [name, [{ key: 1, value }]]);
  return metricsRange(Object.fromEntries(entries), 10, [
    { ...namedField('a', parseTypeName(type)), id: 1 },
  ]);
}

test.each([
  ['NaN', 'float', '0000803f', '0000c07f'],
  ['upside down', 'int', '02000000', '01000000'],
  ['of the wrong length', 'int', '01', '02'],
  ['cut inside a character', 'string', 'c3', 'c3'],
  ['of UUIDs, whose order is disputed', 'uuid', '00'.repeat(16), 'ff'.repeat(16)],
])('bounds that are %s rule nothing out', (_, type, lower, upper) => {
  expect(rangeOf(type, { lower_bounds: hex(lower), upper_bounds: hex(upper) })).toEqual({});
});

test('null counts are trusted only where they cover every row', () => {
  const counts = (values, nulls) =>
    rangeOf('int', { value_counts: values, null_value_counts: nulls });
  expect(counts(10, 0)).toEqual({ hasNulls: false, hasValues: true });
  expect(counts(10, 10)).toEqual({ hasNulls: true, hasValues: false });
  expect(counts(7, 0)).toEqual({});
});

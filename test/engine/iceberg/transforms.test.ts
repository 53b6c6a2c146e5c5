import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseTypeName } from '../../../src-main/engine/iceberg/metadata/schemas';
import { bindTransform, bucketHash } from '../../../src-main/engine/iceberg/metadata/transforms';
import { compareScalars, parseScalar } from '../../../src-main/engine/model/scalars';

const value = (type, text) => parseScalar(parseTypeName(type), text);
const bind = (name, type) => bindTransform(name, parseTypeName(type));

// The test values of the specification's Appendix B.
test.each([
  ['int', '34', 2017239379],
  ['long', '34', 2017239379],
  ['decimal(4,2)', '14.20', -500754589],
  ['date', '2017-11-16', -653330422],
  ['time', '22:31:08', -662762989],
  ['timestamp', '2017-11-16T22:31:08', -2047944441],
  ['timestamp', '2017-11-16T22:31:08.000001', -1207196810],
  ['timestamptz', '2017-11-16T14:31:08-08:00', -2047944441],
  ['timestamp_ns', '2017-11-16T22:31:08.000001001', -1207196810],
  ['timestamptz_ns', '2017-11-16T14:31:08.000001001-08:00', -1207196810],
  ['string', 'iceberg', 1210000089],
  ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', 1488055340],
  ['fixed[4]', 'AAECAw==', -188683207],
  ['binary', 'AAECAw==', -188683207],
])('the hash of %s %s is %d', (type, text, hash) => {
  expect(bucketHash(parseTypeName(type), value(type, text))).toBe(hash);
});

test.each([
  ['bucket[16]', 'date', '2017-11-16', '10'],
  ['truncate[10]', 'int', '1', '0'],
  ['truncate[10]', 'long', '-1', '-10'],
  ['truncate[10]', 'int', '-2147483648', '2147483646'],
  ['truncate[50]', 'decimal(4,2)', '10.65', '10.50'],
  ['truncate[3]', 'string', 'iceberg', 'ice'],
  ['truncate[2]', 'string', '😀😁😂', '😀😁'],
  ['truncate[3]', 'binary', 'AQIDBAU=', 'AQID'],
  ['year', 'date', '1969-12-31', '1969'],
  ['month', 'timestamp', '1969-12-31T23:59:59.999999', '1969-12'],
  ['month', 'date', '2024-02-29', '2024-02'],
  ['day', 'timestamptz', '2024-03-01T00:30:00+01:00', '2024-02-29'],
  ['hour', 'timestamp_ns', '1969-12-31T23:59:59.999999999', '1969-12-31-23'],
])('%s of %s %s is %s', (name, type, text, expected) => {
  const transform = bind(name, type);
  expect(transform.format(transform.apply(value(type, text)))).toBe(expected);
});

test('periods are counted from 1970', () => {
  const moment = value('timestamp', '1971-02-03T04:05:06');
  const periods = ['year', 'month', 'day', 'hour'].map((name) =>
    bind(name, 'timestamp').apply(moment),
  );
  expect(periods).toEqual([1n, 13n, 398n, 9556n]);
});

test.each([
  ['hour', 'date'],
  ['bucket[4]', 'double'],
  ['bucket[0]', 'int'],
  ['truncate[4]', 'date'],
  ['zorder', 'int'],
])('%s does not take %s', (name, type) => {
  expect(bind(name, type)).toBeUndefined();
});

describe('a value lies in the range of its own partition', () => {
  const integers = (bits) => fc.bigInt({ min: -(2n ** (bits - 1n)), max: 2n ** (bits - 1n) - 1n });
  const nearEpoch = fc.oneof(integers(8n), integers(40n), integers(60n));
  test.each([
    ['truncate[10]', 'int', integers(32n)],
    ['truncate[7]', 'long', integers(64n)],
    ['truncate[2]', 'string', fc.string({ unit: 'binary' })],
    ['truncate[1]', 'binary', fc.uint8Array()],
    ['bucket[5]', 'decimal(20,2)', integers(60n)],
    ['year', 'date', integers(22n)],
    ['month', 'timestamp', nearEpoch],
    ['day', 'date', integers(22n)],
    ['day', 'timestamptz', nearEpoch],
    ['hour', 'timestamp_ns', nearEpoch],
  ])('%s of %s', (name, type, values) => {
    const transform = bind(name, type);
    const holds = (source) => {
      const partition = transform.apply(source);
      const {
        min = source,
        max = source,
        mayContain,
      } = transform.sourceRange(partition, partition);
      return (
        compareScalars(min, source) <= 0 &&
        compareScalars(source, max) <= 0 &&
        (mayContain?.(source) ?? true)
      );
    };
    fc.assert(fc.property(values, holds), { seed: 3, numRuns: 500 });
  });
});

test('a day before 1970 allows for the writers that rounded it up', () => {
  const day = bind('day', 'timestamp');
  expect(day.sourceRange(0n, 0n).min).toBe(value('timestamp', '1969-12-31'));
  expect(day.sourceRange(1n, 1n)).toEqual({
    min: value('timestamp', '1970-01-02'),
    max: value('timestamp', '1970-01-02T23:59:59.999999'),
  });
});

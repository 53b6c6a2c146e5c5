import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../../src-main/engine/codecs/json';
import { compareScalars, formatScalar, parseScalar } from '../../../src-main/engine/model/scalars';
import { formatDate } from '../../../src-main/engine/model/temporal';

const seeded = { seed: 7, numRuns: 500 };
const long = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const zoned = { kind: 'timestamp', zoned: true, unit: 'micros' };

describe('scalar text', () => {
  test.each([
    [{ kind: 'long' }, long],
    [{ kind: 'decimal', precision: 38, scale: 9 }, fc.bigInt(1n - 10n ** 38n, 10n ** 38n - 1n)],
    [{ kind: 'double' }, fc.double()],
    [{ kind: 'float' }, fc.float()],
    [{ kind: 'date' }, fc.bigInt(-(2n ** 31n), 2n ** 31n - 1n)],
    [zoned, long],
    [{ kind: 'timestamp', zoned: false, unit: 'nanos' }, long],
  ])('gives every %o back exactly', (type, values) => {
    fc.assert(
      fc.property(values, (value) =>
        Object.is(parseScalar(type, formatScalar(type, value)), value),
      ),
      seeded,
    );
  });

  test('agrees with Date on every day that Date covers', () => {
    const days = fc.integer({ min: -100_000_000, max: 100_000_000 });
    fc.assert(
      fc.property(
        days,
        (day) => formatDate(BigInt(day)) === new Date(day * 86_400_000).toISOString().split('T')[0],
      ),
      seeded,
    );
  });

  test.each([
    [zoned, -1n, '1969-12-31T23:59:59.999999Z'],
    [{ kind: 'decimal', precision: 5, scale: 3 }, -5n, '-0.005'],
    [{ kind: 'float' }, Math.fround(1.1), '1.1'],
  ])('writes %o %s as %s', (type, value, text) => {
    expect(formatScalar(type, value)).toBe(text);
  });

  test.each([
    [{ kind: 'int' }, '7.9'],
    [{ kind: 'byte' }, '128'],
    [{ kind: 'long' }, ''],
    [{ kind: 'decimal', precision: 4, scale: 2 }, '100.00'],
    [{ kind: 'date' }, '2026-02-30'],
    [zoned, '2026-01-01T00:00:00.0000001Z'],
  ])('%o cannot hold "%s"', (type, text) => {
    expect(parseScalar(type, text)).toBeUndefined();
  });

  test('applies zone offsets', () => {
    expect(parseScalar(zoned, '1970-01-01 01:30:00+01:30')).toBe(0n);
  });
});

test('strings are ordered by their UTF-8 bytes', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '\uffff', '😀', '😁') });
  const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
  fc.assert(
    fc.property(text, text, (a, b) => Math.sign(compareScalars(a, b)) === byBytes(a, b)),
    seeded,
  );
});

test('JSON keeps numbers that a double would round', () => {
  const text = '{"id":9007199254740993,"price":[0.12345678901234567890123],"small":1}';
  expect(stringifyJson(parseJson(text))).toBe(text);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseVerbatim, stringifyJson } from '../../../src-main/engine/codecs/json';
import { formatIdentifier, parseIdentifier } from '../../../src-main/engine/iceberg/catalogs';
import {
  firstMetadata,
  nextMetadata,
} from '../../../src-main/engine/iceberg/catalogs/metadata/next';
import { testContext } from '../../support/lake';
import { appendTo, definition, ID, oldestMetadata, REGION, setRef } from './fixtures';

const NOW = 1_800_000_000_000;
const fresh = () => firstMetadata(testContext({ now: () => NOW }), definition(), '/t');

/** The next metadata, as it reads back from its file. */
function after(base, updates, now = NOW) {
  const next = nextMetadata(base, '/t/metadata/base.json', { requirements: [], updates }, now);
  return next.conflict ?? parseVerbatim(stringifyJson(next.metadata));
}

const appending = (metadata, id, members = {}) =>
  appendTo({ metadata }, id, { 'timestamp-ms': NOW, ...members }).updates;

test('members that we do not know, and the spelling of numbers, survive a commit', () => {
  const foreign = '{"id":12345678901234567890,"ratio":1.0,"zero":-0.0,"big":1E+400,"list":[null]}';
  const base = { ...fresh(), 'x-vendor': parseVerbatim(foreign) };
  const before = stringifyJson(base);
  expect(stringifyJson(after(base, appending(base, 1n))['x-vendor'])).toBe(foreign);
  expect(stringifyJson(base)).toBe(before);
});

test('a version 1 table keeps its duplicate members in step and gains no sequence number', () => {
  const base = {
    ...oldestMetadata('/t'),
    'current-snapshot-id': 7,
    snapshots: [{ 'snapshot-id': 7 }],
  };
  const schema = { type: 'struct', fields: [ID] };
  const next = after(base, [
    { action: 'add-schema', schema },
    { action: 'set-current-schema', 'schema-id': -1 },
    setRef('v1', 7n, 'tag'),
  ]);
  expect(next).toMatchObject({
    schema: { ...schema, 'schema-id': 1 },
    schemas: [{ 'schema-id': 0, fields: [ID, REGION] }, { 'schema-id': 1 }],
    'last-column-id': 2,
    refs: { main: { 'snapshot-id': 7, type: 'branch' }, v1: { 'snapshot-id': 7, type: 'tag' } },
  });
  expect(after(next, appending(next, 8n))).not.toHaveProperty('last-sequence-number');
});

test('an equal schema keeps its id', () => {
  const next = after(fresh(), [
    { action: 'add-schema', schema: { ...definition().schema, 'schema-id': 9 } },
    { action: 'set-current-schema', 'schema-id': -1 },
  ]);
  expect([next.schemas.length, next['current-schema-id']]).toEqual([1, 0]);
});

test('a version 3 table hands out each row id once', () => {
  const base = { ...fresh(), 'format-version': 3, 'next-row-id': 10 };
  const rows = (first) => appending(base, 1n, { 'first-row-id': first, 'added-rows': 5 });
  expect(after(base, rows(10))['next-row-id']).toBe(15);
  expect(after(base, rows(9))).toBe('Another commit has taken row id 9.');
  expect(after(base, appending(base, 1n))).toMatch('assigns none');
});

test('removing main leaves no current snapshot', () => {
  const base = after(fresh(), appending(fresh(), 1n));
  const next = after(base, [{ action: 'remove-snapshot-ref', 'ref-name': 'main' }]);
  expect([next['current-snapshot-id'], next.refs]).toEqual([-1, {}]);
});

test('updates that would corrupt a table are refused', () => {
  const base = after(fresh(), appending(fresh(), 1n));
  expect(() => after(base, appending(base, 1n))).toThrow('snapshot 1 exists already');
  expect(() => after(base, [setRef('main', 1n, 'tag')])).toThrow('must be a branch');
  expect(() => after(base, [{ action: 'set-current-schema', 'schema-id': -1 }])).toThrow(
    'no schema',
  );
  expect(() => after(base, [{ action: 'set-default-spec', 'spec-id': 3 }])).toThrow('no partition');
});

test('a clock over a minute behind the table is refused', () => {
  expect(() => after(fresh(), [], NOW - 61_000)).toThrow("This machine's clock");
});

test('times never run backwards, however the clock wanders', () => {
  const step = fc.record({ skew: fc.integer({ min: -25_000, max: 25_000 }), undo: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
    let table = after(fresh(), appending(fresh(), 1n));
    for (const [index, { skew, undo }] of steps.entries()) {
      const added = appending(table, BigInt(index + 2), { 'timestamp-ms': NOW + skew });
      const next = after(table, undo ? [setRef('main', 1n)] : added, NOW + skew);
      expect(next['last-updated-ms']).toBeGreaterThan(table['last-updated-ms']);
      table = next;
    }
    for (const log of [table['snapshot-log'], table['metadata-log']]) {
      const times = [...log.map((entry) => entry['timestamp-ms']), table['last-updated-ms']];
      expect(times).toEqual(times.toSorted((a, b) => a - b));
    }
    expect(table['snapshot-log'].at(-1)['snapshot-id']).toBe(table['current-snapshot-id']);
  });
  fc.assert(property, { seed: 3 });
});

test('any identifier survives being written as text', () => {
  const part = fc.string({ unit: fc.constantFrom('a', '.', '`', ' ', '\n', 'é'), minLength: 1 });
  const property = fc.property(fc.array(part, { maxLength: 3 }), part, (namespace, name) => {
    expect(parseIdentifier(formatIdentifier({ namespace, name }))).toEqual({ namespace, name });
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test.each(['', 'a.', '.a', 'a..b', '`a', '`a`b.c'])('%j is not an identifier', (text) => {
  expect(() => parseIdentifier(text)).toThrow('is not a table name');
});

import { expect, test } from 'vitest';
import { shownSides, shownType } from '../../src-main/contract/type-names';
import { parseDataType } from '../../src-main/engine/expression/syntax/data-types';
import { jsonTypeName, typeName } from '../../src-main/engine/model/schema';

test.each([
  ['bigint', 'long'],
  ['timestamptz_ns', 'timestamp(9)'],
  ['array<timestamp_ns>', 'array<timestamp_ntz(9)>'],
  ['map<tinyint, smallint>', 'map<byte, short>'],
  ['struct<long: bigint, short: decimal(9,2)>', 'struct<long: long, short: decimal(9,2)>'],
])('%s is shown as it is typed, and is %s in JSON', (typed, json) => {
  const type = parseDataType(typed);
  expect([typeName(type), jsonTypeName(type), shownType(json)]).toEqual([typed, json, typed]);
});

test('a list is an array, with or without its element', () => {
  expect(['list', 'struct<list: array<long>>'].map(shownType)).toEqual([
    'array',
    'struct<list: array<bigint>>',
  ]);
});

test("a change's types are respelt, and its names are not", () => {
  const change = { column: 'long', before: 'short', after: 'long' };
  expect(shownSides({ ...change, kind: 'retyped' })).toEqual({
    before: 'smallint',
    after: 'bigint',
  });
  expect(shownSides({ ...change, kind: 'renamed' })).toEqual({ before: 'short', after: 'long' });
});

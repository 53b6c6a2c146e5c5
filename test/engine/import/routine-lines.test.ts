import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseDdl } from '../../../src-main/engine/expression';
import { MembersFit } from '../../../src-main/engine/sources/fit';
import { JsonLayout } from '../../../src-main/engine/sources/json-layout';
import { parseRowJson } from '../../../src-main/engine/sources/json-records';
import { JsonShape } from '../../../src-main/engine/sources/shapes';
import { sourceReader } from './reading';

const { read } = sourceReader();
const numRuns = Number(process.env.LAKEWRIGHT_FUZZ_RUNS ?? 3000);
const matches = (pattern, line) => new RegExp(`^(?:${pattern})$`).test(line);

const NUMBERS = `0 -0 -0.0 7 -7 99 127 128 -129 1.0 1.50 0.1 0.0000001 123456789 2147483648
  999999999999999 9007199254740993 999999999999999999 9223372036854775808 0.30000000000000004
  2.000000000000000222044604925031 12345678901234.5 1e3 1E-400 01 1. .5 +1 NaN`.split(/\s+/);
const TEXTS =
  String.raw`"" "a" "é😀" "\ud83d\ude00" "\ud83d" "\udc00x" "\u0000\/\"\\" "\x" "NaN" "7"
  "2024-02-29" "2023-02-29" "2024-01-31" "0000-01-01" "2024-01-31T23:59:59.999999" "2024-01-31T01:02:03Z"
  "2024-01-31T01:02:03.1234567Z" "2024-01-31T24:00:00" "2024-01-31T01:02:03+02:00"`.split(/\s+/);
const SCALARS = [...NUMBERS, ...TEXTS, '"a\tb"', 'true', 'false', 'null'];

const { line } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    { weight: 6, arbitrary: fc.constantFrom(...SCALARS) },
    fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items.join(', ')}]`),
    tie('line'),
  ),
  line: fc
    .array(fc.tuple(fc.constantFrom('a', 'a', 'b', 'A'), tie('value')), { maxLength: 2 })
    .map((members) => `{${members.map(([key, value]) => `"${key}":${value}`).join(',')}}`),
})) as { line: fc.Arbitrary<string> };

test('a line that a survey passes over would not have changed its result', () => {
  const resultOf = (lines) => {
    const shape = new JsonShape();
    lines.forEach((text, at) => shape.add(parseRowJson(text), at));
    const doubts = [];
    return { shape, found: [shape.fields(doubts), doubts, shape.examples(), shape.pattern()] };
  };
  const isJson = (text) => !/[\t+]|\\x|[:[ ](01|1\.|\.5)[,}\]]/.test(text);
  const scalarLines = SCALARS.map((value) => `{"a":${value}}`);
  let passedOver = 0;
  const check = (seen, candidates) => {
    const { shape, found } = resultOf(seen);
    const pattern = new RegExp(`^(?:${shape.pattern()})$`);
    const routine = candidates.filter((text) => pattern.test(text));
    passedOver += routine.length;
    expect(resultOf([...seen, ...routine]).found).toEqual(found);
  };
  for (const first of scalarLines.filter(isJson)) check([first], scalarLines);
  fc.assert(fc.property(fc.array(line.filter(isJson), { minLength: 1 }), fc.array(line), check), {
    seed: 3,
    numRuns: numRuns / 10,
  });
  expect(passedOver).toBeGreaterThan(500);
});

test('a line that a load passes over has no fault', () => {
  for (const ddl of ['a bigint not null, b string', 'a array<double>, b struct<a: int not null>']) {
    const fields = parseDdl(ddl);
    const layout = new JsonLayout({ kind: 'struct', fields });
    const members = new MembersFit(fields, '', { layout });
    const fits = (text) => {
      try {
        return Boolean(members.fit(parseRowJson(text)));
      } catch {
        return false;
      }
    };
    let passedOver = 0;
    for (const text of fc.sample(line, { seed: 4, numRuns })) {
      const isRoutine = matches(layout.pattern(), text);
      if (isRoutine) passedOver++;
      expect(fits(text) || !isRoutine, text).toBe(true);
    }
    expect(passedOver).toBeGreaterThan(20);
  }
});

describe('routine lines give the rows that parsing gives', () => {
  const TYPES = 'tinyint int bigint double float string boolean date timestamp timestamp_ntz';
  /** Enough that the lines after it come in a later batch. */
  const padding = `${' '.repeat(2 ** 18)}\n`;
  /** An array is never read line by line. */
  const bothWays = async (lines, ddl) => {
    const content = `${lines.join('\n')}\n${padding}${lines.join('\n')}\n`;
    const [quick, plain] = [
      await read(content, { name: 'rows.jsonl', ddl }),
      await read(`[${content}]`, { name: 'rows.jsonl', ddl }),
    ];
    expect(quick).toEqual(plain);
    expect(quick.rows).toHaveLength(2 * lines.length);
  };

  test('for every value that a type takes unparsed', async () => {
    const types = TYPES.split(' ');
    const ddl = types.map((type, at) => `\`k.${at}\` ${type}`).join();
    const lines = parseDdl(ddl).flatMap(({ name, type }) =>
      SCALARS.filter((value) => matches(new JsonLayout(type, true).pattern(), value)).map(
        (value) => `{"${name}": ${value}}`,
      ),
    );
    expect(lines.length).toBeGreaterThan(50);
    await bothWays(lines, ddl);
  });

  test.each(['', 'id bigint, s struct<x: double, y: array<struct<z: date>>>, line string'])(
    'for nested values, and keys in any case or order: "%s"',
    (ddl) =>
      bothWays(
        [
          '{"line":"a","ID":1,"s":{"y":[{"z":"2024-01-02"},null,{}],"x":1.5}}',
          '{"line":"b","ID":2,"s":{"y":[],"x":null}}',
          '{"id":3,"s":{"X":2}}',
          '{"ID":4,"s":{}}',
          '{"ID":5,"ID":6,"s":null}',
          '{}',
        ],
        ddl,
      ),
  );

  test('and a fault among them is found, on its line', async () => {
    const content = `{"id":1}\n${padding}{"id":2}\n{"id":2147483648}\n`;
    await expect(read(content, { name: 'rows.jsonl', ddl: 'id int' })).rejects.toThrow(
      'line 4: column id is int, and cannot hold 2147483648',
    );
  });
});

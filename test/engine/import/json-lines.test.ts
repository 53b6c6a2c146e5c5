import { describe, expect, test } from 'vitest';
import { sourceReader } from './reading';

const { read } = sourceReader();

/** By type: values as a file spells them, and as they must be stored. */
const VALUES = {
  tinyint: { '-0': '0', '127': '127', '1.0': '1' },
  int: { '-129': '-129', '1e3': '1000', '123456789': '123456789' },
  bigint: { '999999999999999': '999999999999999', '9007199254740993': '9007199254740993' },
  double: { '-0': '-0.0', '1.50': '1.5', '0.30000000000000004': '0.30000000000000004', NaN: 'NaN' },
  float: { '0.1': '0.1', '-Infinity': '-Infinity' },
  string: { '""': '', '"NaN"': 'NaN', '"\\ud83d\\ude00"': '😀', '"\\u0000\\/\\"\\\\"': '\0/"\\' },
  boolean: { true: 'true', null: null },
  date: { '"2024-02-29"': '2024-02-29', '"0000-01-01"': '0000-01-01' },
  timestamp: { '"2024-01-31T01:02:03+02:00"': '2024-01-30T23:02:03Z' },
  timestamp_ntz: { '"2024-01-31T23:59:59.999999"': '2024-01-31T23:59:59.999999' },
};

describe('lines give the rows that an array gives', () => {
  /** Enough that the lines after it come in a later batch. */
  const padding = `${' '.repeat(2 ** 18)}\n`;
  /** An array is never read line by line. */
  const bothWays = async (lines, ddl) => {
    const content = `${lines.join('\n')}\n${padding}${lines.join('\n')}\n`;
    const [byLine, plain] = [
      await read(content, { name: 'rows.jsonl', ddl }),
      await read(`[${content}]`, { name: 'rows.jsonl', ddl }),
    ];
    expect(byLine).toEqual(plain);
    expect(byLine.rows).toHaveLength(2 * lines.length);
    return byLine.rows.slice(lines.length);
  };

  test('for values of every type', async () => {
    const types = Object.keys(VALUES);
    const cases = Object.values(VALUES).flatMap((values, at) =>
      Object.entries(values).map(([text, cell]) => ({ line: `{"k.${at}": ${text}}`, at, cell })),
    );
    const rows = await bothWays(
      cases.map(({ line }) => line),
      types.map((type, at) => `\`k.${at}\` ${type}`).join(),
    );
    expect(cases.map(({ at }, index) => rows[index]?.[at])).toEqual(cases.map(({ cell }) => cell));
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

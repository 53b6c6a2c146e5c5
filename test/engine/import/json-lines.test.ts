import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { ROW_COLUMN } from '../../../src-main/engine/duckdb/sql';
import { inferSchema, loadSource } from '../../../src-main/engine/sources';
import { MembersFit } from '../../../src-main/engine/sources/fit';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { saved } from './files';
import { sourceReader } from './reading';

const { read, folder, context } = sourceReader();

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

describe('inferred columns get the same rows, whether or not DuckDB reads the file as it is', () => {
  const PLAIN = [
    String.raw`{"id":9007199254740993,"it's \"x\"":0.30000000000000004,"s":"é\u0000\ud83d\ude00","no":null}`,
    '{"s":"2024-01-02","id":1.0,"at":"2024-01-31 23:59:59.999999Z","o":{"a.b":[{"d":"0000-01-01"},null,{}]}}',
    '{"id":1e3,"at":"2024-01-02","local":"2024-01-02T03:04:05","o":{"b":true,"e":[]}}',
    '{}',
  ].join('\r\n');

  /** Compares with a file that starts with a comment, which is always staged. */
  async function isStaged(text, encode = (same) => same) {
    const fit = vi.spyOn(MembersFit.prototype, 'fit');
    const { types, rows } = await read(encode(text), { name: 'rows.jsonl' });
    const calls = fit.mock.calls.length;
    fit.mockRestore();
    expect(await read(`#\n${text}`, { name: 'rows.jsonl' })).toMatchObject({ types, rows });
    return calls > 0;
  }

  test('it does read a plain file, also in gzip', async () => {
    expect(await isStaged(PLAIN)).toBe(false);
    const inTwo = (text) => Buffer.concat([gzipSync(text.slice(0, 9)), gzipSync(text.slice(9))]);
    expect(await isStaged(PLAIN, inTwo)).toBe(false);
  });

  test('rows keep their lines, in a file large enough to be read in parallel', async () => {
    const lines = Array.from({ length: 90_000 }, (_, id) =>
      JSON.stringify({ id, text: 'x'.repeat(1000) }),
    );
    const source = { files: [saved(join(folder, 'large.jsonl'), lines.join('\n'))] };
    const { schema } = await inferSchema(context, source, [], UNATTENDED);
    const fit = vi.spyOn(MembersFit.prototype, 'fit');
    const loaded = await loadSource(context, source, schema, UNATTENDED, { known: [] });
    expect(fit).not.toHaveBeenCalled();
    fit.mockRestore();
    const placed = await context.database.withSession(UNATTENDED, async (session) =>
      session.rows(
        `SELECT count(*) FROM (${await loaded.sql(session)}) WHERE ${ROW_COLUMN} = id + 1`,
      ),
    );
    expect(placed).toEqual([[90_000n]]);
  });

  test.each([
    '{"a":0.5}\n{"a":-0}',
    '{"a":1234567890123450000.0}',
    '{"a":0.12345678901234567890123}',
    '{"a":1}\n{"a":"inf"}',
    '{"a":[1.10,"x"]}',
    '{"a":"2024-02-29T01:02+0230"}',
    '{"a":{"b":1}}\n{"a":{"B":2}}',
    '{"a ":1}',
    '{"a":{"__proto__":1}}',
    '{"a":{}}',
    '{"a":7.9,"a":1}',
    '{"a":[{"b":1,"b":2}]}',
    '{"a":1}\r{"a":2}\r',
    '{"a":1},\n{"a":2}',
    '[{"a":1},\n{"a":2}]',
    '{"a":1}\n// end',
    '{"a":1}\n\n{"a":2}',
  ])('it does not read %j', async (text) => {
    expect(await isStaged(text)).toBe(true);
  });

  test('half a surrogate pair is refused on its line', async () => {
    await expect(read('{"a":"x"}\n{"a":"\\ud800"}', { name: 'rows.jsonl' })).rejects.toThrow(
      'line 2',
    );
  });
});

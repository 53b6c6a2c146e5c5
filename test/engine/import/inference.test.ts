import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inferSchema } from '../../../src-main/engine/sources';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { saved } from './files';
import { sourceReader } from './reading';

const { read, folder, context } = sourceReader();

async function column(values: string[], name = 'rows.csv') {
  const text = name.endsWith('csv')
    ? ['id,v', ...values.map((value, id) => `${id},${value}`)]
    : values.map((value, id) => `{"id":${id},"v":${value}}`);
  const { types, rows, said } = await read(text.join('\n'), { name });
  return { type: types[1].slice(2), values: rows.map((row) => row[1]), said };
}

const TOO_FINE = `0.${'1234567890'.repeat(4)}1`;

describe('codes come back as they were written, and the plan says why', () => {
  test.each([
    ['1E5 2E3', 'line 2 has "1E5"'],
    ['1E5 1.10', 'line 2 has "1E5"'],
    ['4711 12e3', 'line 3 has "12e3"'],
    ['1.10 1.1', 'line 2 has "1.10" and line 3 has "1.1"'],
    ['1.9 1.10 1.11 2.0', 'line 3 has "1.10" and line 2 has "1.9"'],
    ['1.10', 'line 2 has "1.10"'],
    ['3.11 3.10 3.12', 'line 3 has "3.10"'],
    ['2.3 1.10 3.0', 'line 3 has "1.10"'],
    ['+5 +44', '"+5"'],
    ['0 -0', '"-0"'],
    ['7 007', 'leading zero'],
    ['7 -007', 'leading zero'],
    ['1 2 0x1F', '"0x1F"'],
    ['1 2 1_000', '"1_000"'],
    ['Nan INF', 'only words'],
    [`1${'0'.repeat(40)} 7`, 'every digit'],
    [`${TOO_FINE} 1.5`, 'every digit'],
    ['0.12345678901234567890123 NaN', 'every digit'],
    ['1e999 1.5e3', 'every digit'],
    ['2024.1.2 2023.3.4', '"2024.1.2"'],
    ['10-11-4711 13-12-1020', '"10-11-4711"'],
    ['2024-01-01T10:00:00Z 2024-01-01T10:00:00', 'only some of its times have a zone'],
    ['2024-01-01T10:00:00.123456789Z', 'nanoseconds'],
    ['true false 1', '"1"'],
  ])('%s', async (text, reason) => {
    const values = text.split(' ');
    const found = await column(values);
    expect(found).toMatchObject({ type: 'string', values });
    expect(found.said).toContain('column v is read as text');
    expect(found.said).toContain(reason);
  });
});

describe('quantities become numbers with the same values', () => {
  test.each([
    ['1.10 2.50 19.99 5', 'double', '1.1 2.5 19.99 5'],
    ['1.10 2.5 1.05', 'double', '1.1 2.5 1.05'],
    ['9.50', 'double', '9.5'],
    ['1.0 1.25 1.5', 'double', '1 1.25 1.5'],
    ['0.0120 0.120 1.20 12.0', 'double', '0.012 0.12 1.2 12'],
    ['-1.5 1.50 1.5', 'double', '-1.5 1.5 1.5'],
    ['6.02E23 1E5 1e-7 NaN', 'double', '6.02e+23 100000 1e-7 NaN'],
    ['1.000000000000000056e-01 1.000000000000000008e-50', 'double', '0.1 1e-50'],
    ['+5 -3 0', 'long', '5 -3 0'],
    ['10000000000000000000 7', 'decimal(38,0)', '10000000000000000000 7'],
    ['12345678901234567891 7', 'decimal(38,0)', '12345678901234567891 7'],
  ])('%s', async (text, type, values) => {
    expect(await column(text.split(' '))).toEqual({ type, values: values.split(' '), said: '' });
  });
});

test("a column's name tells versions of one length from prices", async () => {
  const { rows } = await read('appVersion,paid\n1.10,1.10\n1.11,1.11');
  expect(rows[0]).toEqual(['1.10', '1.1']);
});

describe('in JSON', () => {
  const json = (text: string) => column(text.split(' '), 'rows.jsonl');

  test('quotes decide between a code and a number', async () => {
    expect(await json('"1.10" "1E5" "7"')).toMatchObject({
      type: 'string',
      values: ['1.10', '1E5', '7'],
    });
    expect(await json('1.10 1E5 7')).toMatchObject({
      type: 'double',
      values: ['1.1', '100000', '7'],
    });
    expect(await json('12.0 1E2 -0')).toMatchObject({ type: 'long', values: ['12', '100', '0'] });
  });

  test('numbers among text keep their spelling', async () => {
    expect(await json('1.10 1E5 -0 0.0000001 [2.50] "x"')).toMatchObject({
      type: 'string',
      values: ['1.10', '1E5', '-0', '0.0000001', '[2.50]', 'x'],
    });
  });

  test('no digit is lost', async () => {
    expect(await json(`${TOO_FINE} 1.50`)).toMatchObject({
      type: 'string',
      values: [TOO_FINE, '1.50'],
    });
  });
});

test('one file does not round the long fractions of another', async () => {
  const files = ['1.5', '0.12345678901234567890123'].map((value, index) =>
    saved(join(folder, `${index}.csv`), `id,v\n1,${value}\n`),
  );
  const { schema, doubts } = await inferSchema(context, { files }, [], UNATTENDED);
  expect(schema[1].type.kind).toBe('string');
  expect(doubts).toHaveLength(1);
});

import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../src-main/engine/util/limits';
import { sourceReader } from './reading';

const { read } = sourceReader();
const nested = (depth) => `${'['.repeat(depth)}1${']'.repeat(depth)}`;
const names = (length) => Array.from({ length }, (_, index) => `k${index}`);
const tooMany = () => names(LIMITS.columns + 1);
/** Gzip members may follow one another, so one small block is repeated. */
const endless = (start) =>
  Buffer.concat([gzipSync(start), ...Array(1024).fill(gzipSync('x'.repeat(2 ** 20)))]);

test.each([
  ['rows.jsonl', 'line 2, rows.jsonl has a line longer', () => endless('{"a":"b"}\n{"a":"')],
  ['rows.json', 'line 2, rows.json has a line longer', () => endless('[\n{"a":"')],
  ['rows.csv', 'line 3, rows.csv has a line longer', () => endless('a\nb\n')],
  ['rows.csv', 'line 1, rows.csv has more than 100,000 columns', () => `${tooMany()}\n1\n`],
  [
    'rows.jsonl',
    'has more than 100,000 columns',
    () => tooMany().reduce((text, name) => `${text}{"${name}":1}\n`, ''),
  ],
  ['rows.jsonl', 'line 1, rows.jsonl has a type nested', () => `{"a":${nested(101)}}`],
  ['rows.jsonl', 'line 1, rows.jsonl is nested more than', () => `{"a":${nested(100_000)}}`],
])('%s is refused, as it says: %s', async (name, message, content) => {
  await expect(read(content(), { name })).rejects.toMatchObject({
    code: 'unsupported',
    message: expect.stringContaining(message),
  });
});

test('a CSV header may be longer than the sample in which it is looked for', async () => {
  const header = names(3).map((name) => name.padEnd(200_000, 'x'));
  const long = 'y'.repeat(700_000);
  const { rows, said } = await read(`${header}\n1,2,${long}\n3,4,z\n`);
  expect(rows.map((row) => row.slice(0, 3))).toEqual([
    ['1', '2', long],
    ['3', '4', 'z'],
  ]);
  expect(said).toBe('');
});

import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { inferSchema } from '../../../src-main/engine/sources';
import { CsvRows } from '../../../src-main/engine/sources/csv';
import { MembersFit } from '../../../src-main/engine/sources/fit';
import { Skim } from '../../../src-main/engine/sources/skim';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { RowWriter } from '../../../src-main/engine/writer/writer';
import { tempFolder, testService } from '../../support/lake';
import { saved } from './files';
import { sourceReader } from './reading';

const { read, folder, context } = sourceReader();
afterEach(() => void vi.restoreAllMocks());

/** Reads a file with every shortcut and with none, and says which were taken. */
async function compared(content, options) {
  const outcome = () =>
    read(content, { readsOnce: true, ...options }).catch(({ message }) => message);
  const split = vi.spyOn(Skim.prototype, 'split');
  const [fit, batches] = [
    vi.spyOn(MembersFit.prototype, 'fit'),
    vi.spyOn(CsvRows.prototype, 'batches'),
  ];
  const quick = await outcome();
  const isSkimmed = split.mock.contexts.some(({ skipped }) => skipped > 0);
  const isStaged = fit.mock.calls.length > 0 || batches.mock.calls.some(([skim]) => !skim);
  split.mockImplementation(function* (piece) {
    this.isPlain = false;
    yield [0, piece];
  });
  expect(JSON.stringify(quick)).toBe(JSON.stringify(await outcome()));
  vi.restoreAllMocks();
  return { isSkimmed, isStaged, outcome: quick };
}

/** Familiar lines, then `odd`, then a few more. */
function around(usual, odd, length) {
  const lines = Array.from({ length }, (_, index) => usual[index % usual.length]);
  return `${[...lines, odd, ...lines.slice(0, 3)].join('\n')}\n`;
}

describe('a late line among familiar ones counts as it would if all were parsed', () => {
  const csv = (usual, odd) =>
    `a,b\n${around(
      usual.map((value) => `${value},x`),
      odd,
      2600,
    )}`;

  test.each([
    [['1', '25'], '-9223372036854775808,x', 'a long', false],
    [['1', '25'], '9223372036854775808,x', 'a decimal(38,0)', false],
    [['1', '25'], '07,x', 'a string', false],
    [['1', '25'], '-0,x', 'a string', false],
    [['1', '25'], '7.9,"x,""y"""', 'a double', false],
    [['1', '25'], '"",""', 'a long', true],
    [['1', '25'], '1, x', 'a long', true],
    [['1', '25'], '1,"x\ny"', 'a long', true],
    [['1', '25'], '1,x\r', 'a long', true],
    [['1', '25'], '1,x\u00a0y', 'a long', true],
    [['1', '25'], ',', 'a long', true],
    [['1', '25'], '', 'a long', true],
    [['1.05', '2.5'], '+5,x', 'a double', true],
    [['1.05', '2.5'], '2.50,x', 'a string', false],
    [['1.05', '2.50'], '2.5,x', 'a string', false],
    [['2024-01-31'], '2023-02-29,x', 'a string', false],
    [['2024-01-31'], '0000-01-01 01:02:03,x', 'a timestamp_ntz', false],
    [['2024-01-31T01:02:03Z'], '2024-01-31T01:02:03,x', 'a string', false],
    [['2024-01-31T01:02:03Z'], '2024-01-31T01:02:03+02:00,x', 'a timestamp', true],
    [['true', 'FALSE'], 'N/A,x', 'a string', false],
  ])('in CSV, after %j: %j', async (usual, odd, type, isStaged) => {
    expect(await compared(csv(usual, odd))).toMatchObject({
      isSkimmed: true,
      isStaged,
      outcome: { types: [type, 'b string'] },
    });
  });

  test.each([
    ['1,x,y', '', 'the row has 3 fields'],
    ['7.9,x', 'a int, b string', 'column a is int, and cannot hold "7.9"'],
    ['2147483648,x', 'a int, b string', 'column a is int, and cannot hold'],
    ['16777217,x', 'a float, b string', 'column a is float, and cannot hold'],
    ['0.125,x', 'a decimal(5,2), b string', 'column a is decimal(5,2), and cannot hold'],
    [',x', 'a int NOT NULL, b string', 'column a cannot be null'],
  ])('in CSV, %j is refused on its line', async (odd, ddl, fault) => {
    const { outcome } = await compared(csv(['1', '25'], odd), { ddl });
    expect(outcome).toContain(`line 2,602: ${fault}`);
  });

  test('in CSV, values that were passed over are counted after all if a majority decides', async () => {
    const content = `a;b\n${'1.25;x\n'.repeat(6000)}${'1,25;x\n'.repeat(4000)}`;
    expect((await compared(content)).outcome).toContain('line 6,002: column a is double');
  });

  const ROWS = ['{"n":1,"s":"é\\n","o":{"l":[1.5,null]}}', '{"n": 25, "d": "2024-01-31", "s": ""}'];

  test.each([
    ['{"n":9007199254740993,"late":true}', false],
    ['{"s":"\\ud83d\\ude00","n":7.9}', false],
    ['{"d":"2023-02-29"}', false],
    ['{"o":{"l":[-0]}}', true],
    ['{"n":1,"n":2}', true],
    ['{"n":1,}', true],
    ['{"o":{"l":[1.5,]}}', true],
    ['{"n":"1"}', true],
    ['{"N":1}', true],
    ['{"s":"\\ud800"}', true],
    ['{"n":01}', false],
    ['{"s":"\t"}', false],
    ['', true],
  ])('in JSON Lines: %j', async (odd, isStaged) => {
    const result = await compared(around(ROWS, odd, 300), { name: 'rows.jsonl' });
    expect(result).toMatchObject({ isSkimmed: true, isStaged });
  });
});

test.each([
  ['CRLF and no last break', 'a,b\r\n1,x\r\n2,y', false],
  ['a byte-order mark', '\ufeffa;b\n1;x\n2;y\n\n', false],
  ['gzip', gzipSync('a\tb\n1\tx\n2\ty\n'), false],
  ['UTF-16', Buffer.from('\ufeffa,b\n1,x\n2,y\n', 'utf16le'), true],
  ['a title', 'Orders\na,b\n1,x\n2,y\n', true],
])("CSV with %s gives a table's columns, in its order", async (_, content, isStaged) => {
  expect(await compared(content, { ddl: 'b string, c date, a int' })).toMatchObject({
    isStaged,
    outcome: {
      rows: [
        ['x', null, '1'],
        ['y', null, '2'],
      ],
    },
  });
});

test('JSON Lines too wide for a pattern is parsed', async () => {
  const members = Array.from({ length: 499 }, (_, index) => `"k${index}":"2024-01-01T00:00:00Z"`);
  const source = { files: [saved(join(folder, 'wide.jsonl'), `{${members.join()}}\n`.repeat(4))] };
  const { schema } = await inferSchema(context, source, [], UNATTENDED);
  expect(schema.map(({ type }) => type.kind)).toEqual(members.map(() => 'timestamp'));
});

test('a plus sign or leading zeros fit any type of number', async () => {
  const { rows } = await read('a,b\n+5,007\n00,+0\n+.5,1\n', { ddl: 'a double, b int' });
  expect(rows).toEqual([
    ['5', '7'],
    ['0', '0'],
    ['0.5', '1'],
  ]);
});

describe('a plain file', () => {
  async function imported(table, intent) {
    const service = testService();
    const plan = await service.call('plan.create', { address: { table }, intent });
    return service.call('plan.apply', { address: { table }, plan, upgradeProtocol: true });
  }
  const creating = (file) => ({ kind: 'create', format: 'delta', source: { files: [file] } });

  test('is refused if it changes while it is written without a copy, and leaves no data file', async () => {
    const [file, table] = [
      saved(join(tempFolder(), 'a.csv'), 'a,b\n1,x\n'),
      join(tempFolder(), 't'),
    ];
    const { add } = RowWriter.prototype;
    vi.spyOn(RowWriter.prototype, 'add').mockImplementation(function (rows) {
      appendFileSync(file, '7.9,y\n');
      return add.call(this, rows);
    });
    await expect(imported(table, creating(file))).rejects.toThrow(
      'changed while it was being read',
    );
    expect(existsSync(join(table, '_delta_log'))).toBe(false);
    expect(readdirSync(table).filter((name) => name.endsWith('.parquet'))).toEqual([]);
  });

  test('names the line that breaks a constraint', async () => {
    const [folder, table] = [tempFolder(), join(tempFolder(), 't')];
    const [good, bad] = [
      saved(join(folder, 'a.csv'), 'a,b\n1,x\n'),
      saved(join(folder, 'b.csv'), 'a,b\n1,x\n-2,y\n'),
    ];
    await imported(table, creating(good));
    await imported(table, {
      kind: 'alter',
      edits: [{ op: 'add-constraint', name: 'positive', condition: 'a > 0' }],
    });
    await expect(imported(table, { kind: 'import', source: { files: [bad] } })).rejects.toThrow(
      'b.csv, line 3: the row',
    );
  });
});

test('lists nested too deep to convert are refused', async () => {
  const content = `\n{"a":${'['.repeat(17)}1${']'.repeat(17)}}\n`;
  await expect(read(content, { name: 'rows.jsonl' })).rejects.toThrow(
    'Column a has lists or maps nested more than 16 deep',
  );
});

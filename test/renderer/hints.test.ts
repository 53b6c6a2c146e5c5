import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { forWindow, namesReadingOption } from '../../src-renderer/text/hints';

const COMMAND_LINE = /(?<![\w-])--[a-z]{2}|(?<!_)lakewright (?!serve)[a-z]/;
const LITERAL = /'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`.*`/g;
/** These refuse a plan file's demands, which the window has asked about before, or are no advice. */
const NEVER_SHOWN = /--source|^--(accept \$|connection$|endpoint$|region$|profile$|expose-gc$)/;

function sentencesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n'))
    .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line))
    .flatMap((line) => line.match(LITERAL) ?? [])
    .map((literal) => literal.slice(1, -1))
    .filter((text) => COMMAND_LINE.test(text) && !NEVER_SHOWN.test(text));
}

test('no advice of the engine reaches the window with a flag or a command in it', () => {
  const sentences = ['src-main/engine', 'src-main/service'].flatMap(sentencesIn);
  expect(sentences.length).toBeGreaterThan(20);
  expect(sentences.map(forWindow).filter((text) => COMMAND_LINE.test(text))).toEqual([]);
});

test.each([
  [
    'Use --skip-rows 1 to leave it out, or --skip-rows 0 to import it.',
    'Use “Skip rows: 1” to leave it out, or “Skip rows: 0” to import it.',
  ],
  [
    "If it stands for no value, say so with --null 'n/a'.",
    'If it stands for no value, say so with “Null texts: n/a”.',
  ],
  ['Set that region in the connection, or with --region.', 'Set that region in the connection.'],
  [
    'If you trust it, add it to a connection, or give --allow-bucket s3://a.b.',
    'If you trust it, add it to a connection.',
  ],
  ['Run lakewright doctor now.', 'Run Doctor now.'],
  ['Correct the value.', 'Correct the value.'],
])('%s', (hint, shown) => expect(forWindow(hint)).toBe(shown));

test('a hint about reading opens the reading options', () => {
  expect(namesReadingOption('Name the order: --date-order dmy or --date-order mdy.')).toBe(true);
  expect(namesReadingOption('Add it with --add-columns.')).toBe(false);
});

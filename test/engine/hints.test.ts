import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { LakewrightError } from '../../src-main/contract/errors';
import type { Hint } from '../../src-main/contract/hints';

const COMMAND_LINE = /(?<![\w-])--[a-z]{2}|(?<!_)lakewright (?!serve)[a-z]/;
/** These refuse a plan file's demands, which the window has asked about before, or are no advice. */
const NEVER_SHOWN =
  /--source|^--(accept $|choose $|connection$|endpoint$|region$|profile$|expose-gc$)/;

/** Every string, but those that a hint keeps for the command line. */
function textsIn(node: ts.Node): string[] {
  if (ts.isPropertyAssignment(node) && ts.isIdentifier(node.name) && node.name.text === 'cli')
    return [];
  const texts = ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node) ? [node.text] : [];
  node.forEachChild((child) => void texts.push(...textsIn(child)));
  return texts;
}

test('no advice of the engine reaches the window with a flag or a command in it', () => {
  const texts = ['src-main/engine', 'src-main/service']
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
    )
    .filter((path) => path.endsWith('.ts'))
    .map((path) => readFileSync(path, 'utf8'))
    .filter((source) => COMMAND_LINE.test(source))
    .flatMap((source) => textsIn(ts.createSourceFile('', source, ts.ScriptTarget.Latest)));
  expect(texts.length).toBeGreaterThan(20);
  expect(texts.filter((text) => COMMAND_LINE.test(text) && !NEVER_SHOWN.test(text))).toEqual([]);
});

test.each<[string, Hint]>([
  ['Use --skip-rows 0.', ['Use ', { option: 'skipRows', value: 0 }, '.']],
  ["Use --null 'n/a'.", ['Use ', { option: 'nulls', value: 'n/a', cli: "--null 'n/a'" }, '.']],
  ['Set it, or use --region.', ['Set it', { cli: ', or use --region', window: ' here' }, '.']],
  ['Run lakewright doctor now.', ['Run ', { action: 'doctor' }, ' now.']],
  ['Correct the value.', 'Correct the value.'],
])('an error says "%s", and keeps the parts on its way to the window', (text, hint) => {
  const { data } = LakewrightError.from(new LakewrightError('invalid-input', '', { hint }).data);
  expect([data.hint, data.hintParts ?? data.hint]).toEqual([text, hint]);
});

test('a hint that is reworded leaves its old parts behind', () => {
  const { data } = new LakewrightError('invalid-input', '', { hint: [{ action: 'doctor' }] });
  expect(LakewrightError.from({ ...data, hint: 'Wait.' }).data).not.toHaveProperty('hintParts');
});

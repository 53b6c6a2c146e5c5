import { styleText } from 'node:util';
import { count, showUnseen } from '../../contract/text';

type Tone = 'bold' | 'dim' | 'red' | 'green' | 'yellow';
export type Span = string | { text: string; tone: Tone };
/** Text is built from spans so that all of it is escaped, in one place, on its way out. */
export type Line = Span[];

const ESCAPES = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

const toned = (tone: Tone) => (text: string) => ({ text, tone });
export const bold = toned('bold');
export const dim = toned('dim');
export const red = toned('red');
export const green = toned('green');
export const yellow = toned('yellow');

function shown(span: Span): string {
  return showUnseen(typeof span === 'string' ? span : span.text, ESCAPES);
}

/** In terminal cells. */
export function widthOf(span: Span): number {
  const text = shown(span);
  if (/^[ -~]*$/.test(text)) return text.length;
  return Array.from(text.replace(WIDE, '  ').replace(/\p{Mn}/gu, '')).length;
}

export function render(lines: Line[], coloured: boolean): string {
  const paint = (span: Span) =>
    coloured && typeof span !== 'string'
      ? styleText(span.tone, shown(span), { validateStream: false })
      : shown(span);
  return lines.map((line) => `${line.map(paint).join('').trimEnd()}\n`).join('');
}

export function indent(lines: Line[]): Line[] {
  return lines.map((line) => ['  ', ...line]);
}

/** Nothing at all where there is no body. */
export function section(title: string, body: Line[]): Line[] {
  return body.length === 0 ? [] : [[], [bold(title)], ...indent(body)];
}

export function linesOf(text: string): Line[] {
  return text
    .trimEnd()
    .split('\n')
    .map((line) => [line]);
}

/** Prints the first `most` items, and says how many more there are. */
export function capped<T>(items: T[], most: number, print: (shown: T[]) => Line[]): Line[] {
  const more = items.length - most;
  const rest = more > 0 ? [[dim(`and ${count(more)} more, which --json lists`)]] : [];
  return [...print(items.slice(0, most)), ...rest];
}

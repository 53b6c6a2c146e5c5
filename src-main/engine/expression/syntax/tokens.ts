import { showUnseen } from '../../../contract/text';
import { invalid } from '../errors';

export interface Token {
  kind: 'word' | 'name' | 'string' | 'bytes' | 'number' | 'symbol' | 'end';
  /** Without quotes or escapes. A `name` was written in backticks. */
  text: string;
  position: number;
}

const WORD_CHARACTER = String.raw`[\p{L}\p{N}\p{M}_]`;
const BLANK = /\s+|--[^\r\n]*/y;
const NUMBER = new RegExp(
  String.raw`(?:\d+[LSY]|(?:\d+\.\d*|\.\d+|\d+)(?:E[+-]?\d+)?(?:BD|[DF])?)(?!${WORD_CHARACTER})`,
  'iuy',
);
const WORD = new RegExp(`${WORD_CHARACTER}+`, 'uy');
const SYMBOL = /<=>|<>|<=|>=|==|!=|\|\||::|[-+*/%=<>!()[\],.:&|^~]/y;
const QUOTE = /`|[RX]?['"]/iy;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|[01][0-7]{2}|[^])/y;
const LONE_SURROGATE = /\p{Cs}/u;

/** `\%` and `\_` keep their backslash, so that they still mean something to LIKE. */
const ESCAPES: Record<string, string> = {
  0: '\0',
  b: '\b',
  n: '\n',
  r: '\r',
  t: '\t',
  Z: '\x1a',
  '%': '\\%',
  _: '\\_',
};

function matchAt(pattern: RegExp, source: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(source)?.[0];
}

function unescaped(escape: string, position: number): string {
  const body = escape.slice(1);
  if (body.length === 1) return ESCAPES[body] ?? body;
  const code = body.length === 3 ? parseInt(body, 8) : parseInt(body.slice(1), 16);
  if (code <= 0x10ffff) return String.fromCodePoint(code);
  throw invalid(`${escape} is not a Unicode character.`, undefined, position);
}

function readQuoted(source: string, start: number, opening: string): [Token, number] {
  const quote = opening.slice(-1);
  const prefix = opening.slice(0, -1).toUpperCase();
  const kind = quote === '`' ? 'name' : prefix === 'X' ? 'bytes' : 'string';
  const hasEscapes = kind === 'string' && !prefix;
  let text = '';
  for (let at = start + opening.length; at < source.length;) {
    const escape = hasEscapes ? matchAt(ESCAPE, source, at) : undefined;
    if (escape) {
      text += unescaped(escape, at);
      at += escape.length;
    } else if (source[at] !== quote) {
      text += source.charAt(at++);
    } else if (!prefix && source[at + 1] === quote) {
      text += quote;
      at += 2;
    } else {
      if (!LONE_SURROGATE.test(text)) return [{ kind, text, position: start }, at + 1];
      throw invalid('This text holds half of a surrogate pair.', undefined, start);
    }
  }
  throw invalid(`This ${quote} is never closed.`, `Add a closing ${quote}.`, start);
}

/** Comments nest. */
function endOfComment(source: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(source); mark; mark = marks.exec(source)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  throw invalid('This comment is never closed.', 'End it with */.', start);
}

const PLAIN_TOKENS = [
  ['number', NUMBER],
  ['word', WORD],
  ['symbol', SYMBOL],
] as const;

/** The token at a place, if that is not blank, and its end. Undefined if none can start there. */
export function readToken(
  source: string,
  position: number,
): [Token | undefined, number] | undefined {
  const blank = matchAt(BLANK, source, position);
  if (blank) return [undefined, position + blank.length];
  if (source.startsWith('/*', position)) return [undefined, endOfComment(source, position)];
  const opening = matchAt(QUOTE, source, position);
  if (opening) return readQuoted(source, position, opening);
  for (const [kind, pattern] of PLAIN_TOKENS) {
    const text = matchAt(pattern, source, position);
    if (text) return [{ kind, text, position }, position + text.length];
  }
  return undefined;
}

function unexpectedAt(source: string, position: number): never {
  const character = String.fromCodePoint(source.codePointAt(position) ?? 0);
  throw invalid(
    `Unexpected character ${showUnseen(character, {})}.`,
    "Put text in 'straight quotes' and unusual column names in `backticks`.",
    position,
  );
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let position = 0; position < source.length;) {
    const [token, next] = readToken(source, position) ?? unexpectedAt(source, position);
    if (token) tokens.push(token);
    position = next;
  }
  return tokens;
}

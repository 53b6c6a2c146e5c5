import { INTEGER_BITS, isInteger, type DataType } from '../model/schema';
import { PLAIN_DATE, PLAIN_TIMESTAMP } from './spellings';

/**
 * Most lines of a file are like those before them, and a regular expression confirms that several
 * times faster than the line can be parsed. Each pattern here matches only strict JSON, and only in
 * one way, so that a miss is quick too. Whatever misses is parsed and checked in full.
 */

export const NOTHING = '(?!)';
export const BOOLEAN = 'true|false';

const CHARACTERS = String.raw`[^"\\\x00-\x1f]*`;
const HEX = '[\\da-fA-F]';
/** Half of a surrogate pair is no text. */
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u(?![dD][89a-fA-F])${HEX}{4}|u[dD][89abAB]${HEX}{2}\\u[dD][c-fC-F]${HEX}{2})`;
export const STRING = `"${CHARACTERS}(?:${ESCAPE}${CHARACTERS})*"`;

const quoted = ({ source }: RegExp) => `"${source.slice(1, -1)}"`;
export const DATE = quoted(PLAIN_DATE);
export const TIMESTAMP = quoted(PLAIN_TIMESTAMP);
export const ZONELESS_TIMESTAMP = TIMESTAMP.replace('Z?', '');
export const ZONED_TIMESTAMP = TIMESTAMP.replace('Z?', 'Z');

/** Such a key is spelled alike in JSON and in SQL. */
export const PLAIN_KEY = /^[\w .$@:-]+$/;

/** Past these, compiling or matching would cost more than it saves. */
const LONGEST_PATTERN = 32_000;
const LONGEST_LINE = 2 ** 16;

export function wholeNumber(digits: number): string {
  return digits < 1 ? NOTHING : `[1-9]\\d{0,${digits - 1}}`;
}

/** Values that the type holds exactly, and that DuckDB's JSON reader takes as they are. */
export function primitivePattern(type: DataType): string {
  if (isInteger(type))
    return `0|-?${wholeNumber(Math.floor((INTEGER_BITS[type.kind] - 1) * Math.log10(2)))}`;
  switch (type.kind) {
    case 'boolean':
      return BOOLEAN;
    case 'double':
      // DuckDB would drop the sign of a zero that has no fraction.
      return `(?!-0[^.])-?(?:0|${wholeNumber(15)})(?:\\.\\d{1,30})?`;
    case 'string':
      return STRING;
    case 'date':
      return DATE;
    case 'timestamp':
      return type.unit === 'micros' ? TIMESTAMP : NOTHING;
    default:
      return NOTHING;
  }
}

const separator = (close: string) => `(?:, ?(?![ \\${close}])|(?=\\${close}))`;

export function listPattern(element: string): string {
  return `\\[(?:(?:${element})${separator(']')})*\\]`;
}

export interface MemberPattern {
  /** Matches `PLAIN_KEY`. */
  key: string;
  value: string;
  isRequired?: boolean;
}

/** The members in this order, none of them twice. */
export function objectPattern(members: MemberPattern[]): string {
  const patterns = members.map(
    ({ key, value, isRequired }) =>
      `(?:"${key.replace(/[.$]/g, '\\$&')}": ?(?:${value})${separator('}')})${isRequired ? '' : '?'}`,
  );
  return `\\{${patterns.join('')}\\}`;
}

/** Knows the lines that hold nothing new, by a pattern that grows as other lines are parsed. */
export class RoutineLines {
  #source = NOTHING;
  #pattern = new RegExp(NOTHING);

  constructor(private readonly describe: () => string) {}

  has(line: string): boolean {
    return line.length <= LONGEST_LINE && this.#pattern.test(line);
  }

  update(): void {
    if (this.#source.length > LONGEST_PATTERN) return;
    const source = this.describe();
    if (source === this.#source) return;
    this.#source = source;
    if (source.length <= LONGEST_PATTERN) this.#pattern = new RegExp(`^(?:${source})$`);
  }
}

import { coerce } from './coercion';
import { invalid, unsupported } from './errors';
import { call } from './functions';
import { BOOLEAN, constantOf, literal, STRING, type Expression } from './tree';

function withBackslashes(pattern: string, escape: string): string {
  let result = '';
  let escaping = false;
  for (const character of pattern) {
    if (!escaping && character === escape) {
      escaping = true;
      continue;
    }
    const isWildcard = character === '%' || character === '_';
    if (escaping && !isWildcard && character !== escape) break;
    result += character === '\\' || (escaping && isWildcard) ? `\\${character}` : character;
    escaping = false;
  }
  if (!escaping) return result;
  throw invalid(
    `In a LIKE pattern, ${escape} must be followed by %, _ or another ${escape}.`,
    String.raw`A backslash is doubled once for the string and once for the pattern: '\\\\'.`,
  );
}

export function like(
  operand: Expression,
  pattern: Expression,
  matching: 'exact' | 'ignore-case',
  escape = '\\',
): Expression {
  if (escape.length !== 1) throw invalid('ESCAPE takes exactly one character.');
  const [subject, text] = [coerce(operand, STRING), constantOf(coerce(pattern, STRING))];
  if (text === null) return literal(BOOLEAN, null);
  if (typeof text !== 'string') {
    throw unsupported('A computed LIKE pattern', 'Use startswith, endswith or contains.');
  }
  const isExact = matching === 'exact';
  return {
    kind: 'like',
    type: BOOLEAN,
    operand: isExact ? subject : call('lower', [subject]),
    pattern: withBackslashes(isExact ? text : text.toLowerCase(), escape),
  };
}

/** The text with which every match begins, and what of the pattern follows it. */
export function splitPattern(pattern: string): { prefix: string; rest: string } {
  let prefix = '';
  let at = 0;
  for (; at < pattern.length && pattern[at] !== '%' && pattern[at] !== '_'; at++) {
    prefix += pattern.charAt(pattern[at] === '\\' ? ++at : at);
  }
  return { prefix, rest: pattern.slice(at) };
}

import { cast } from '../casts/cast';
import { coerce, isBytes } from '../coercion';
import { textSql } from '../sql-text';
import { BINARY, BOOLEAN, INT, STRING, type Expression } from '../tree';
import { native, signature, type Evaluated, type Functions } from './definition';

const LONGEST = 2 ** 31 - 1;

/** Every character whose upper case is several characters lies in these blocks. */
const EXPANDING_BLOCKS = [
  [0xdf, 0x587],
  [0x1e96, 0x1ffc],
  [0xfb00, 0xfb17],
] as const;

const EXPANDING = EXPANDING_BLOCKS.flatMap(([first, last]) =>
  Array.from({ length: last - first + 1 }, (_, offset) => String.fromCharCode(first + offset)),
).filter((character) => character.toUpperCase().length > 1);

const CASED = String.raw`\p{Lu}\p{Ll}\p{Lt}ªºⅠ-ⅿⒶ-ⓩ🄰-🅉🅐-🅩🅰-🆉`;
const IGNORABLE = String.raw`\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}'.:\x{b7}\x{387}\x{55f}\x{5f4}‘’․‧︓﹒﹕＇．：`;
const FINAL_SIGMA = `([${CASED}][${IGNORABLE}]*)Σ([${IGNORABLE}]*(?:[^${CASED}${IGNORABLE}]|$))`;

/**
 * Spark changes case by Unicode's full rules, as JavaScript does. DuckDB maps one character to
 * one, whatever its neighbours, so `lowerSql` and `upperSql` apply the exceptions first.
 */
function lowerSql(text: string): string {
  const dotted = `replace(${text}, ${textSql('İ')}, ${textSql('İ'.toLowerCase())})`;
  return `lower(regexp_replace(${dotted}, ${textSql(FINAL_SIGMA)}, ${textSql('\\1ς\\2')}, 'g'))`;
}

function upperSql(text: string): string {
  const characters = EXPANDING.join('');
  const capitals = `string_split(${textSql(EXPANDING.join(' ').toUpperCase())}, ' ')`;
  const expand = `lambda c: coalesce(${capitals}[instr(${textSql(characters)}, c)], c)`;
  const expanded = `array_to_string(list_transform(string_split(${text}, ''), ${expand}), '')`;
  return `upper(CASE WHEN regexp_matches(${text}, ${textSql(`[${characters}]`)}) THEN ${expanded} ELSE ${text} END)`;
}

/** A collation does not change a text's length. */
const isBinary = ({ type }: Expression) => isBytes(type);

const measured: Evaluated['bind'] = ([operand]) => ({
  type: INT,
  operands: [cast(operand, isBinary(operand) ? BINARY : STRING)],
});

/** Position 0 is the first character, and a start before the text uses up some of the length. */
function substringSql([text, position, length = String(LONGEST)]: string[]): string {
  const start = `CASE WHEN ${position} < 0 THEN length(${text}) + ${position} ELSE greatest(${position} - 1, 0) END`;
  const slice = `substring(${text}, greatest(${start}, 0) + 1, greatest(${length} + least(${start}, 0), 0))`;
  return `CASE WHEN ${position} IS NOT NULL AND ${length} IS NOT NULL THEN ${slice} END`;
}

function trimming(name: string): Evaluated {
  return { ...signature([STRING], STRING), sql: ([text]) => `${name}(${text}, ' ')` };
}

function edge(name: string): Evaluated {
  return {
    ...signature([STRING, INT], STRING),
    sql: ([text, length]) => `${name}(${text}, CASE WHEN ${length} < 0 THEN 0 ELSE ${length} END)`,
  };
}

export const TEXT_FUNCTIONS: Functions = {
  length: {
    arity: [1, 1],
    bind: measured,
    sql: ([text], { operands }) =>
      `${operands.some(isBinary) ? 'octet_length' : 'length'}(${text})`,
  },
  octet_length: {
    arity: [1, 1],
    bind: measured,
    sql: ([text], { operands }) =>
      `${operands.some(isBinary) ? 'octet_length' : 'strlen'}(${text})`,
  },
  lower: { ...signature([STRING], STRING), sql: ([text = '']) => lowerSql(text) },
  upper: { ...signature([STRING], STRING), sql: ([text = '']) => upperSql(text) },
  trim: trimming('trim'),
  ltrim: trimming('ltrim'),
  rtrim: trimming('rtrim'),
  left: edge('left'),
  right: edge('right'),
  substring: { ...signature([STRING, INT, INT], STRING, 1), sql: substringSql },
  concat: {
    arity: [1, Infinity],
    bind: (operands) => {
      const type = operands.every(isBinary) ? BINARY : STRING;
      return { type, operands: operands.map((operand) => coerce(operand, type)) };
    },
    sql: (operands) => operands.join(' || '),
  },
  replace: {
    ...signature([STRING, STRING, STRING], STRING, 1),
    sql: ([text, old, replacement = "''"]) => `replace(${text}, ${old}, ${replacement})`,
  },
  instr: { ...signature([STRING, STRING], INT), sql: native('instr') },
  startswith: { ...signature([STRING, STRING], BOOLEAN), sql: native('starts_with') },
  endswith: { ...signature([STRING, STRING], BOOLEAN), sql: native('ends_with') },
  contains: { ...signature([STRING, STRING], BOOLEAN), sql: native('contains') },
};

import { cast } from '../casts/cast';
import { coerce, isBytes } from '../coercion';
import { BINARY, BOOLEAN, INT, STRING, type Expression } from '../tree';
import { native, signature, type Evaluated, type Functions } from './definition';
import { lowerSql, upperSql } from './letter-case';

const LONGEST = 2 ** 31 - 1;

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

import { textSql } from '../sql-text';

/**
 * Spark changes case by Unicode's full rules, as JavaScript does. DuckDB maps one character to
 * one, whatever its neighbours, so the exceptions are applied first.
 */

/** All the characters whose capitals are several characters lie in these blocks. */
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

export function lowerSql(text: string): string {
  const dotted = `replace(${text}, ${textSql('İ')}, ${textSql('İ'.toLowerCase())})`;
  return `lower(regexp_replace(${dotted}, ${textSql(FINAL_SIGMA)}, ${textSql('\\1ς\\2')}, 'g'))`;
}

export function upperSql(text: string): string {
  const characters = EXPANDING.join('');
  const capitals = `string_split(${textSql(EXPANDING.join(' ').toUpperCase())}, ' ')`;
  const expand = `lambda c: coalesce(${capitals}[instr(${textSql(characters)}, c)], c)`;
  const expanded = `array_to_string(list_transform(string_split(${text}, ''), ${expand}), '')`;
  return `upper(CASE WHEN regexp_matches(${text}, ${textSql(`[${characters}]`)}) THEN ${expanded} ELSE ${text} END)`;
}

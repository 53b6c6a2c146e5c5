import { hasCode } from '../../../contract/errors';
import type { Declaration } from '../../model/declaration';
import type { Schema } from '../../model/schema';
import { invalid } from '../errors';
import { TableReader } from './create-table';

/** One piece of a script. A semicolon in a comment or in quotes ends nothing. */
const PIECE =
  /--.*|\/\*[^]*?(?:\*\/|$)|'[^'\\]*(?:\\[^][^'\\]*)*'?|"[^"\\]*(?:\\[^][^"\\]*)*"?|`[^`]*`?|;/g;
const COMMENT = /--.*|\/\*[^]*?(?:\*\/|$)/g;
const CREATES_TABLE = /^\s*(CREATE|REPLACE)\s+(\w+\s+){0,3}?TABLE\b/i;
const ALTERS_TABLE = /^\s*ALTER\s+TABLE\b/i;
const DEFINES_NOTHING =
  /^\s*(USE|SET|GRANT|REVOKE|INSERT|DROP|CREATE\s+(SCHEMA|DATABASE|NAMESPACE))\b/i;

function statementsOf(script: string): { text: string; index: number; code: string }[] {
  const ends: number[] = [];
  for (const { 0: piece, index } of script.matchAll(PIECE)) if (piece === ';') ends.push(index);
  return [...ends, script.length].flatMap((end, place) => {
    const index = (ends[place - 1] ?? -1) + 1;
    const text = script.slice(index, end);
    const code = text.replaceAll(COMMENT, ' ');
    return code.trim() === '' ? [] : [{ text, index, code }];
  });
}

/** Reads CREATE TABLE and ALTER TABLE statements, or a bare list: `id bigint, name string`. */
export function readDdl(script: string): Declaration {
  const statements = statementsOf(script);
  const startOf = ({ index, text }: (typeof statements)[number]) => index + text.search(/\S/);
  const [table, another] = statements.filter(({ code }) => CREATES_TABLE.test(code));
  if (another)
    throw invalid('A second table is created here.', 'Keep one table to a file.', startOf(another));
  const changed = statements.find(
    ({ code }) => ALTERS_TABLE.test(code) && /\bCOLUMNS?\b/i.test(code),
  );
  if (changed)
    throw invalid(
      'ALTER TABLE cannot change columns in a file.',
      'Give its clauses to review.',
      startOf(changed),
    );

  const chosen = table ?? (statements.length === 1 ? statements[0] : undefined);
  // Padded, so that positions stay those of the script.
  const reader = new TableReader(chosen ? ' '.repeat(chosen.index) + chosen.text : script);
  if (!table) return reader.columnList();
  reader.createTable();
  for (const statement of statements) {
    const { text, code } = statement;
    if (statement === table || DEFINES_NOTHING.test(code)) continue;
    try {
      reader.alterTable(text);
    } catch (error) {
      if (!hasCode(error, 'invalid-expression')) throw error;
      reader.passOver(code);
    }
  }
  return reader.declaration();
}

export function parseDdl(script: string): Schema {
  return readDdl(script).schema;
}

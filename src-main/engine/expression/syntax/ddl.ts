import { hasCode, LakewrightError, tryOr } from '../../../contract/errors';
import type { Declaration } from '../../model/declaration';
import type { Schema } from '../../model/schema';
import { invalid } from '../errors';
import { TableReader, type TableOptions } from './create-table';
import { splitStatements, withPlainLineEnds } from './script';
import { parseStatement } from './statements';

const CREATES_TABLE = /^(CREATE|REPLACE)\s+(\w+\s+){0,3}?TABLE\b/i;
const ALTERS_COLUMN = /^ALTER\s+TABLE\s+(`[^`]*`|[^\s`])+\s+\w+\s+COLUMNS?\b/i;
const DEFINES_NOTHING =
  /^(USE|SET|GRANT|REVOKE|INSERT|DROP|CREATE\s+(SCHEMA|DATABASE|NAMESPACE))\b/i;

export interface DdlTable {
  /** With the namespace that USE has set. Empty for a bare list of columns. */
  name: string[];
  /** Where its statement starts. */
  position: number;
  stated: Declaration;
  options: TableOptions;
}

/** Positions count a line end as one character. */
function statementsOf(script: string): { code: string; position: number }[] {
  const source = withPlainLineEnds(script);
  const starts = [0, ...[...source.matchAll(/\n/g)].map(({ index }) => index + 1)];
  let end = 0;
  return splitStatements(source).map(({ text, code, line }) => {
    const position = source.indexOf(text, Math.max(end, starts[line - 1] ?? 0));
    end = position + text.length;
    return { code, position };
  });
}

/** Gives a fault its position in the whole script. */
function from<T>(start: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, 'invalid-expression')) throw error;
    throw LakewrightError.from({ ...error.data, position: start + (error.data.position ?? 0) });
  }
}

const endsAlike = (left: string[], right: string[]) =>
  left.toReversed().every((part, place) => {
    const other = right.at(-1 - place) ?? part;
    return other.toLowerCase() === part.toLowerCase();
  });

/** Reads CREATE TABLE statements with what ALTER TABLE adds, or a bare list: `id bigint, n int`. */
export function readDdl(script: string): DdlTable[] {
  const statements = statementsOf(script);
  const changed = statements.find(({ code }) => ALTERS_COLUMN.test(code));
  if (changed) {
    const hint =
      'Write the columns as they should be in CREATE TABLE, or review it as a migration.';
    throw invalid('ALTER TABLE cannot change columns in a file.', hint, changed.position);
  }
  if (!statements.some(({ code }) => CREATES_TABLE.test(code))) {
    const [only, another] = statements;
    const { code, position } = only && !another ? only : { code: script, position: 0 };
    const stated = from(position, () => new TableReader(code).columnList());
    return [{ name: [], position, stated, options: {} }];
  }

  const tables: { name: string[]; position: number; reader: TableReader }[] = [];
  const strays: string[] = [];
  let namespace: string[] = [];
  const qualified = (name: string[]) =>
    name.length === 1 && !name[0]?.includes('/') ? [...namespace, ...name] : name;
  for (const { code, position } of statements) {
    if (CREATES_TABLE.test(code)) {
      const reader = from(position, () => new TableReader(code));
      tables.push({
        name: qualified(from(position, () => reader.createTable())),
        position,
        reader,
      });
      continue;
    }
    const statement = tryOr(() => parseStatement(code), null, 'invalid-expression', 'unsupported');
    if (statement?.kind === 'use' && statement.level === 'namespace') namespace = statement.name;
    if (DEFINES_NOTHING.test(code)) continue;
    const altered =
      statement?.kind === 'alter' &&
      tables.findLast(({ name }) => endsAlike(name, qualified(statement.table)));
    if (altered) altered.reader.alter(code, () => statement.edits());
    else strays.push(code);
  }
  for (const code of strays) for (const { reader } of tables) reader.passOver(code);
  return tables.map(({ reader, ...table }) => ({
    ...table,
    stated: reader.declaration(),
    options: reader.options,
  }));
}

/** The one table of a script, or the one among several that has this name. */
export function ddlTableNamed(tables: DdlTable[], name: string[]): DdlTable {
  const named = tables.filter((table) => endsAlike(table.name, name));
  const [table, another] = named.length > 0 ? named : tables;
  if (table && !another) return table;
  const hint = `Keep one table to a file, or call just one of them ${name.join('.')}.`;
  throw invalid('A second table is created here.', hint, another?.position);
}

export function parseDdl(script: string): Schema {
  return ddlTableNamed(readDdl(script), []).stated.schema;
}

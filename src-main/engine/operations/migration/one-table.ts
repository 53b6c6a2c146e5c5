import { hasCode, invalidInput, LakewrightError, orElse } from '../../../contract/errors';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { quotedPath } from '../../../contract/spark-quoting';
import { parseClause } from '../../expression';
import { splitStatements } from '../../expression/syntax/script';
import { isStatement, parseStatement } from '../../expression/syntax/statements';
import type { Table } from '../../model/table';
import { LakeNames } from './table-names';

async function statementEdits(text: string, open: () => Promise<Table>): Promise<SchemaEdit[]> {
  const statement = parseStatement(text);
  if (statement.kind !== 'alter')
    throw invalidInput(`"${text}" alters no table.`, 'Leave it out, or use a migration.');
  const table = await open();
  const found = await LakeNames.of(table).find(statement.table).catch(orElse(null, 'not-found'));
  if (found) return statement.edits();
  throw invalidInput(
    `The statement names ${quotedPath(statement.table)}, and this table is ${table.address.table}.`,
    `If it is meant for this table, write ${quotedPath([table.name])} as the name. For several tables, use a migration.`,
  );
}

/** Reads clauses, or whole statements. `open` gives the one table that those may name. */
export async function readEdits(
  texts: string[],
  open: () => Promise<Table>,
): Promise<SchemaEdit[]> {
  const edits: SchemaEdit[] = [];
  for (const text of texts) {
    const parts = isStatement(text) ? splitStatements(text).map(({ code }) => code) : [text];
    for (const part of parts) {
      try {
        edits.push(...(isStatement(text) ? await statementEdits(part, open) : parseClause(part)));
      } catch (error) {
        if (!hasCode(error, 'invalid-expression')) throw error;
        throw LakewrightError.from({ ...error.data, message: `In "${part}": ${error.message}` });
      }
    }
  }
  return edits;
}

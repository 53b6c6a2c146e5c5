import { hasCode, LakewrightError } from '../../../contract/errors';
import type { ColumnChoice } from '../../../contract/imports';
import type { Session } from '../../duckdb/session';
import { FILE_COLUMN, quoteName, ROW_COLUMN, sqlNames } from '../../duckdb/sql';
import { parseDataType } from '../../expression';
import type { DataType, Schema } from '../../model/schema';
import { indexOfName, nameKey, type LoadedSource, type SourceField } from '../../scan/sources';
import { firstRepeated } from '../../scan/sources/names';
import { placeSql } from '../../scan/sources/place-sql';
import type { NewRows } from '../../scan/writing/duties';
import { baseName } from '../../storage/locations';

export function badChoice(message: string, hint: string): LakewrightError {
  return new LakewrightError('invalid-input', message, { hint });
}

export function choiceFor(choices: ColumnChoice[], name: string): ColumnChoice | undefined {
  return choices.find((choice) => nameKey(choice.name) === nameKey(name));
}

export function excludedBy(choices: ColumnChoice[]): string[] {
  return choices.filter(({ exclude }) => exclude).map(({ name }) => name);
}

export function chosenType(column: string, text: string): DataType {
  try {
    return parseDataType(text);
  } catch (error) {
    if (!hasCode(error, 'invalid-expression')) throw error;
    throw badChoice(
      `Column ${column} cannot have the type ${text}. ${error.message}`,
      'Write it as in Spark SQL, for example bigint, decimal(12,2), timestamp or array<string>.',
    );
  }
}

/** A choice for a column that is not there is a typing mistake, and must not pass unseen. */
export function requireKnown(
  choices: ColumnChoice[],
  columns: Schema,
  whose = 'The files have',
): void {
  const stray = choices.find(({ name }) => indexOfName(columns, name) < 0);
  if (!stray) return;
  const names = columns.map(({ name }) => name).join(', ');
  throw badChoice(`${whose} no column ${stray.name}.`, `Choose among: ${names || 'none'}.`);
}

/** The inferred columns, as the user has edited them. */
export function withChoices(inferred: SourceField[], choices: ColumnChoice[]): SourceField[] {
  requireKnown(choices, inferred);
  const fields = inferred.flatMap((field) => {
    const { as: name = field.name, type, required, exclude } = choiceFor(choices, field.name) ?? {};
    if (exclude) return [];
    const chosen = type === undefined ? field.type : chosenType(field.name, type);
    return [{ ...field, name, sourceName: field.name, type: chosen, nullable: !required }];
  });
  const twice = firstRepeated(fields.map(({ name }) => name));
  if (twice !== undefined)
    throw badChoice(`Two columns would be called ${twice}.`, 'Rename one, or leave it out.');
  if (fields.length === 0) throw badChoice('Every column is left out.', 'Keep at least one.');
  return fields;
}

/** Loaded rows for the write path. `schema` has the loaded fields, in the same order. */
export async function newRows(
  session: Session,
  loaded: LoadedSource,
  schema: Schema,
): Promise<NewRows> {
  const names = [...sqlNames(schema).map(quoteName), FILE_COLUMN, ROW_COLUMN].join(', ');
  return {
    sql: `FROM (${await loaded.sql(session)}) AS loaded(${names})`,
    omitted: schema.filter(({ name }) => !loaded.present.some((field) => field.name === name)),
    label: placeSql(loaded, FILE_COLUMN, ROW_COLUMN),
  };
}

export function filesLabel({ source: { files } }: LoadedSource): string {
  return files.length === 1 ? baseName(files[0] ?? '') : `${files.length} files`;
}

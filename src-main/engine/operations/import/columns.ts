import { hasCode, invalidInput } from '../../../contract/errors';
import type { ColumnChoice } from '../../../contract/intents/imports';
import type { Session } from '../../duckdb/session';
import { FILE_COLUMN, quoteName, ROW_COLUMN, sqlNames } from '../../duckdb/sql';
import { parseDataType } from '../../expression';
import { STRING } from '../../expression/tree';
import { namedField, type DataType, type Field, type Schema } from '../../model/schema';
import { indexOfName, nameKey, type LoadedSource, type SourceField } from '../../sources';
import { lackingPattern, shapesOf } from '../../sources/absence';
import { placeSql } from '../../sources/load';
import { firstRepeated } from '../../sources/names';
import { baseName } from '../../storage/locations';
import type { NewRows } from '../../writer/constraints';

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
    throw invalidInput(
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
  throw invalidInput(`${whose} no column ${stray.name}.`, `Choose among: ${names || 'none'}.`);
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
    throw invalidInput(`Two columns would be called ${twice}.`, 'Rename one, or leave it out.');
  if (fields.length === 0) throw invalidInput('Every column is left out.', 'Keep at least one.');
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

const ABSENT_COLUMN = '__lakewright_absent';

/** Like `newRows`, but grouped by which of the `filled` columns each row leaves out. */
export async function rowsByShape(
  session: Session,
  loaded: LoadedSource,
  schema: Schema,
  filled: Field[],
): Promise<NewRows[]> {
  if (filled.length === 0) return [await newRows(session, loaded, schema)];
  const rows = await newRows(session, loaded, [...schema, namedField(ABSENT_COLUMN, STRING)]);
  const keys = schema.flatMap(({ name }, index) =>
    filled.some((field) => field.name === name) ? [String(index)] : [],
  );
  return shapesOf(loaded.absences, keys).map((shape) => {
    const tests = keys.map(
      (key) =>
        `(coalesce(${ABSENT_COLUMN}, '') LIKE '${lackingPattern(key)}') = ${shape.includes(key)}`,
    );
    return {
      ...rows,
      sql: `${rows.sql} WHERE ${tests.join(' AND ')}`,
      omitted: [
        ...(rows.omitted ?? []),
        ...schema.filter((_, index) => shape.includes(String(index))),
      ],
    };
  });
}

export function filesLabel({ source: { files } }: LoadedSource): string {
  return files.length === 1 ? baseName(files[0] ?? '') : `${files.length} files`;
}

import type { Session } from '../duckdb/session';
import { literalSql, quoteName, sqlType } from '../duckdb/sql';
import { allFields, type Schema } from '../model/schema';
import type { Layout } from './csv-layout';
import type { SourceFile } from './file';
import type { SourceField } from './names';
import type { LoadTarget } from './reader';

export const JSON_LINES = `format = 'newline_delimited', records = true, auto_detect = false, hive_partitioning = false`;

const textSql = (text: string) => literalSql({ kind: 'string' }, text);
const compressionOf = ({ isGzip }: SourceFile) =>
  `compression = '${isGzip ? 'gzip' : 'uncompressed'}'`;

function columnsSql(columns: Pick<SourceField, 'name' | 'type'>[]): string {
  const types = columns.map(({ name, type }) => `${quoteName(name)}: ${textSql(sqlType(type))}`);
  return `columns = {${types.join(', ')}}`;
}

/** Whether a value only has to be of its field's type. */
export function asksOnlyForTypes({ fields, zone }: LoadTarget): boolean {
  const asksMore = (field: SourceField) =>
    !field.nullable || field.whenAbsent !== undefined || field.needsZone || field.sourceName === '';
  return !zone && !allFields(fields).some(asksMore);
}

export async function plainJsonSql(session: Session, file: SourceFile, columns: Schema) {
  const options = [JSON_LINES, compressionOf(file), columnsSql(columns)];
  return `FROM read_json(${await session.fileList([file.localPath])}, ${options.join(', ')})`;
}

/** `places` has each field's place among the file's columns, or undefined if the file lacks it. */
export async function plainCsvSql(
  session: Session,
  file: SourceFile,
  { dialect, names, headerLine }: Layout,
  fields: Schema,
  places: (number | undefined)[],
) {
  const columns = names.map((_, at) => ({
    name: `f${at}`,
    type: fields[places.indexOf(at)]?.type ?? { kind: 'string' as const },
  }));
  const values = fields.map(({ type }, index) =>
    places[index] === undefined ? literalSql(type, null) : `f${places[index]}`,
  );
  // DuckDB finds the line break itself. Told that it is CRLF, it reads no rows.
  const options = [
    `auto_detect = false, hive_partitioning = false, header = ${headerLine > 0}`,
    `delim = ${textSql(dialect.delimiter)}`,
    `quote = '"', escape = '"', allow_quoted_nulls = false, strict_mode = true`,
    compressionOf(file),
    columnsSql(columns),
  ];
  return `SELECT ${values.join(', ')} FROM read_csv(${await session.fileList([file.localPath])}, ${options.join(', ')})`;
}

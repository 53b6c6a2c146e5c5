import { hasCode, LakewrightError, messageOf } from '../../../contract/errors';
import { parseDdl } from '../../expression';
import { isNumeric } from '../../expression/numeric-types';
import type { EngineContext, Task } from '../../model/context';
import type { Format } from '../../model/format';
import { parseJson, type Json } from '../../model/json';
import { childrenOf, findByName, isInteger, isPrimitive, namedField } from '../../model/schema';
import { mapChildren, type DataType, type Field, type Schema } from '../../model/schema';
import { readParquetSql } from '../../scan/parquet-schema';
import { resultType } from '../../scan/result-types';

/** Schemas from outside the table: they share no identities with it, so names must do. */

function parsedJson(text: string, origin: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new LakewrightError(
      'invalid-input',
      `${origin} is not valid JSON: ${messageOf(error)}.`,
      {
        hint: 'It may be cut short. Name a file of rows *.jsonl.',
      },
    );
  }
}

/** Delta or Iceberg JSON, or SQL DDL. */
export function schemaFromText(formats: Format[], text: string, origin: string): Schema {
  const hint = 'Give Delta or Iceberg schema JSON, a CREATE TABLE statement, or a list of columns.';
  const invalid = (reason: string) =>
    new LakewrightError('invalid-input', `${origin} is not a schema. ${reason}`, { hint });
  if (!/^\s*[{[]/.test(text)) {
    try {
      return parseDdl(text);
    } catch (error) {
      if (!hasCode(error, 'invalid-expression')) throw error;
      const line = text.slice(0, error.data.position).split(/\r\n?|\n/).length;
      throw invalid(`Line ${line}: ${error.message}`);
    }
  }
  const json = parsedJson(text, origin);
  const schema = formats.map((format) => format.readSchema(json)).find((found) => found);
  if (!schema) throw invalid('Its JSON is not a struct whose fields all have a name and a type.');
  return schema;
}

/** JSON is read to its end, since a column may first appear in the last row. */
export function schemaFromRows(
  { database }: EngineContext,
  path: string,
  kind: 'parquet' | 'jsonl',
  task: Task,
): Promise<Schema> {
  return database.withSession(task, async (session) => {
    const source =
      kind === 'parquet'
        ? await readParquetSql(session, [path])
        : `read_json(${await session.fileList([path])}, format = 'newline_delimited', records = true, sample_size = -1, hive_partitioning = false, map_inference_threshold = -1)`;
    const columns = await session.columns(`FROM ${source}`);
    return [...columns].map(([name, type]) => namedField(name, resultType(type)));
  });
}

/** Whether JSON would hold a value of the table's type as it holds one of the inferred type. */
function looksAlikeInJson(inferred: DataType, own: DataType): boolean {
  const isText = (type: DataType) =>
    isPrimitive(type) && !isNumeric(type) && type.kind !== 'boolean';
  if (inferred.kind === 'void' || own.kind === 'variant') return true;
  if (inferred.kind === 'struct') return own.kind === 'map';
  if (isNumeric(inferred)) return isInteger(own) ? inferred.kind !== 'double' : isNumeric(own);
  if (own.kind === 'date' || own.kind === 'timestamp')
    return inferred.kind === 'date' || inferred.kind === own.kind;
  return isText(inferred) && isText(own);
}

/** Gives each foreign field the identity of the table's field of the same name. */
export function alignByName(own: Field[], foreign: Field[], types: 'stated' | 'inferred'): Field[] {
  const taken = new Set<Field>();
  return foreign.map((field) => {
    const match = findByName(own, field.name);
    if (!match || taken.has(match)) return { ...field, identity: `\0${field.name}` };
    taken.add(match);
    if (types === 'inferred' && looksAlikeInJson(field.type, match.type))
      return { ...match, name: field.name };
    const children = alignByName(childrenOf(match.type), childrenOf(field.type), types);
    const type = mapChildren(field.type, (child) => children.shift() ?? child);
    return { ...field, identity: match.identity, type };
  });
}

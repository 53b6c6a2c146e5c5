import { hasCode, invalidInput, LakewrightError, messageOf } from '../../../contract/errors';
import { parseJson, type Json } from '../../codecs/json';
import type { EngineContext } from '../../context';
import { readDdl } from '../../expression';
import { isNumeric } from '../../expression/numeric-types';
import type { Declaration } from '../../model/declaration';
import type { Evolution } from '../../model/evolution';
import { mapFields } from '../../model/field-paths';
import type { Format } from '../../model/format';
import {
  schemaWithinLimits,
  childrenOf,
  findByName,
  isInteger,
  isPrimitive,
  mapChildren,
  type DataType,
  type Field,
  type Schema,
} from '../../model/schema';
import { openFile, unreadable } from '../../sources/file';
import { ParquetReader } from '../../sources/parquet-reader';
import { textReader } from '../../sources/text-readers';
import { PastLimit } from '../../util/limits';
import type { Task } from '../../util/task';

/** Reads schemas from outside the table. They share no ids with it, so fields match by name. */

/** Also matches JSON after `//` comments, so that it is reported as bad JSON and not as bad DDL. */
const JSON_START = /^\s*(\/\/.*[\r\n]\s*)*[{[]/;
/** A Markdown code fence around pasted text. Removing it keeps the line numbers. */
const FENCE = /^```\w*[ \t]*$/gm;

function parsedJson(text: string, origin: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof PastLimit) throw new PastLimit(error.limit, origin);
    throw invalidInput(
      `${origin} is not valid JSON: ${messageOf(error)}.`,
      'It may be cut short. Name a file of rows *.jsonl.',
    );
  }
}

/** Parses a schema given as Delta or Iceberg JSON, or as SQL DDL. */
export function declaredIn(formats: Format[], given: string, origin: string): Declaration {
  const text = given.trimStart().startsWith('```') ? given.replace(FENCE, '') : given;
  const hint = 'Give Delta or Iceberg schema JSON, a CREATE TABLE statement, or a list of columns.';
  const invalid = (reason: string, advice = hint) =>
    new LakewrightError('invalid-input', `${origin} is not a schema. ${reason}`, { hint: advice });
  const distinct = (declaration: Declaration) => {
    const { schema } = declaration;
    const seen = new Set<string>();
    const again = schema.find(({ name }) => seen.size === seen.add(name.toLowerCase()).size);
    if (again) throw invalid(`It has the column ${again.name} twice.`, 'Remove or rename one.');
    return { ...declaration, schema: schemaWithinLimits(schema) };
  };
  if (!JSON_START.test(text)) {
    try {
      return distinct(readDdl(text));
    } catch (error) {
      if (!hasCode(error, 'invalid-expression')) throw error;
      const line = text.slice(0, error.data.position).split(/\r\n?|\n/).length;
      throw invalid(`Line ${line}: ${error.message}`, `${error.data.hint ?? ''} ${hint}`.trim());
    }
  }
  const json = parsedJson(text, origin);
  const read = formats.map((format) => format.readSchema(json)).find((found) => found);
  if (read && 'data' in read) return distinct(read.data);
  throw invalid(`In its JSON, ${read?.fault ?? 'there is no struct'}.`);
}

/** The columns as an import finds them, but `void` where they hold no value. */
export async function schemaFromRows(
  context: EngineContext,
  path: string,
  task: Task,
): Promise<{ schema: Schema; rows: 'parquet' | 'jsonl' }> {
  const file = await openFile(context, path, {}, task);
  const reader = file.isParquet
    ? new ParquetReader(file)
    : await textReader(context, file, [], task);
  const { schema } = await context.database.withSession(task, (session) => reader.survey(session));
  if (schema.length === 0) throw unreadable(file, 'it holds no columns', 'Choose another file.');
  return { schema, rows: file.isParquet ? 'parquet' : 'jsonl' };
}

/** Whether JSON would hold a value of the table's type as it holds one of the inferred type. */
function looksAlikeInJson(inferred: DataType, own: DataType): boolean {
  const isText = (type: DataType) =>
    isPrimitive(type) && !isNumeric(type) && type.kind !== 'boolean';
  if (inferred.kind === 'void' || own.kind === 'variant') return true;
  // An object with no keys, or very many, is taken for a map.
  if (inferred.kind === 'map') return own.kind === 'map' || own.kind === 'struct';
  if (inferred.kind === 'struct') return own.kind === 'map';
  if (inferred.kind === 'list') return own.kind === 'map' && own.key.type.kind !== 'string';
  if (isNumeric(inferred)) return isInteger(own) ? isInteger(inferred) : isNumeric(own);
  if (own.kind === 'date') return inferred.kind === 'date';
  // Nanoseconds are taken for text.
  if (own.kind === 'timestamp' && own.unit !== 'nanos')
    return inferred.kind === 'date' || inferred.kind === 'timestamp';
  return isText(inferred) && isText(own);
}

/** As the table's format would keep the column: Iceberg has `smallint` as `int`. */
export function asStored(evolution: Evolution, column: Field): Field {
  return mapFields(column, (field) => {
    try {
      return isPrimitive(field.type) ? { ...field, type: evolution.storedType(field.type) } : field;
    } catch (error) {
      if (error instanceof LakewrightError) return field;
      throw error;
    }
  });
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

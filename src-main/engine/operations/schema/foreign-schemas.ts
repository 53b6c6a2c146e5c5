import { hasCode, invalidInput, messageOf } from '../../../contract/errors';
import { parseJson, type Json } from '../../codecs/json';
import { decodeUserText } from '../../codecs/user-text';
import type { EngineContext } from '../../context';
import type { TableOptions } from '../../expression/syntax/create-table';
import { ddlTableNamed, readDdl, type DdlTable } from '../../expression/syntax/ddl';
import { withPlainLineEnds } from '../../expression/syntax/script';
import type { Declaration } from '../../model/declaration';
import type { Format } from '../../model/format';
import { schemaWithinLimits, type Schema } from '../../model/schema';
import { openFile, unreadable } from '../../sources/file';
import { ParquetReader } from '../../sources/parquet-reader';
import { textReader } from '../../sources/text-readers';
import { baseName } from '../../storage/locations';
import type { Storage } from '../../storage/storage';
import { LIMITS, PastLimit } from '../../util/limits';
import type { Task } from '../../util/task';

/** Reads schemas from outside the table. */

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

/** A definition as it was written. Only SQL has `options`. */
export interface WrittenSchema {
  stated: Declaration;
  options?: TableOptions;
}

const HINT = 'Give Delta or Iceberg schema JSON, a CREATE TABLE statement, or a list of columns.';
const notSchema = (origin: string, reason: string, hint: string) =>
  invalidInput(`${origin} is not a schema. ${reason}`, hint);

export async function schemaText(storage: Storage, location: string) {
  const file = { name: baseName(location), location };
  const entry = await storage.stat(location);
  if (entry?.kind === 'folder') throw unreadable(file, 'it is a folder', 'Name one file in it.');
  if (entry?.size === 0) throw unreadable(file, 'it is empty', 'Choose another file.');
  if (entry && entry.size > LIMITS.documentBytes) {
    const hint = 'Name a file of rows *.parquet or *.jsonl.';
    throw unreadable(file, 'it is too large for a schema file', hint);
  }
  const text = decodeUserText(await storage.read(location));
  if (text.includes('\0') || text.includes('\ufffd'))
    throw unreadable(file, 'its text is not UTF-8', 'Save it as UTF-8.');
  return { text, label: file.name };
}

const unfenced = (given: string) =>
  withPlainLineEnds(given.trimStart().startsWith('```') ? given.replace(FENCE, '') : given);

function checked<Written extends WrittenSchema>(written: Written, origin: string): Written {
  const { schema } = written.stated;
  const seen = new Set<string>();
  const again = schema.find(({ name }) => seen.size === seen.add(name.toLowerCase()).size);
  if (again)
    throw notSchema(origin, `It has the column ${again.name} twice.`, 'Remove or rename one.');
  schemaWithinLimits(schema);
  return written;
}

function fromDdl<T>(text: string, origin: string, advice: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, 'invalid-expression')) throw error;
    const line = text.slice(0, error.data.position).split('\n').length;
    const hint = `${error.data.hint ?? ''} ${advice}`.trim();
    throw notSchema(origin, `Line ${line}: ${error.message}`, hint);
  }
}

/** Every table that a script creates. */
export function tablesDeclaredIn(given: string, origin: string): DdlTable[] {
  const [text, hint] = [unfenced(given), 'Give a CREATE TABLE statement for each table.'];
  const tables = fromDdl(text, origin, hint, () => readDdl(text));
  if (tables.some(({ name }) => name.length === 0))
    throw invalidInput(`${origin} names no table.`, hint);
  return tables.map((table) => checked(table, origin));
}

/** Parses the schema of the table `name`, given as Delta or Iceberg JSON, or as SQL DDL. */
export function declaredIn(
  formats: Format[],
  given: string,
  origin: string,
  name: string[],
): WrittenSchema {
  const text = unfenced(given);
  if (!JSON_START.test(text))
    return checked(
      fromDdl(text, origin, HINT, () => ddlTableNamed(readDdl(text), name)),
      origin,
    );
  const json = parsedJson(text, origin);
  const read = formats.map((format) => format.readSchema(json)).find((found) => found);
  if (read && 'data' in read) return checked({ stated: read.data }, origin);
  throw notSchema(origin, `In its JSON, ${read?.fault ?? 'there is no struct'}.`, HINT);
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

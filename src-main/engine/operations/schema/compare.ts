import { isBreaking, type SchemaComparison, type SchemaSource } from '../../../contract/schema';
import type { TableAddress } from '../../../contract/tables';
import { LIMITS } from '../../model/limits';
import { decodeUserText } from '../../model/user-text';
import type { Schema } from '../../model/schema';
import { unreadable } from '../../scan/sources/file';
import { baseName, toLocation } from '../../storage/locations';
import type { Tables } from '../tables';
import type { Subject } from './check';
import { schemaDifferences } from './differences';
import { alignByName, asStored, schemaFromRows, schemaFromText } from './foreign-schemas';

/** A `.json` file is taken for a schema. */
const ROW_FILE = /\.(parquet|parq|pq|(jsonl|ndjson)(\.gz)?)$/i;

interface Other {
  label: string;
  schema: Schema;
  rows?: 'parquet' | 'jsonl';
}

async function otherTable(tables: Tables, address: TableAddress, { task }: Subject) {
  const table = await tables.open(address, task);
  return { label: table.name, schema: (await table.snapshot(undefined, task)).schema };
}

async function otherPath(tables: Tables, path: string, subject: Subject): Promise<Other> {
  const { context, task } = subject;
  const location = toLocation(path);
  const entry = await context.storage.stat(location);
  if (entry?.kind !== 'file' || /\.metadata\.json(\.gz)?$/.test(location))
    return otherTable(tables, { table: location }, subject);
  const label = baseName(location);
  if (ROW_FILE.test(location)) return { label, ...(await schemaFromRows(context, location, task)) };
  const file = { name: label, location };
  if (entry.size === 0) throw unreadable(file, 'it is empty', 'Choose another file.');
  if (entry.size > LIMITS.documentBytes) {
    const hint = 'Name a file of rows *.parquet or *.jsonl.';
    throw unreadable(file, 'it is too large for a schema file', hint);
  }
  const text = decodeUserText(await context.storage.read(location));
  if (text.includes('\0') || text.includes('\ufffd'))
    throw unreadable(file, 'its text is not UTF-8', 'Save it as UTF-8.');
  return { label, schema: schemaFromText(tables.formats, text, label) };
}

async function earlierSchema(
  { table, base, task }: Subject,
  at: string | undefined,
): Promise<Other> {
  if (at !== undefined) {
    const { version, schema } = await table.snapshot(at, task);
    return { label: `${table.traits.versionNoun} ${version ?? at}`, schema };
  }
  const { eras } = await table.evolution(base).eras(task);
  const era = eras.at(-2) ?? eras.at(-1);
  return { label: era?.label.toLowerCase() ?? table.name, schema: era?.schema ?? base.schema };
}

export async function compareSchema(
  tables: Tables,
  subject: Subject,
  source: SchemaSource,
): Promise<SchemaComparison> {
  const { table, base } = subject;
  if (source.kind === 'version') {
    const { label, schema } = await earlierSchema(subject, source.at);
    const differences = schemaDifferences(schema, base.schema);
    return { from: label, to: table.name, differences, breaking: differences.some(isBreaking) };
  }
  const { label, schema, rows }: Other =
    source.kind === 'text'
      ? { label: 'the text', schema: schemaFromText(tables.formats, source.text, 'The text') }
      : source.kind === 'table'
        ? await otherTable(tables, source.address, subject)
        : await otherPath(tables, source.path, subject);
  const evolution = table.evolution(base);
  const stored = schema.map((column) => asStored(evolution, column));
  const aligned = alignByName(base.schema, stored, rows === 'jsonl' ? 'inferred' : 'stated');
  const differences = schemaDifferences(base.schema, aligned, rows ? 'rows' : 'schema');
  return { from: table.name, to: label, differences, breaking: differences.some(isBreaking) };
}

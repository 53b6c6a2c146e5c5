import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createDeltaFormat } from '../../src-main/engine/delta';
import { SPARK_RULES as DELTA_RULES } from '../../src-main/engine/delta/spark-rules';
import { parseDdl } from '../../src-main/engine/expression';
import { createIcebergFormat } from '../../src-main/engine/iceberg';
import { CatalogRegistry } from '../../src-main/engine/iceberg/catalogs';
import { SPARK_RULES as ICEBERG_RULES } from '../../src-main/engine/iceberg/spark-rules';
import { mapFields } from '../../src-main/engine/model/field-paths';
import {
  checkConsumers,
  type FindTable,
  type LakeTable,
} from '../../src-main/engine/operations/consumers';
import { Tables } from '../../src-main/engine/operations/tables';
import { LocalStorage } from '../../src-main/engine/storage/local';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { tempFolder, testContext } from './lake';

export async function schemaAt(path: string) {
  const context = testContext();
  const catalogs = new CatalogRegistry(context, { env: {}, confined: false });
  const tables = new Tables(context, [
    createDeltaFormat(context),
    createIcebergFormat(context, catalogs),
  ]);
  const table = await tables.open({ table: path }, UNATTENDED);
  return (await table.snapshot(undefined, UNATTENDED)).schema;
}

/** In a column list, `COMMENT 'old'` gives a field the identity of the field `old`. */
function schemaOf(columns: string) {
  return parseDdl(columns).map((column) =>
    mapFields(column, (field) => ({ ...field, identity: field.comment ?? field.name })),
  );
}

/** A table of which the migration changes only the columns. */
export function lakeTable(name: string, format: 'delta' | 'iceberg', before, after): LakeTable {
  const rules = { delta: DELTA_RULES, iceberg: ICEBERG_RULES }[format];
  const gains = { constraints: [], isAppendOnly: false, isRepartitioned: false };
  return { name, rules, before, after, computed: [], gains };
}

/** Each table's columns before and, if they change, after. */
export function lakeOf(tables: Record<string, string[]>): FindTable {
  return async (parts) => {
    const name = parts.slice(-2).join('.').toLowerCase();
    const [before, after = before] = tables[name] ?? [];
    if (!before) return undefined;
    return lakeTable(name, 'delta', schemaOf(before), schemaOf(after));
  };
}

export function folderOf(files: Record<string, string | Uint8Array>) {
  const folder = tempFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export async function checkFiles(files: Record<string, string | Uint8Array>, lake: FindTable) {
  return (await checkConsumers(new LocalStorage(), folderOf(files), lake, UNATTENDED)).queries;
}

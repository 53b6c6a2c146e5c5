import { isAbsolute, toLocation } from '../../../storage/locations';
import type { CatalogKind } from '../kind';
import {
  originOf,
  parseServerUri,
  parseSqliteUri,
  publicQuery,
  sqliteUri,
  type CatalogProperties,
} from '../uri';
import { PostgresDatabase, postgresSettings } from './postgres';
import { SqlCatalog } from './sql-catalog';
import { SqliteDatabase } from './sqlite';

const PUBLIC =
  'catalog warehouse host port dbname user currentschema options ssl sslmode sslrootcert sslcert sslkey'.split(
    ' ',
  );

function sqlOptions(reference: string, { catalog, warehouse }: CatalogProperties) {
  const folder = warehouse && !isAbsolute(warehouse) ? toLocation(warehouse) : warehouse;
  return { reference, catalogName: catalog, warehouse: folder };
}

export const sqlite: CatalogKind = {
  name: 'sqlite',
  title: 'SQLite',
  schemes: ['sqlite'],
  define(properties) {
    const { file, query } = parseSqliteUri(properties.uri ?? '');
    return {
      uri: sqliteUri(file) + publicQuery(query, PUBLIC),
      open: (context, reference) => {
        const options = sqlOptions(reference, { ...properties, ...query });
        return new SqlCatalog(context, new SqliteDatabase(context.storage, file), options);
      },
    };
  },
};

export const postgresql: CatalogKind = {
  name: 'postgresql',
  title: 'PostgreSQL',
  schemes: ['postgresql'],
  define(properties, env) {
    const uri = parseServerUri(properties.uri ?? '');
    const given = { ...properties, ...uri.query };
    return {
      uri: originOf(uri, uri.user) + uri.path + publicQuery(uri.query, PUBLIC),
      open: (context, reference) => {
        const database = new PostgresDatabase(reference, postgresSettings(uri, given, env));
        return new SqlCatalog(context, database, sqlOptions(reference, given));
      },
    };
  },
};

import { invalidInput, LakewrightError, notSupported } from '../../../../contract/errors';
import type { EngineContext } from '../../../context';
import { isAbsolute, toLocation } from '../../../storage/locations';
import type { Catalog } from '../catalog';
import { HadoopCatalog } from '../folder/hadoop-catalog';
import { RestClient } from '../rest/client';
import { RestCatalog } from '../rest/rest-catalog';
import { PostgresDatabase, postgresSettings } from '../sql/postgres';
import { SqlCatalog } from '../sql/sql-catalog';
import { SqliteDatabase } from '../sql/sqlite';
import {
  originOf,
  parseServerUri,
  parseSqliteUri,
  publicQuery,
  schemeOf,
  sqliteUri,
  withoutSecrets,
  type CatalogProperties,
} from '../uri';

/** A catalog's parsed settings. Creating one makes no connection. */
export interface CatalogDefinition {
  kind: string;
  /** Without secrets. */
  uri: string;
  /** Throws for a kind that is not supported. */
  open(context: EngineContext, reference: string): Catalog;
}

const KIND_OF_SCHEME: CatalogProperties = { http: 'rest', https: 'rest', thrift: 'hive' };

function kindOf(properties: CatalogProperties): string {
  const type = properties.type?.toLowerCase();
  const scheme = schemeOf(properties.uri ?? '');
  if (properties['py-catalog-impl']) return 'custom';
  if (type && !['sql', 'jdbc', 'rest'].includes(type)) return type;
  if (scheme) return KIND_OF_SCHEME[scheme] ?? scheme;
  throw new LakewrightError('invalid-input', 'The catalog has no URI with a scheme.', {
    hint: 'Set its uri to sqlite:////path/catalog.db, postgresql://host/database or https://host.',
  });
}

function sqlOptions(reference: string, { catalog, warehouse }: CatalogProperties) {
  const folder = warehouse && !isAbsolute(warehouse) ? toLocation(warehouse) : warehouse;
  return { reference, catalogName: catalog, warehouse: folder };
}

function hadoop({ warehouse }: CatalogProperties): CatalogDefinition {
  if (!warehouse) {
    throw new LakewrightError('invalid-input', 'The Hadoop catalog has no warehouse.', {
      hint: 'Set its warehouse to the folder that holds its namespaces.',
    });
  }
  const uri = toLocation(warehouse);
  return { kind: 'hadoop', uri, open: (context, name) => new HadoopCatalog(context, name, uri) };
}

function sqlite(properties: CatalogProperties): CatalogDefinition {
  const { file, query } = parseSqliteUri(properties.uri ?? '');
  return {
    kind: 'sqlite',
    uri: sqliteUri(file) + publicQuery(query),
    open: (context, reference) => {
      const options = sqlOptions(reference, { ...properties, ...query });
      return new SqlCatalog(context, new SqliteDatabase(context.storage, file), options);
    },
  };
}

function postgresql(properties: CatalogProperties, env: CatalogProperties): CatalogDefinition {
  const uri = parseServerUri(properties.uri ?? '');
  const given = { ...properties, ...uri.query };
  return {
    kind: 'postgresql',
    uri: withoutSecrets(uri),
    open: (context, reference) => {
      const database = new PostgresDatabase(reference, postgresSettings(uri, given, env));
      return new SqlCatalog(context, database, sqlOptions(reference, given));
    },
  };
}

function rest(properties: CatalogProperties): CatalogDefinition {
  const uri = parseServerUri(properties.uri ?? '');
  if (!URL.canParse(originOf(uri))) {
    throw invalidInput("The catalog's URI has no valid host.", 'Write it as https://host/path.');
  }
  const login = uri.user && {
    'auth.type': 'basic',
    'auth.basic.username': uri.user,
    'auth.basic.password': uri.password,
  };
  const given = { ...login, ...properties, ...uri.query };
  return {
    kind: 'rest',
    uri: withoutSecrets(uri),
    open: (context, reference) => new RestCatalog(new RestClient(context, reference, uri, given)),
  };
}

function unsupported(kind: string, { uri = '' }: CatalogProperties): CatalogDefinition {
  return {
    kind,
    // Where an unknown kind of URI keeps its secrets is not known either.
    uri: /^\w+:\/\/[\w.-]+(:\d+)?\/?$/.test(uri) ? uri : '',
    open: () => {
      throw notSupported(
        `Catalogs of the kind "${kind}" are not supported.`,
        "Lakewright has REST, PostgreSQL, SQLite and Hadoop catalogs. A table's folder also opens without its catalog, read-only.",
      );
    },
  };
}

/** Takes settings under PyIceberg's names, and `catalog` for the name in a SQL catalog's rows. */
export function define(properties: CatalogProperties, env: CatalogProperties): CatalogDefinition {
  const kind = kindOf(properties);
  switch (kind) {
    case 'hadoop':
      return hadoop(properties);
    case 'sqlite':
      return sqlite(properties);
    case 'postgresql':
      return postgresql(properties, env);
    case 'rest':
      return rest(properties);
    default:
      return unsupported(kind, properties);
  }
}

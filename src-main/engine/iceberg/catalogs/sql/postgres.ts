import type { Pool, PoolClient, PoolConfig, QueryResult } from 'pg';
import { LakewrightError } from '../../../../contract/errors';
import { decodePercents } from '../../../storage/locations';
import { readPem, reasonOf } from '../network';
import type { CatalogProperties, ServerUri } from '../uri';
import type { SqlRow, SqlDatabase } from './database';

const DEFAULT_PORT = 5432;
const CONNECT_TIMEOUT_MS = 10_000;
const STATEMENT_TIMEOUT_MS = 60_000;

/** SQLSTATE classes of a lost connection, a shutdown or a fault that can follow the commit. */
const MAY_HAVE_COMMITTED = /^(08|53|57P|58|XX|40003)/;
const LOST_A_RACE = new Set(['40001', '40P01']);
const CREATED_MEANWHILE = new Set(['23505', '42P07', '42710']);
const DENIED = /^(28|42501)/;

/** Set only where the server itself answered with an error. */
function sqlState(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error && 'code' in error
    ? String(error.code)
    : undefined;
}

export interface PostgresSettings {
  connection: PoolConfig;
  /** Whether to go on without TLS if the server has none. */
  tlsOptional: boolean;
}

export class PostgresDatabase implements SqlDatabase {
  readonly kind = 'postgresql';
  readonly file = null;
  #pool: Promise<Pool> | undefined;

  constructor(
    private readonly reference: string,
    private readonly settings: PostgresSettings,
  ) {}

  async read(sql: string, values: string[] = []): Promise<SqlRow[]> {
    try {
      return (await run(await this.#connect(), sql, values)).rows;
    } catch (error) {
      throw this.#failure(error);
    }
  }

  async write(sql: string, values: string[]): Promise<number | 'unknown'> {
    const client = await this.#connect();
    try {
      return (await run(client, sql, values)).rowCount ?? 'unknown';
    } catch (error) {
      const state = sqlState(error);
      if (state === undefined || MAY_HAVE_COMMITTED.test(state)) return 'unknown';
      if (LOST_A_RACE.has(state)) return 0;
      throw this.#failure(error);
    }
  }

  async columnsOf(table: string): Promise<string[]> {
    const sql = 'SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0';
    return (await this.read(sql, [table])).map((row) => String(row.attname));
  }

  async createTable(table: string, columns: string): Promise<void> {
    // Even with IF NOT EXISTS the statement needs a right that writers often lack.
    if ((await this.columnsOf(table)).length > 0) return;
    try {
      await run(await this.#connect(), `CREATE TABLE IF NOT EXISTS ${table} (${columns})`, []);
    } catch (error) {
      if (!CREATED_MEANWHILE.has(sqlState(error) ?? '')) throw this.#failure(error);
    }
  }

  async now(): Promise<number> {
    const [row] = await this.read('SELECT extract(epoch FROM now()) * 1000 AS now');
    return Number(row?.now);
  }

  async close(): Promise<void> {
    const pool = await this.#pool?.catch(() => undefined);
    this.#pool = undefined;
    await pool?.end();
  }

  async #connect(): Promise<PoolClient> {
    try {
      this.#pool ??= openPool(this.settings).catch((error: unknown) => {
        this.#pool = undefined;
        throw error;
      });
      return await (await this.#pool).connect();
    } catch (error) {
      throw this.#failure(error);
    }
  }

  #failure(cause: unknown): LakewrightError {
    if (cause instanceof LakewrightError) return cause;
    const reason = reasonOf(cause);
    const message = `Cannot use the catalog ${this.reference}: ${reason}.`;
    if (DENIED.test(sqlState(cause) ?? '') || reason.startsWith('SASL')) {
      return new LakewrightError('access-denied', message, {
        hint: 'Check the user, its rights and its password, which may also be given in PGPASSWORD.',
      });
    }
    return new LakewrightError('catalog-failed', message, {
      hint: 'Check the host, port and database, and that the server is running.',
    });
  }
}

async function run(
  client: PoolClient,
  sql: string,
  values: string[],
): Promise<QueryResult<SqlRow>> {
  let position = 0;
  try {
    const result = await client.query<SqlRow>(
      sql.replaceAll('?', () => `$${++position}`),
      values,
    );
    client.release();
    return result;
  } catch (error) {
    client.release(true);
    throw error;
  }
}

async function openPool({ connection, tlsOptional }: PostgresSettings): Promise<Pool> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({
    application_name: 'lakewright',
    max: 4,
    allowExitOnIdle: true,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: STATEMENT_TIMEOUT_MS,
    ...connection,
  });
  // A broken connection fails its own statement; unheard, the event would end the process.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));
  try {
    (await pool.connect()).release();
    return pool;
  } catch (error) {
    await pool.end();
    if (!tlsOptional || !reasonOf(error).includes('does not support SSL')) throw error;
    return openPool({ connection: { ...connection, ssl: false }, tlsOptional: false });
  }
}

/** libpq's meanings of `sslmode`, which pg's own differ from. */
function tlsFor(mode: string, given: CatalogProperties): PoolConfig['ssl'] {
  if (mode === 'disable') return false;
  const ca = given.sslrootcert === 'system' ? undefined : readPem(given.sslrootcert);
  const files = { ca, cert: readPem(given.sslcert), key: readPem(given.sslkey) };
  const anyHost = { ...files, checkServerIdentity: () => undefined };
  switch (mode) {
    case 'allow':
    case 'prefer':
    case 'require':
      return { ...anyHost, rejectUnauthorized: ca !== undefined };
    case 'verify-ca':
      return anyHost;
    case 'verify-full':
      return files;
    default:
      throw new LakewrightError('invalid-input', `"${mode}" is not an sslmode.`, {
        hint: 'Use disable, prefer, require, verify-ca or verify-full.',
      });
  }
}

/** Takes SQLAlchemy's, libpq's and JDBC's names for each setting. */
export function postgresSettings(
  uri: ServerUri,
  given: CatalogProperties,
  env: CatalogProperties,
): PostgresSettings {
  const host = uri.host.replace(/^\[|\]$/g, '') || (given.host ?? env.PGHOST ?? 'localhost');
  const verified = given.ssl === 'true' || given.sslrootcert === 'system';
  const requested = given.sslmode ?? (verified ? 'verify-full' : env.PGSSLMODE) ?? 'prefer';
  const mode = host.startsWith('/') ? 'disable' : requested;
  const schema = given.currentschema?.replace(/[\\ ]/g, '\\$&');
  const options = [given.options, schema && `-c search_path=${schema}`].filter(Boolean).join(' ');
  return {
    connection: {
      host,
      port: Number(uri.port ?? given.port ?? env.PGPORT ?? DEFAULT_PORT),
      database: decodePercents(uri.path.slice(1)) || (given.dbname ?? env.PGDATABASE),
      user: uri.user ?? given.user ?? given['jdbc.user'] ?? env.PGUSER,
      password: uri.password ?? given.password ?? given['jdbc.password'] ?? env.PGPASSWORD,
      options: options || undefined,
      ssl: tlsFor(mode, given),
    },
    tlsOptional: mode === 'prefer' || mode === 'allow',
  };
}

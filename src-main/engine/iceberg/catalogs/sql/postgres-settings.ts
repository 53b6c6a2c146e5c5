import type { PoolConfig } from 'pg';
import { LakewrightError } from '../../../../contract/errors';
import { decodePercents } from '../../../storage/locations';
import { readPem } from '../network';
import type { CatalogProperties, ServerUri } from '../uri';
import type { PostgresSettings } from './postgres';

const DEFAULT_PORT = 5432;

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

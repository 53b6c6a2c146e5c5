import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { TOOLS } from '../../interop/harness/install';
import { isInstalled, run, say } from '../../setup/shell.mjs';
import { unusedPort } from './loopback';

const DEBIAN = '/usr/lib/postgresql';
const CONDA = join(TOOLS, 'postgresql');
const isRoot = process.getuid?.() === 0;

/** It needs escaping in a URI. */
export const PASSWORD = 'p@ss/w:rd#1';

function findBinaries() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((v) => join(DEBIAN, v, 'bin')) : [];
  return [...debian, join(CONDA, 'bin'), ...process.env.PATH.split(delimiter)].find((folder) =>
    ['initdb', 'postgres'].every((program) => existsSync(join(folder, program))),
  );
}

function install() {
  say('Installing PostgreSQL for the catalog tests.');
  if (isRoot && isInstalled('apt-get')) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'postgresql'], { env });
  } else if (isInstalled('micromamba')) {
    run('micromamba', ['create', '-y', '-q', '-p', CONDA, '-c', 'conda-forge', 'postgresql']);
  } else {
    throw new Error('The catalog tests need PostgreSQL: put initdb and postgres on the PATH.');
  }
  return findBinaries();
}

/** PostgreSQL refuses to run as root. Hands the path to another user, and gives that user. */
function unprivileged(path) {
  if (!isRoot) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chownSync(path, uid, gid);
  return { uid, gid };
}

/** A new cluster that listens on loopback alone and asks for a password. */
export async function startPostgres(certificate?) {
  const binaries = findBinaries() ?? install();
  const folder = mkdtempSync(join(tmpdir(), 'lakewright-postgres-'));
  const options = { cwd: folder, env: { LC_ALL: 'C' }, ...unprivileged(folder) };
  writeFileSync(join(folder, 'password'), PASSWORD);
  const cluster = '-D data -U lake -A scram-sha-256 --pwfile password -E UTF8 --no-sync';
  execFileSync(join(binaries, 'initdb'), cluster.split(' '), options);

  const port = await unusedPort();
  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F'];
  if (certificate) {
    for (const [name, source] of [
      ['server.crt', certificate.cert],
      ['server.key', certificate.key],
    ]) {
      const file = join(folder, 'data', name);
      writeFileSync(file, readFileSync(source), { mode: 0o600 });
      unprivileged(file);
    }
    args.push('-c', 'ssl=on');
  }
  const server = spawn(join(binaries, 'postgres'), args, options);
  const ended = once(server, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    server.stderr.on('data', (text) => {
      log += text;
      if (log.includes('ready to accept connections')) resolve(undefined);
    });
    ended.then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)), reject);
  });

  async function query(database, sql) {
    const login = { host: '127.0.0.1', port, user: 'lake', password: PASSWORD };
    const client = new pg.Client({ ...login, database, ssl: false });
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  let databases = 0;
  return {
    port,
    query,
    async newDatabase() {
      const name = `catalog_${++databases}`;
      await query('postgres', `CREATE DATABASE ${name}`);
      const login = `lake:${encodeURIComponent(PASSWORD)}`;
      return { name, uri: `postgresql+psycopg://${login}@127.0.0.1:${port}/${name}` };
    },
    async stop() {
      server.kill('SIGINT');
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ensure, run, TOOLS } from '../../interop/harness/install';

const JARS = join(TOOLS, 'rest-server');

function install() {
  ensure(JARS, join(import.meta.dirname, 'pom.xml'), "Iceberg's REST server", (pom) => {
    run('mvn', '-B', '-q', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${JARS}`);
  });
}

/** Iceberg's REST server, over its own JDBC catalog in `database`. */
export async function startRestServer() {
  install();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'lakewright-rest-')));
  const database = join(folder, 'catalog.db');
  const launcher = join(import.meta.dirname, 'RestServer.java');
  const options = ['-XX:TieredStopAtLevel=1', '-cp', join(JARS, '*')];
  const java = spawn('java', [
    ...options,
    launcher,
    `jdbc:sqlite:${database}`,
    join(folder, 'lake'),
  ]);
  let log = '';
  java.stderr.on('data', (text) => (log += text));
  const ended = once(java, 'close');
  const [uri] = await Promise.race([
    once(createInterface(java.stdout), 'line'),
    ended.then(() => [undefined]),
  ]);
  if (!uri) throw new Error(`The REST server did not start:\n${log}`);
  return {
    uri,
    database,
    async stop() {
      java.stdin.end();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

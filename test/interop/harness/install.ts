import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const HARNESS = fileURLToPath(new URL('.', import.meta.url));
export const TOOLS = join(HARNESS, '../../../.tools/interop');
export const JARS = join(TOOLS, 'jars');
const VENV = join(TOOLS, 'venv');
export const PYTHON = join(VENV, process.platform === 'win32' ? 'Scripts/python' : 'bin/python');

export function run(command: string, ...args: string[]): void {
  const { error, status } = spawnSync(command, args, { stdio: 'inherit' });
  if (status === 0) return;
  throw new Error(
    `${command} failed (${error?.message ?? `exit code ${status}`}). ` +
      'The interop tests need Python 3.10 or later, Java 17 or later and Maven.',
  );
}

/** Fills `folder` unless it was last filled, completely, from the same manifest. */
export function ensure(
  folder: string,
  manifest: string,
  what: string,
  fill: (path: string) => void,
) {
  const [path, stamp] = [resolve(HARNESS, manifest), join(folder, 'installed-from')];
  const wanted = readFileSync(path, 'utf8');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  console.log(`Installing ${what} into ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill(path);
  writeFileSync(stamp, wanted);
}

export function installEngines(): void {
  ensure(VENV, 'requirements.txt', 'delta-rs, PyIceberg and Spark', (requirements) => {
    run('python3', '-m', 'venv', VENV);
    run(PYTHON, '-m', 'pip', 'install', '--quiet', '--no-compile', '-r', requirements);
  });
  ensure(JARS, 'pom.xml', "Spark's Delta and Iceberg jars", (pom) => {
    run('mvn', '-B', '-q', '-f', pom, 'dependency:copy', `-DoutputDirectory=${JARS}`);
  });
}

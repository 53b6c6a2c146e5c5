import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, say } from './shell.mjs';

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

export const manifest = readJson('package.json');
export const lockedPackages = () => readJson('package-lock.json').packages;

/** Optional packages are those for other platforms. */
function matchesLockFile() {
  if (!existsSync(join(root, 'node_modules/.package-lock.json'))) return false;
  const installed = readJson('node_modules/.package-lock.json').packages;
  return Object.entries(lockedPackages()).every(
    ([path, { version, optional }]) =>
      path === '' || optional || installed[path]?.version === version,
  );
}

export function ensurePackages() {
  if (matchesLockFile()) return;
  say('Installing the npm packages.');
  // Within another npm command, its settings would otherwise apply to this one too.
  const here = ['--global=false', '--location=project', '--dry-run=false', '--include=dev'];
  run('npm', ['ci', ...here, '--no-audit', '--no-fund', '--loglevel=error']);
}

export function build(folder = process.env.LAKEWRIGHT_OUT) {
  say('Building.');
  run('npm', ['run', '--silent', 'build'], { env: { ...process.env, LAKEWRIGHT_OUT: folder } });
}

import { spawnSync } from 'node:child_process';
import { hasDisplay, isInstalled, run, say } from './shell.mjs';

/** The libraries that Electron loads, each with the names that its Debian package has had. */
export const electronLibraries = {
  'libgtk-3.so.0': 'libgtk-3-0t64 | libgtk-3-0',
  'libnss3.so': 'libnss3',
  'libgbm.so.1': 'libgbm1',
  'libasound.so.2': 'libasound2t64 | libasound2',
};

function missingPackages() {
  const known = spawnSync('/sbin/ldconfig', ['-p'], { encoding: 'utf8' }).stdout;
  const missing = Object.entries(electronLibraries)
    .filter(([library]) => known && !known.includes(library))
    .map(([, name]) => name);
  return hasDisplay() || isInstalled('Xvfb') ? missing : [...missing, 'xvfb'];
}

/** Installs what Electron needs to open a window on a bare Linux. */
export function ensureLinuxDesktop() {
  const missing = process.platform === 'linux' ? missingPackages() : [];
  if (missing.length === 0) return;
  if (!isInstalled('apt-get')) {
    throw new Error(
      `Install your system's equivalents of these, and try again: ${missing.join(', ')}.`,
    );
  }
  const isRoot = process.getuid() === 0;
  say(`Installing with ${isRoot ? '' : 'sudo '}apt-get: ${missing.join(', ')}.`);
  const apt = (...args) => {
    const command = [
      'DEBIAN_FRONTEND=noninteractive',
      'apt-get',
      '-qq',
      '-o',
      'DPkg::Lock::Timeout=600',
      ...args,
    ];
    const options = { stdio: ['inherit', 'ignore', 'inherit'] };
    return isRoot ? run('env', command, options) : run('sudo', ['env', ...command], options);
  };
  apt('update');
  apt('satisfy', '--no-install-recommends', ...missing, 'fonts-dejavu-core');
}

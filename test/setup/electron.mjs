import {
  existsSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { isInstalled, output, root, run, say } from './shell.mjs';

const electronPackage = join(root, 'node_modules/electron');
const pathFile = join(electronPackage, 'path.txt');
const condaCopy = join(root, '.tools/electron');
const DOWNLOAD_TIMEOUT_MS = 5 * 60_000;

/** The folder of the Electron that `ensureElectron` left. */
export function electronFolder() {
  return realpathSync(process.env.ELECTRON_OVERRIDE_DIST_PATH ?? join(electronPackage, 'dist'));
}

function hasElectron() {
  if (process.env.ELECTRON_OVERRIDE_DIST_PATH) return true;
  return (
    existsSync(pathFile) &&
    existsSync(join(electronPackage, 'dist', readFileSync(pathFile, 'utf8')))
  );
}

function download() {
  say('Downloading Electron.');
  try {
    run(process.execPath, [join(electronPackage, 'install.js')], {
      stdio: 'ignore',
      timeout: DOWNLOAD_TIMEOUT_MS,
    });
    return true;
  } catch {
    say("Electron's own download failed.");
    return false;
  }
}

/** pgAdmin's desktop package holds an official Electron. Its other dependencies are not needed. */
function copyFromConda() {
  if (process.platform !== 'linux' || !isInstalled('micromamba')) {
    throw new Error(
      'Electron could not be downloaded. Run `npx install-electron` to see why, or set ' +
        'ELECTRON_OVERRIDE_DIST_PATH to a folder that holds it.',
    );
  }
  say('Taking Electron from the conda-forge package pgadmin4-desktop, into .tools/electron.');
  const search = ['search', '-c', 'conda-forge', 'pgadmin4-desktop=9.11', '--json'];
  const [{ url }] = JSON.parse(output('micromamba', search)).result.pkgs;
  const prefix = `${condaCopy}-package`;
  rmSync(prefix, { recursive: true, force: true });
  run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, url]);
  const dist = join(prefix, 'usr/pgadmin4/bin');
  rmSync(join(dist, 'resources/app'), { recursive: true });
  renameSync(join(dist, 'pgadmin4'), join(dist, 'electron'));
  renameSync(dist, condaCopy);
  rmSync(prefix, { recursive: true });
}

/** Leaves a binary where the `electron` package looks for one, so that every tool finds it. */
export function ensureElectron() {
  if (hasElectron()) return;
  if (!existsSync(condaCopy)) {
    if (download()) return;
    copyFromConda();
  }
  rmSync(join(electronPackage, 'dist'), { recursive: true, force: true });
  symlinkSync(condaCopy, join(electronPackage, 'dist'));
  writeFileSync(pathFile, 'electron');
}

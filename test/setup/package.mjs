// Packages the desktop app for this system, into out/package. `--quick` compresses less.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import config from '../../electron-builder.config.mjs';
import { electronFolder, ensureElectron } from './electron.mjs';
import { packageForLinux } from './linux-packages.mjs';
import { build, ensurePackages, lockedPackages, manifest } from './packages.mjs';
import { root, say, script } from './shell.mjs';

const output = resolve(root, process.env.LAKEWRIGHT_OUT ?? 'out', 'package');
const app = join(output, 'app');

/** The folders of a package and of all that it loads here, as the lock file places them. */
function foldersOf(name, dependant = '') {
  const locked = lockedPackages();
  const nested = `${dependant}/node_modules/${name}`;
  const folder = nested in locked ? nested : `node_modules/${name}`;
  // Electron needs glibc.
  if (name.includes('musl') || !existsSync(join(root, folder))) return [];
  const { dependencies, optionalDependencies } = locked[folder];
  const needs = Object.keys({ ...dependencies, ...optionalDependencies });
  return [folder, ...needs.flatMap((need) => foldersOf(need, folder))];
}

/** Lays out all that goes into app.asar. */
function stageApp() {
  build(join(app, 'out'));
  const names = Object.keys(manifest.dependencies).filter((name) => name !== 'electron');
  for (const folder of new Set(names.flatMap((name) => foldersOf(name)))) {
    cpSync(join(root, folder), join(app, folder), { recursive: true });
  }
  const { name, version, description, type, main } = manifest;
  const author = config.productName;
  const desktopName = `${name}.desktop`;
  writeFileSync(
    join(app, 'package.json'),
    JSON.stringify({ name, version, description, author, type, main, desktopName }),
  );
}

/** Electron's demo app, and the links that a repackaged Electron has to its build machine. */
function removeLeftovers({ appOutDir, packager }) {
  rmSync(join(packager.getResourcesDir(appOutDir), 'default_app.asar'), { force: true });
  for (const name of readdirSync(appOutDir)) {
    if (!existsSync(join(appOutDir, name))) rmSync(join(appOutDir, name));
  }
}

await script(async () => {
  ensurePackages();
  ensureElectron();
  rmSync(output, { recursive: true, force: true });
  stageApp();
  const electronDist = electronFolder();
  const electronVersion = readFileSync(join(electronDist, 'version'), 'utf8').trim();
  say(`Packaging with Electron ${electronVersion}.`);
  let folder;
  const builder = await import('electron-builder');
  const installers = await builder.build({
    projectDir: root,
    publish: 'never',
    config: {
      ...config,
      extends: null,
      electronDist,
      electronVersion,
      directories: { app, output, buildResources: 'resources' },
      afterPack(context) {
        folder = context.appOutDir;
        removeLeftovers(context);
      },
    },
  });
  rmSync(app, { recursive: true });
  const level = process.argv.includes('--quick') ? 1 : 6;
  const made = process.platform === 'linux' ? packageForLinux(folder, output, level) : installers;
  say(`Made ${made.map((file) => basename(file)).join(', ')} in ${output}.`);
});

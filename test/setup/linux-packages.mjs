import {
  chmodSync,
  cpSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import config from '../../electron-builder.config.mjs';
import { electronLibraries } from './linux.mjs';
import { manifest } from './packages.mjs';
import { isInstalled, output, root, run, say } from './shell.mjs';

const { name, version, description } = manifest;
const { executableName } = config.linux;

/** Where the desktop looks for each of the files in `resources`. */
const desktopFiles = {
  'lakewright.desktop': 'usr/share/applications/lakewright.desktop',
  'icon.png': 'usr/share/icons/hicolor/512x512/apps/lakewright.png',
  'icon.svg': 'usr/share/icons/hicolor/scalable/apps/lakewright.svg',
};

function withParent(path) {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

function controlFile(tree, architecture) {
  const fields = {
    Package: name,
    Version: version,
    Architecture: architecture,
    Maintainer: 'The Lakewright project',
    Section: 'database',
    Priority: 'optional',
    'Installed-Size': parseInt(output('du', ['-sk', tree])),
    Depends: Object.values(electronLibraries).join(', '),
    // Saved credentials go into the desktop's keyring.
    Recommends: 'libsecret-1-0',
    Description: description,
  };
  return Object.entries(fields)
    .map(([field, value]) => `${field}: ${value}\n`)
    .join('');
}

function makeArchive(tree, folder, level) {
  const file = join(folder, `${name}-${version}-linux-${process.arch}.tar.gz`);
  const asRoot = ['--owner=0', '--group=0', '--numeric-owner'];
  run('tar', ['-cf', file, '-I', `gzip -${level}`, ...asRoot, '-C', join(tree, 'opt'), name]);
  return file;
}

function makeDeb(tree, folder, level) {
  const architecture = output('dpkg', ['--print-architecture']).trim();
  const file = join(folder, `${name}_${version}_${architecture}.deb`);
  symlinkSync(
    `../../opt/${name}/${executableName}`,
    withParent(join(tree, 'usr/bin', executableName)),
  );
  writeFileSync(withParent(join(tree, 'DEBIAN/control')), controlFile(tree, architecture));
  run('chmod', ['-R', 'u=rwX,go=rX', tree]);
  // Where users may not make namespaces, as on Ubuntu 24.04, Chromium's sandbox needs this helper.
  chmodSync(join(tree, 'opt', name, 'chrome-sandbox'), 0o4755);
  output('dpkg-deb', ['--root-owner-group', '-Zgzip', `-z${level}`, '--build', tree, file]);
  return file;
}

/** Turns the app's folder into an archive and, where there is dpkg, a .deb. Gives their paths. */
export function packageForLinux(app, folder, level) {
  for (const file of Object.keys(desktopFiles))
    cpSync(join(root, 'resources', file), join(app, file));
  run('chmod', ['-R', 'u=rwX,go=rX', app]);
  const tree = join(folder, 'tree');
  const installed = withParent(join(tree, 'opt', name));
  renameSync(app, installed);
  const made = [makeArchive(tree, folder, level)];
  if (isInstalled('dpkg-deb')) {
    for (const [file, place] of Object.entries(desktopFiles)) {
      renameSync(join(installed, file), withParent(join(tree, place)));
    }
    made.push(makeDeb(tree, folder, level));
  } else {
    say('There is no dpkg-deb, so no .deb is made.');
  }
  rmSync(tree, { recursive: true });
  return made;
}

import { expect, test } from '@playwright/test';
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { electronFolder } from '../setup/electron.mjs';
import { lockedPackages, manifest } from '../setup/packages.mjs';
import { root } from '../setup/shell.mjs';
import { startElectronMirror } from './electron-mirror';
import { run, start, useScratch, userEnv } from './machine';

const folder = useScratch();
const npm = (cwd: string, ...args: string[]) => run(cwd, 'npm', [...args, '--prefer-offline']);
const localElectron = () => ({ ELECTRON_OVERRIDE_DIST_PATH: electronFolder() });
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** A repository of the checkout as it stands, so that nothing is built in the checkout itself. */
async function newRepository(name: string) {
  const copy = folder(name);
  const listed = await run(root, 'git', ['ls-files', '-z', '-c', '-o', '--exclude-standard']);
  for (const file of listed.split('\0').filter((one) => one && existsSync(join(root, one)))) {
    if (!['node_modules', '.tools'].includes(file)) cpSync(join(root, file), join(copy, file));
  }
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  await run(copy, 'git', ['init', '--quiet']);
  await run(copy, 'git', ['add', '--all']);
  await run(copy, 'git', [...author, 'commit', '--quiet', '--no-gpg-sign', '-m', 'Test']);
  return copy;
}

/** Writes and reads a table of each format, which takes DuckDB, libsql and parquet-wasm. Gives their lake. */
async function expectCommandLine(program: string, home: string) {
  const lake = join(home, 'lake');
  const lakewright = (...args: string[]) => run(home, program, args, userEnv(home));
  expect(await lakewright('--version')).toBe(`${manifest.version}\n`);
  writeFileSync(join(home, 'rows.csv'), 'id,city\n1,Leeds\n2,Oslo\n');
  const catalog = ['--catalog', `sqlite:///${home}/catalog.db?warehouse=${home}/warehouse`];
  const tables = { delta: [join(lake, 'cities')], iceberg: ['shop.cities', ...catalog] };
  for (const [format, table] of Object.entries(tables)) {
    await lakewright('import', ...table, 'rows.csv', '--create', format, '--yes');
    expect(await lakewright('export', ...table, '--format', 'csv')).toMatch(/1,Leeds\s+2,Oslo/);
    expect(await lakewright('export', ...table, '--format', 'arrow')).toMatch(/^ARROW1.*Leeds/s);
  }
  return lake;
}

/** Only the page in the desktop window writes these settings, once the engine has opened the lake. */
async function expectWindow(program: string, lake: string, home: string, env: object) {
  const settings = join(home, '.config/Lakewright/settings.json');
  rmSync(settings, { force: true });
  const app = start(program, [lake, '--json'], { cwd: home, env: { ...userEnv(home), ...env } });
  try {
    await expect
      .poll(() => (existsSync(settings) ? readFileSync(settings, 'utf8') : app.seen.stderr))
      .toContain(`"${lake}"`);
  } finally {
    expect.soft(await app.stop(), app.seen.stderr).toBe(0);
  }
  expect(JSON.parse(app.seen.stdout)).toEqual({ url: null, port: null, paths: [lake] });
  return app.seen.stderr;
}

function expectTestedVersions(modules: string) {
  for (const name of Object.keys(manifest.dependencies)) {
    const { version } = lockedPackages()[`node_modules/${name}`];
    expect([name, readJson(modules, name, 'package.json').version]).toEqual([name, version]);
  }
}

test.describe('the tarball', () => {
  test.describe.configure({ mode: 'serial' });
  let tarball: string;

  test('holds the build and nothing else', async () => {
    const clone = await newRepository('clone');
    symlinkSync(join(root, 'node_modules'), join(clone, 'node_modules'));
    const packed = await npm(clone, 'pack', '--json', '--pack-destination', folder('packed'));
    const [{ filename, files }] = JSON.parse(packed);
    tarball = join(folder('packed'), filename);
    const paths: string[] = files.map(({ path }) => path);
    const build = /^out\/(main|preload|renderer)\/.*\.(c?js|css|html|svg|woff2|md)$/;
    expect(paths.filter((path) => !build.test(path))).toEqual(['README.md', 'package.json']);
    expect(paths).toContain('out/main/third-party-licenses.md');
    expect(readJson(clone, 'package.json')).toEqual(manifest);
  });

  test('installs globally, and downloads Electron on the first start only', async () => {
    const [prefix, home] = [folder('tarball-prefix'), folder('tarball-home')];
    await npm(home, 'install', '--global', '--prefix', prefix, tarball);
    const program = join(prefix, 'bin/lakewright');
    const modules = join(prefix, 'lib/node_modules/lakewright/node_modules');
    expectTestedVersions(modules);
    const lake = await expectCommandLine(program, home);
    expect(existsSync(join(modules, 'electron/dist'))).toBe(false);

    const mirror = await startElectronMirror(folder('mirror'));
    try {
      const env = { ...userEnv(home), ...mirror.env('broken/') };
      const offline = start(program, [lake], { cwd: home, env });
      try {
        await expect.poll(() => offline.seen.stdout).toContain(`Serving ${lake}`);
      } finally {
        await offline.stop();
      }
      expect(offline.seen.stderr).toMatch(/Electron could not be downloaded \(.*404/);
      expect(await expectWindow(program, lake, home, mirror.env())).toContain('Downloading');
      expect(await expectWindow(program, lake, home, mirror.env())).not.toContain('Downloading');
    } finally {
      mirror.stop();
    }
  });

  test('installs into an empty project', async () => {
    const project = folder('project');
    writeFileSync(join(project, 'package.json'), '{}');
    await npm(project, 'install', tarball);
    const program = join(project, 'node_modules/.bin/lakewright');
    await expectWindow(
      program,
      await expectCommandLine(program, project),
      project,
      localElectron(),
    );
  });
});

test('a git URL installs globally', async () => {
  const [prefix, home] = [folder('git-prefix'), folder('git-home')];
  const repository = await newRepository('repository');
  await npm(home, 'install', '--global', '--prefix', prefix, `git+${pathToFileURL(repository)}`);
  rmSync(repository, { recursive: true });
  const program = join(prefix, 'bin/lakewright');
  expectTestedVersions(join(prefix, 'lib/node_modules/lakewright/node_modules'));
  await expectWindow(program, await expectCommandLine(program, home), home, localElectron());
});

import { spawn, type ChildProcess } from 'node:child_process';
import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** If the app exits with an error within this time, it never opened a window. */
const START_MS = 15_000;
const KEPT_OUTPUT = 8192;

type Electron = { binary: string } | { obstacle: string };

function packageFolder(): string | null {
  try {
    return dirname(createRequire(import.meta.url).resolve('electron/package.json'));
  } catch {
    return null;
  }
}

/** Finds Electron's binary without loading its package, which would start a download. */
function binaryIn(folder: string): Electron {
  const pathFile = join(folder, 'path.txt');
  const name = existsSync(pathFile) ? readFileSync(pathFile, 'utf8') : 'electron';
  const dist = process.env.ELECTRON_OVERRIDE_DIST_PATH ?? join(folder, 'dist');
  const binary = [name, `${name}.exe`].map((one) => join(dist, one)).find(existsSync);
  return binary ? { binary } : { obstacle: 'There is no Electron binary' };
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Null if it succeeded. Otherwise how it ended, and the last thing that it said. */
function failureOf(
  child: ChildProcess,
  interrupted: AbortSignal,
  stop: () => unknown = () => child.kill(),
): Promise<string | null> {
  let said = '';
  child.stderr?.on('data', (text: Buffer) => (said = (said + text.toString()).slice(-KEPT_OUTPUT)));
  interrupted.addEventListener('abort', stop);
  return new Promise((resolve) => {
    child.on('error', ({ message }) => resolve(message));
    child.on('exit', (code, signal) => {
      const lastWords = said.split('\n').findLast((line) => /^\S/.test(line));
      const cause = [signal ?? `exit code ${String(code)}`, lastWords].filter(Boolean).join(': ');
      resolve(code === 0 || interrupted.aborted ? null : cause);
    });
  });
}

/** The `electron` package ships without its binary, and verifies the download by checksum. */
export async function findElectron(
  onDownload: () => void,
  interrupted: AbortSignal,
): Promise<Electron> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    return { obstacle: 'There is no display' };
  }
  const folder = packageFolder();
  if (!folder) return { obstacle: 'The electron package is not installed' };
  const found = binaryIn(folder);
  if ('binary' in found || process.env.ELECTRON_OVERRIDE_DIST_PATH) return found;
  const installer = join(folder, 'install.js');
  if (!isWritable(folder)) {
    return { obstacle: `Electron is not downloaded yet (run: sudo node "${installer}")` };
  }
  onDownload();
  const download = spawn(process.execPath, [installer], { stdio: ['ignore', 'ignore', 'pipe'] });
  const failure = await failureOf(download, interrupted);
  return failure ? { obstacle: `Electron could not be downloaded (${failure})` } : binaryIn(folder);
}

export interface Failure {
  atStart: boolean;
  cause: string;
}

/** On Windows `kill` ends the process at once, without waiting for a commit in flight. */
function askToQuit(app: ChildProcess): void {
  if (process.platform === 'win32')
    spawn('taskkill', ['/pid', String(app.pid)], { stdio: 'ignore' });
  else app.kill();
}

/** Runs the desktop app until it quits. Null means that all went well. */
export async function runApp(
  binary: string,
  paths: string[],
  interrupted: AbortSignal,
): Promise<Failure | null> {
  // Editors built on Electron set this for their terminals, and it would run us as plain Node.
  const { ELECTRON_RUN_AS_NODE, ...env } = process.env;
  // Chromium's sandbox cannot start as root.
  const flags = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const started = Date.now();
  const app = spawn(binary, [join(import.meta.dirname, 'index.js'), ...flags, ...paths], {
    env,
    // The app must get each signal only once, from us. A second would end it before a commit in
    // flight finishes.
    detached: process.platform !== 'win32',
    stdio: ['ignore', 'ignore', env.LAKEWRIGHT_DEBUG ? 'inherit' : 'pipe'],
  });
  const cause = await failureOf(app, interrupted, () => askToQuit(app));
  return cause === null ? null : { atStart: Date.now() - started < START_MS, cause };
}

import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** An app that fails this soon never got as far as a window. */
const START_MS = 15_000;

/** Where the `electron` package keeps it. Asking the package would start a download. */
function electronBinary(): string | null {
  try {
    const folder = dirname(createRequire(import.meta.url).resolve('electron/package.json'));
    const pathFile = join(folder, 'path.txt');
    const name = existsSync(pathFile) ? readFileSync(pathFile, 'utf8') : 'electron';
    const binary = join(process.env.ELECTRON_OVERRIDE_DIST_PATH ?? join(folder, 'dist'), name);
    return existsSync(binary) ? binary : null;
  } catch {
    return null;
  }
}

export function findElectron(): { binary: string } | { obstacle: string } {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    return { obstacle: 'There is no display' };
  }
  const binary = electronBinary();
  return binary ? { binary } : { obstacle: 'There is no Electron binary' };
}

export interface Failure {
  atStart: boolean;
  /** How it ended, and the last thing that it said. */
  cause: string;
}

/** Runs the desktop app until it quits. Null means that all went well. */
export function runApp(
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
    // It must hear a signal once, from us: a second would end it before a commit in flight.
    detached: process.platform !== 'win32',
    stdio: ['ignore', 'ignore', env.LAKEWRIGHT_DEBUG ? 'inherit' : 'pipe'],
  });
  let lastWords = '';
  app.stderr?.on(
    'data',
    (text: Buffer) => (lastWords = text.toString().trim().split('\n').at(-1) ?? ''),
  );
  interrupted.addEventListener('abort', () => app.kill());
  return new Promise((resolve) => {
    app.on('error', ({ message }) => resolve({ atStart: true, cause: message }));
    app.on('exit', (code, signal) => {
      const cause = [signal ?? `exit code ${String(code)}`, lastWords].filter(Boolean).join(': ');
      resolve(
        code === 0 || interrupted.aborted
          ? null
          : { atStart: Date.now() - started < START_MS, cause },
      );
    });
  });
}

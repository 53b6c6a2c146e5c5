import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureElectron } from './electron.mjs';
import { hasDisplay } from './shell.mjs';

/** Starts a virtual screen where there is no real one, and gives a way to stop it. */
async function ensureScreen() {
  if (hasDisplay()) return undefined;
  const xvfb = spawn(
    'Xvfb',
    ['-displayfd', '1', '-screen', '0', '1920x1200x24', '-nolisten', 'tcp'],
    {
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  const stopped = once(xvfb, 'exit');
  const [display] = await Promise.race([
    once(xvfb.stdout, 'data'),
    stopped.then(() => Promise.reject(new Error('Xvfb stopped before it opened a screen.'))),
  ]);
  process.env.DISPLAY = `:${String(display).trim()}`;
  return async () => {
    xvfb.kill();
    await stopped;
  };
}

/** Playwright's global set-up: Electron, a screen, and a folder for what the journeys share. */
export default async function setUpJourneys() {
  ensureElectron();
  const stopScreen = await ensureScreen();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'lakewright-')));
  process.env.LAKEWRIGHT_JOURNEYS = folder;
  return async () => {
    await stopScreen?.();
    rmSync(folder, { recursive: true, force: true });
  };
}

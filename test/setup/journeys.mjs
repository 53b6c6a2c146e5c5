import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ensureElectron } from './electron.mjs';
import { hasDisplay } from './shell.mjs';

/** Playwright's global set-up: Electron, and a virtual screen where there is no real one. */
export default async function setUpJourneys() {
  ensureElectron();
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

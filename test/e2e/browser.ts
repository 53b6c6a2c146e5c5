import { _electron } from '@playwright/test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cliPath } from '../support/build';
import { controls } from './window';

/** Opens what `lakewright serve` shows of a lake. The browser keeps its own files in `folder`. */
export async function inBrowser(
  { lake, folder, dataDir = folder }: { lake: string; folder: string; dataDir?: string },
  use: (window: ReturnType<typeof controls>) => Promise<void>,
) {
  const env = { ...process.env, LAKEWRIGHT_DATA_DIR: dataDir };
  const server = spawn(process.execPath, [cliPath, 'serve', lake], { env });
  const stopped = once(server, 'exit');
  try {
    const [printed] = await once(server.stdout, 'data');
    const address = /http:\S+/.exec(String(printed))?.[0];
    // Electron without the preload script is a plain Chromium.
    const script = join(folder, 'browser.cjs');
    writeFileSync(
      script,
      `const { app, BrowserWindow } = require('electron');
      app.setPath('userData', __dirname);
      app.whenReady().then(() => new BrowserWindow({ width: 1100 }).loadURL(${JSON.stringify(address)}));`,
    );
    const browser = await _electron.launch({ args: [script] });
    await use(controls(await browser.firstWindow())).finally(() => browser.close());
  } finally {
    server.kill();
    await stopped;
  }
}

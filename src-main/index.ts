/// <reference types="electron-vite/node" />
import { app, dialog } from 'electron';
import { join } from 'node:path';
import { z } from 'zod';
import { version } from '../package.json';
import { messageOf } from './contract/errors';
import { isUrl, toLocation } from './engine/storage/locations';
import { EngineThread } from './ipc/engine-thread';
import { offerKeychain } from './ipc/keychain-channel';
import { dataFolder } from './shell/data-folder';
import { DesktopApp } from './shell/desktop-app';
import { systemKeychain } from './shell/keychain';
import { restrictChromium, restrictSession } from './shell/security';
import { SettingsStore } from './shell/settings';

function pathArguments(): string[] {
  const operands = process.argv.filter((argument) => !argument.startsWith('-'));
  // Unpackaged, Electron is also given the app's own path.
  return operands
    .slice(app.isPackaged ? 1 : 2)
    .map((path) => (isUrl(path) ? path : toLocation(path)));
}

function warn(detail: string): void {
  const message = 'Lakewright could not read all of its settings.';
  void app.whenReady().then(() => dialog.showMessageBox({ type: 'warning', message, detail }));
}

async function start(): Promise<DesktopApp> {
  offerKeychain(systemKeychain);
  const engine = new EngineThread({ dataDir: dataFolder(), hasKeychain: true });
  const store = await SettingsStore.open(join(dataFolder(), 'settings.json'), warn);
  app.on('will-quit', (event) => {
    event.preventDefault();
    void Promise.allSettled([engine.close(), store.flush()]).then(() => app.exit());
  });
  await app.whenReady();
  restrictSession();
  return new DesktopApp(engine, store);
}

function run(paths: string[]): void {
  restrictChromium();
  const started = start();
  const show = (opened?: string[]) => void started.then((desktop) => desktop.show(opened));
  started.catch((error: unknown) => {
    dialog.showErrorBox('Lakewright could not start', messageOf(error));
    app.quit();
  });
  show(paths);
  app.on('activate', () => show());
  app.on('second-instance', (_event, _argv, _folder, data) => {
    show(z.array(z.string()).safeParse(data).data);
  });
  app.on('open-file', (event, path) => {
    event.preventDefault();
    show([path]);
  });
  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit();
  });
}

// Each running query holds a thread of this pool, which takes its size when it is first used.
process.env.UV_THREADPOOL_SIZE ??= '16';
app.setName('Lakewright');
app.setPath('userData', dataFolder());
app.setPath('sessionData', join(dataFolder(), 'chromium'));
app.setAboutPanelOptions({ applicationName: 'Lakewright', applicationVersion: version });

const paths = pathArguments();
if (app.requestSingleInstanceLock(paths)) run(paths);
else app.quit();

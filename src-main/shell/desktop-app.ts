import { nativeTheme, type BrowserWindow } from 'electron';
import { messageOf } from '../contract/errors';
import type { HostCommand } from '../contract/host';
import { channels } from '../contract/transport/channels';
import type { ShellHandlers } from '../contract/transport/shell-methods';
import { answerWindow } from '../ipc/bridge';
import type { EngineThread } from '../ipc/engine-thread';
import { windowApi } from '../ipc/window-api';
import { openDemo } from './demo-lake';
import { dialogHandlers, discardsEdits } from './dialogs';
import { installMenu } from './menu';
import { APP_ORIGIN } from './security';
import type { SettingsStore } from './settings';
import { createWindow, placeOf } from './window';

interface OpenWindow {
  window: BrowserWindow;
  loaded: Promise<void>;
}

/** The one window and its menus. On macOS it outlives the window, and opens another when asked. */
export class DesktopApp {
  #open: OpenWindow | null = null;

  constructor(
    private readonly engine: EngineThread,
    private readonly store: SettingsStore,
  ) {
    this.#applySettings();
  }

  /** Brings the window to the front, with these paths open. */
  show(paths: string[] = []): void {
    if (!this.#open) {
      this.#open = this.#openWindow(paths);
      return;
    }
    const { window } = this.#open;
    if (window.isMinimized()) window.restore();
    window.focus();
    for (const path of paths) this.#tell({ name: 'open-path', path });
  }

  #tell(command: HostCommand): void {
    const { window, loaded } = (this.#open ??= this.#openWindow([]));
    void loaded.then(() => {
      if (!window.isDestroyed()) window.webContents.send(channels.command, command);
    });
  }

  #openWindow(paths: string[]): OpenWindow {
    const window = createWindow(this.store.window);
    const handlers = { ...this.#handlers(paths), ...dialogHandlers(window, this.engine.call) };
    answerWindow(window.webContents, APP_ORIGIN, windowApi(this.engine.send, handlers));
    window.webContents.on('will-prevent-unload', (event) => {
      if (discardsEdits(window)) event.preventDefault();
    });
    window.on('close', () => {
      this.store.update({ window: placeOf(window) }).catch((error: unknown) => {
        console.warn(messageOf(error));
      });
    });
    window.on('closed', () => (this.#open = null));
    const loaded = new Promise<void>((resolve) =>
      window.webContents.once('did-finish-load', resolve),
    );
    return { window, loaded };
  }

  #handlers(paths: string[]): ShellHandlers {
    return {
      'shell.startup': () => Promise.resolve({ paths, settings: this.store.settings }),
      'shell.openDemo': (_, options) => openDemo(this.engine.call, options),
      'shell.saveSettings': async (change) => {
        const saved = this.store.update(change);
        if (change.theme ?? change.recentLakes) this.#applySettings();
        await saved;
        return null;
      },
    };
  }

  #applySettings(): void {
    nativeTheme.themeSource = this.store.settings.theme;
    installMenu((command) => this.#tell(command), this.store.settings);
  }
}

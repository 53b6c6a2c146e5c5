/// <reference types="vite/client" />
import { BrowserWindow, nativeImage, nativeTheme, screen, type Rectangle } from 'electron';
import { join } from 'node:path';
import icon from '../../resources/icon.png?inline';
import { APP_ORIGIN } from './security';
import type { WindowPlace } from './settings';

const DEFAULT_SIZE = { width: 1360, height: 860 };
/** How much of a window must be on a screen for the user to take hold of it. */
const GRIP = 100;

function isReachable({ x, y, width }: Rectangle): boolean {
  return screen
    .getAllDisplays()
    .some(
      ({ workArea: area }) =>
        x + width > area.x + GRIP &&
        x < area.x + area.width - GRIP &&
        y > area.y - GRIP &&
        y < area.y + area.height - GRIP,
    );
}

export function placeOf(window: BrowserWindow): WindowPlace {
  return { ...window.getNormalBounds(), maximised: window.isMaximized() };
}

/** Opens where it last was, unless that screen is gone. */
export function createWindow(place: WindowPlace | null): BrowserWindow {
  const bounds =
    place && isReachable(place)
      ? { x: place.x, y: place.y, width: place.width, height: place.height }
      : DEFAULT_SIZE;
  const window = new BrowserWindow({
    ...bounds,
    minWidth: 820,
    minHeight: 540,
    title: 'Lakewright',
    icon: nativeImage.createFromDataURL(icon),
    show: false,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#1b1e23' : '#ffffff',
    webPreferences: {
      preload: join(import.meta.dirname, '../preload/preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  });
  window.once('ready-to-show', () => {
    if (place?.maximised) window.maximize();
    window.show();
  });
  window.webContents.on('render-process-gone', (_, { reason }) => {
    if (reason === 'crashed' || reason === 'oom') window.reload();
  });
  void window.loadURL(`${APP_ORIGIN}/`);
  return window;
}

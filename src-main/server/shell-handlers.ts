import { outsideRoots } from '../contract/errors';
import type { Call } from '../contract/methods';
import type { ShellHandlers } from '../contract/transport/shell-methods';
import { isInside, toLocation } from '../engine/storage/locations';
import { demoFolder, openDemo } from '../shell/demo-lake';
import { savingHandlers } from '../shell/saving';
import type { SettingsStore } from '../shell/settings';
import type { Downloads } from './downloads';

/** With no paths, the demo lake is all that is served. */
export function rootsOf(paths: string[]): string[] {
  return paths.length > 0 ? paths : [toLocation(demoFolder())];
}

/** What the desktop does with dialogs, a browser does with downloads. */
export function browserHandlers(
  paths: string[],
  call: Call,
  store: SettingsStore,
  downloads: Downloads,
): ShellHandlers {
  const isServed = (path: string) =>
    rootsOf(paths).some((root) => isInside(root, toLocation(path)));
  return {
    'shell.startup': () => {
      const recentLakes = store.settings.recentLakes.filter(isServed);
      return Promise.resolve({ paths, settings: { ...store.settings, recentLakes } });
    },
    'shell.saveSettings': async (change) => {
      await store.update(change);
      return null;
    },
    'shell.openDemo': async (_, options) => {
      if (isServed(demoFolder())) return openDemo(call, options);
      throw outsideRoots(
        'The demo lake is not among the folders being served.',
        'Run `lakewright serve` with no path to try it.',
      );
    },
    ...savingHandlers(call, (name, write) => downloads.prepare(name, write)),
  };
}

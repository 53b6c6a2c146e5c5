import { messageOf } from '../../src-main/contract/errors';
import type { Settings, Theme } from '../../src-main/contract/host';
import { announce } from '../text/announcer.svelte';
import { host } from './host';

const MAX_RECENT = 8;

class SettingsStore {
  current = $state.raw<Settings>({ theme: 'system', recentLakes: [], paneSizes: {} });

  setTheme(theme: Theme): void {
    this.#save({ theme });
  }

  setPaneSize(name: string, size: number): void {
    this.#save({ paneSizes: { ...this.current.paneSizes, [name]: Math.round(size) } });
  }

  rememberLake(path: string): void {
    this.#save({ recentLakes: [path, ...this.#lakesOtherThan(path)].slice(0, MAX_RECENT) });
  }

  forgetLake(path: string): void {
    this.#save({ recentLakes: this.#lakesOtherThan(path) });
  }

  #lakesOtherThan(path: string): string[] {
    return this.current.recentLakes.filter((other) => other !== path);
  }

  #save(change: Partial<Settings>): void {
    this.current = { ...this.current, ...change };
    host
      .saveSettings(change)
      .catch((error: unknown) => announce(`Settings were not saved. ${messageOf(error)}`));
  }
}

export const settings = new SettingsStore();

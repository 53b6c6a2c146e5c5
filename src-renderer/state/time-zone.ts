import { SvelteMap } from 'svelte/reactivity';
import type { TableAddress } from '../../src-main/contract/tables';
import { addressKey } from './workspace.svelte';

const byTable = new SvelteMap<string, string>();

/** The part of an input or an intent that states a time zone, if one was typed. */
export function zoned(text = ''): { timeZone?: string } {
  return text.trim() ? { timeZone: text.trim() } : {};
}

/** The zone that was chosen for a table in its Data view. */
export function zoneOf(address: TableAddress): { timeZone?: string } {
  return zoned(byTable.get(addressKey(address)));
}

export function chooseZone(address: TableAddress, text: string): void {
  byTable.set(addressKey(address), text);
}

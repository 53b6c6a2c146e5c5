import { copy } from '../../text/announcer.svelte';
import { Copy } from '../../ui/icons';
import type { Action } from '../../ui/types';

export function copyPathAction(path: string): Action {
  return { label: 'Copy path', icon: Copy, run: () => void copy(path, 'the path') };
}

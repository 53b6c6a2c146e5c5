import { untrack } from 'svelte';
import type { TableSession } from '../../state/session.svelte';
import { workspace } from '../../state/workspace.svelte';
import { diagnoses } from './diagnoses.svelte';

/**
 * Shows the findings of a table that is broken as it opens. Damage that turns up later gets a
 * banner instead, so that a view is never taken away. Call it while a component initialises.
 */
export function openOnFindings(session: TableSession): void {
  const view = untrack(() => workspace.view);
  let isSettled = false;
  $effect.pre(() => {
    const { value, error } = session.status;
    if (isSettled || (!value && !error)) return;
    isSettled = true;
    untrack(() => {
      // A feature that we lack stops a read too, and is no damage.
      const isBroken = value?.damage
        ? value.damage.code !== 'unsupported'
        : error?.code === 'broken-table' || diagnoses.of(session.address)?.health === 'damaged';
      if (isBroken && workspace.view === view) workspace.view = 'doctor';
    });
  });
}

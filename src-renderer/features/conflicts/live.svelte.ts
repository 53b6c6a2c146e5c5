import { onDestroy } from 'svelte';
import type { Fork } from '../../../src-main/contract/conflicts';
import type { Input } from '../../../src-main/contract/methods';
import { host } from '../../calls/host';
import { follow } from '../../calls/query.svelte';
import { revisedBy } from '../../calls/scope';

const POLL_MS = 1000;

/**
 * Judges an open plan or draft against each commit as it arrives. It only informs: a commit makes
 * the same check itself. Call it while a component initialises.
 */
export function watchFork(input: () => Input<'conflicts.judge'> | null): () => Fork | null {
  let token = $state('');
  let isPolling = false;

  async function poll(): Promise<void> {
    const address = input()?.address;
    if (!address || isPolling || document.hidden) return;
    isPolling = true;
    // The table's own banner reports a table that cannot be reached.
    const status = await host.call('table.status', { address }).catch(() => null);
    token = status?.token ?? token;
    isPolling = false;
  }

  const timer = setInterval(() => void poll(), POLL_MS);
  onDestroy(() => clearInterval(timer));

  const judged = follow(
    input,
    async (asked, options) => ({
      baseToken: asked.baseToken,
      fork: await host.call('conflicts.judge', asked, options),
    }),
    revisedBy(() => token),
  );
  return () => {
    const { value } = judged;
    return value && value.baseToken === input()?.baseToken ? value.fork : null;
  };
}

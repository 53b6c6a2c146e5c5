<!-- @component The key by which a revert tells rows apart. -->
<script lang="ts">
  import { identityText } from '../../../src-main/contract/plan-text';
  import { query } from '../../calls/query.svelte';
  import { CHEAP_BYTES, tableKeyOf } from '../../state/row-key.svelte';
  import KeyPicker from '../keys/KeyPicker.svelte';
  import type { RevertReview } from './revert-review.svelte';
  import type { Review } from './review.svelte';

  interface Props {
    review: Review;
    revert: RevertReview;
    open: boolean;
  }

  let { review, revert, open = $bindable() }: Props = $props();

  const { address } = $derived(review);
  const tableKey = $derived(tableKeyOf(address));
  const table = query('table.info', () => ({ address }));
  const key = $derived(revert.intent.key ?? []);
  const identity = $derived(
    revert.conflicts.value?.identity ?? review.plan.value?.rowUndo?.identity,
  );

  $effect(() => {
    const isCheap = (table.value?.bytes ?? Infinity) <= CHEAP_BYTES;
    if (isCheap && identity?.by === 'whole-rows' && !tableKey.suggestion.error) tableKey.suggest();
  });

  /** Going without a key in one revert does not forget it. */
  function choose(columns: string[]): void {
    if (columns.length > 0) void tableKey.choose(columns);
    revert.restart(columns);
  }
</script>

<div class="row">
  <span class="grow muted">
    {#if key.length > 0}
      Rows are followed through later changes by their key.
    {:else if identity}
      Rows are told apart by {identityText(identity)}.
    {:else}
      With a key, rows are followed through later changes.
    {/if}
  </span>
  <KeyPicker columns={table.value?.columns ?? []} {tableKey} {key} onchoose={choose} bind:open />
</div>

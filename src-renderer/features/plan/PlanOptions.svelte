<!-- @component What can be done with a plan other than applying it here, as it is. -->
<script lang="ts">
  import { rulesOf } from '../../../src-main/contract/intents';
  import { query } from '../../calls/query.svelte';
  import Button from '../../ui/Button.svelte';
  import { Download } from '../../ui/icons';
  import MarkerControl from '../conflicts/MarkerControl.svelte';
  import type { Review } from './review.svelte';

  const { review, onspark }: { review: Review; onspark: () => void } = $props();

  const { address, intent } = $derived(review);
  const table = query('table.info', () => (intent.kind === 'restore' ? { address } : null));
</script>

<Button
  icon={Download}
  refusal={review.ready ? undefined : 'There is no current plan.'}
  onclick={() => review.save()}
>
  Save plan…
</Button>
{#if rulesOf(intent).runsOnSpark}<Button
    refusal={review.isInDoubt ? 'Look at the history first.' : undefined}
    onclick={onspark}
  >
    On Spark…
  </Button>{/if}
{#if intent.kind === 'restore' && !review.isInDoubt}
  <MarkerControl
    {intent}
    items={review.plan.value?.effect.items ?? []}
    onchange={(next) => review.replan(next)}
  />
{/if}
{#if intent.kind === 'restore' && table.value?.traits.optionalSchemaRestore}
  <label class="row" title="Also brings back dropped columns, with their values">
    <input
      type="checkbox"
      checked={intent.withSchema ?? false}
      onchange={({ currentTarget }) =>
        review.replan({ ...intent, withSchema: currentTarget.checked })}
    />
    With schema
  </label>
{/if}

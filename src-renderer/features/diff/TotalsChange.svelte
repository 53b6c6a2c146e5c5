<script lang="ts">
  import type { Flow } from '../../../src-main/contract/history';
  import type { Totals } from '../../../src-main/contract/tables';
  import { signed } from '../../text/numbers';
  import FlowText from './FlowText.svelte';
  import { measures } from './measures';

  interface Props {
    before: Totals;
    after: Totals;
    /** What goes in and out, shown in place of the net change. */
    flows?: Record<keyof Totals, Flow>;
    /** Whether the files and bytes afterwards are only expected. */
    isEstimate?: boolean;
  }

  const { before, after, flows, isEstimate }: Props = $props();
</script>

<dl class="flow">
  {#each measures as { label, key, format } (key)}
    {const [from, to] = $derived([before[key], after[key]])}
    <div>
      <dt class="row">
        <span class="caption">{label}</span>
        {#if flows}
          <FlowText flow={flows[key]} noun={label} {format} />
        {:else if from !== null && to !== null && from !== to}
          <span class="small number toned" data-tone={to > from ? 'success' : 'danger'}>
            {signed(to - from, format)}
          </span>
        {/if}
      </dt>
      <dd>
        {#if from !== to}<span class="muted">
            {from === null ? 'Not counted' : format(from)} →
          </span>{/if}
        {#if to === null}<span class="muted">{from === null ? 'Not' : 'not'} counted</span>
        {:else}<strong>{isEstimate && key !== 'rows' ? '≈ ' : ''}{format(to)}</strong>{/if}
      </dd>
    </div>
  {/each}
</dl>

<style>
  dl {
    gap: 4px 20px;
  }
  div {
    flex: 1 1 auto;
  }
  dd {
    font-size: 13px;
    white-space: nowrap;
  }
</style>

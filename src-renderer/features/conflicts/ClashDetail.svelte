<script lang="ts">
  import { overlapLists } from '../../../src-main/contract/conflict-text';
  import { ruleTitles, type Clash } from '../../../src-main/contract/conflicts';
  import { count } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import PathText from '../../ui/PathText.svelte';

  const { clash, culprit }: { clash: Clash; culprit: string } = $props();

  const FEW = 2;
  let isOpen = $state(false);
  const lists = $derived(overlapLists(clash.overlap).filter(({ label }) => label !== 'Partitions'));
</script>

<p><strong class="toned">{ruleTitles[clash.rule]}.</strong> {culprit} {clash.deed}</p>
{#each lists as { label, items, more } (label)}
  {#if label === 'Files'}
    <ul class="grow" aria-label="Overlapping files">
      {#each isOpen ? items : items.slice(0, FEW) as path, index (index)}
        <li><PathText {path} /></li>
      {/each}
    </ul>
    {#if !isOpen && items.length > FEW}
      <button type="button" class="link" onclick={() => (isOpen = true)}>
        {count(items.length - FEW + more)} more
      </button>
    {:else if more > 0}<span class="muted">and {count(more)} more</span>{/if}
  {:else}
    <p class="wrap"><span class="muted">{label}:</span> <code>{oneLine(items.join(', '))}</code></p>
  {/if}
{/each}
{#if clash.exception}<p class="muted">Engines call this <code>{clash.exception}</code></p>{/if}

<style>
  button {
    justify-self: start;
  }
</style>

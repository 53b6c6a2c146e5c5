<script lang="ts">
  import { transition } from '../../../src-main/contract/text';
  import Badge from '../../ui/Badge.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import type { ChangeLine } from './change-lines';

  const { lines }: { lines: ChangeLine[] } = $props();
</script>

<Sheet items={lines} matters={({ topic }) => topic !== 'Column'}>
  {#snippet row({ topic, key, verb, tone, before, after, note })}
    <td class="nowrap narrow"><Badge {tone}>{verb}</Badge></td>
    <td class="nowrap narrow muted">{topic}</td>
    <td>
      {#if key !== topic}<span class="mono wrap key">{key}</span>{/if}
      <span class="mono wrap muted">
        {before === after ? after : transition(before, after)}
      </span>
      {#if note}<p class="muted">{note}</p>{/if}
    </td>
  {/snippet}
</Sheet>

<style>
  .narrow {
    width: 1%;
  }
  .key {
    margin-right: 8px;
  }
</style>

<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import Sheet from '../../ui/Sheet.svelte';
  import { measures } from '../diff/measures';

  const { commit }: { commit: Commit } = $props();

  const figures = ['In', 'Out', 'Table after'].map((text) => ({ text, isNumber: true }));
</script>

<div>
  <Sheet items={[...measures]} headings={['', ...figures]}>
    {#snippet row({ label, key, format })}
      <td class="muted">{label}</td>
      <td class="number">{format(commit[key].added)}</td>
      <td class="number">{format(commit[key].removed)}</td>
      <td class="number">{format(commit.totals?.[key] ?? null)}</td>
    {/snippet}
  </Sheet>
</div>

<style>
  div {
    max-width: 420px;
  }
</style>

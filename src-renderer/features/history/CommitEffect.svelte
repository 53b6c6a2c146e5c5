<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { measures } from '../diff/measures';

  const { commit }: { commit: Commit } = $props();
</script>

<table class="sheet">
  <thead>
    <tr>
      <td></td><th class="number">In</th><th class="number">Out</th><th class="number">
        Table after
      </th>
    </tr>
  </thead>
  <tbody>
    {#each measures as { label, key, format } (key)}
      <tr>
        <td class="muted">{label}</td>
        <td class="number">{format(commit[key].added)}</td>
        <td class="number">{format(commit[key].removed)}</td>
        <td class="number">{format(commit.totals?.[key] ?? null)}</td>
      </tr>
    {/each}
  </tbody>
</table>

<style>
  table {
    max-width: 420px;
  }
</style>

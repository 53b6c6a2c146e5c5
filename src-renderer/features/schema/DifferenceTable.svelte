<script lang="ts">
  import type { Difference, Impact } from '../../../src-main/contract/schema';
  import { capitalised, oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Capped from '../../ui/Capped.svelte';
  import { Check, TriangleAlert } from '../../ui/icons';

  const { differences, label }: { differences: Difference[]; label: string } = $props();
</script>

{#snippet impact(value: Impact)}
  {const breaks = $derived(value === 'breaking')}
  <td>
    <Badge tone={breaks ? 'danger' : 'success'} icon={breaks ? TriangleAlert : Check}>
      {capitalised(value)}
    </Badge>
  </td>
{/snippet}

<Capped
  items={differences}
  matters={({ readers, writers }) => [readers, writers].includes('breaking')}
>
  {#snippet children(shown)}
    <table class="sheet" aria-label={label}>
      <thead>
        <tr>
          <th scope="col" style:width="15%">What</th>
          <th scope="col" style:width="21%">Change</th>
          <th scope="col" style:width="98px">Readers</th>
          <th scope="col" style:width="98px">Writers</th>
          <th scope="col">Why</th>
        </tr>
      </thead>
      <tbody>
        {#each shown as { column, kind, before, after, readers, writers, reason }, index (index)}
          <tr>
            <td class="wrap"><strong>{oneLine(column)}</strong></td>
            <td class="wrap">
              {capitalised(kind)}
              <code class="muted">
                {oneLine([before, after].filter((side) => side !== null).join(' → '))}
              </code>
            </td>
            {@render impact(readers)}
            {@render impact(writers)}
            <td class="muted">{reason}</td>
          </tr>
        {/each}
      </tbody>
    </table>
  {/snippet}
</Capped>

<style>
  table {
    table-layout: fixed;
  }
  td {
    vertical-align: middle;
  }
</style>

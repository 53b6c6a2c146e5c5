<script lang="ts">
  import { count } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import Sheet from '../../ui/Sheet.svelte';

  interface Bounds {
    name: string;
    detail: string;
    min: string | null;
    max: string | null;
    nulls: number | null;
  }

  const { rows }: { rows: Bounds[] } = $props();

  const headings = [
    { text: 'Column', width: '36%' },
    'Minimum and maximum',
    { text: 'Nulls', width: '52px', isNumber: true },
  ];
</script>

<Sheet items={rows} nameOf={({ name }) => name} {headings} fixed>
  {#snippet row({ name, detail, min, max, nulls })}
    <td>
      <p class="truncate" title={name}>{oneLine(name)}</p>
      <p class="detail muted">{detail}</p>
    </td>
    <td class="mono">
      {#each [min, max] as bound, side (side)}
        <p
          class={[/^[+-]?\d/.test(bound ?? '') ? 'wrap' : 'truncate', { muted: !bound }]}
          title={bound}
        >
          {bound === null ? '—' : oneLine(bound) || '(empty)'}
        </p>
      {/each}
    </td>
    <td class="number">{count(nulls)}</td>
  {/snippet}
</Sheet>

<style>
  .detail {
    font-size: 10.5px;
    overflow-wrap: anywhere;
  }
</style>

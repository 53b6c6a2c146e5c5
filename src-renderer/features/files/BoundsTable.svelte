<script lang="ts">
  import { count } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import Capped from '../../ui/Capped.svelte';

  interface Bounds {
    name: string;
    detail: string;
    min: string | null;
    max: string | null;
    nulls: number | null;
  }

  const { rows }: { rows: Bounds[] } = $props();
</script>

<Capped items={rows} nameOf={({ name }) => name}>
  {#snippet children(shown)}
    <table class="sheet">
      <thead>
        <tr><th>Column</th><th>Minimum and maximum</th><th class="number nulls">Nulls</th></tr>
      </thead>
      <tbody>
        {#each shown as { name, detail, min, max, nulls }, index (index)}
          <tr>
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
  th:first-child {
    width: 36%;
  }
  .nulls {
    width: 52px;
  }
  .detail {
    font-size: 10.5px;
    overflow-wrap: anywhere;
  }
</style>

<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { toggled } from '../../text/lists';
  import { oneLine } from '../../text/names';
  import Capped from '../../ui/Capped.svelte';

  interface Props {
    columns: Column[];
    keys: string[];
    label?: string;
  }

  let { columns, keys = $bindable(), label = 'Key columns' }: Props = $props();
</script>

<Capped items={columns} matters={({ name }) => keys.includes(name)} nameOf={({ name }) => name}>
  {#snippet children(shown)}
    <div class="keys box" role="group" aria-label={label}>
      {#each shown as { name } (name)}
        <label class="row">
          <input
            type="checkbox"
            checked={keys.includes(name)}
            onchange={() => (keys = toggled(keys, name))}
          />
          <span class="mono truncate">{oneLine(name)}</span>
        </label>
      {/each}
    </div>
  {/snippet}
</Capped>

<style>
  .keys {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(140px, 1fr));
    gap: 5px 12px;
    max-height: 132px;
    padding: 8px 10px;
    overflow: auto;
  }
</style>

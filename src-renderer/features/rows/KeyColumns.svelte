<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { oneLine } from '../../text/names';

  let { columns, keys = $bindable() }: { columns: Column[]; keys: string[] } = $props();

  function toggle(name: string): void {
    keys = keys.includes(name) ? keys.filter((other) => other !== name) : [...keys, name];
  }
</script>

<div class="keys" role="group" aria-label="Key columns">
  {#each columns as { name } (name)}
    <label class="row">
      <input type="checkbox" checked={keys.includes(name)} onchange={() => toggle(name)} />
      <span class="mono truncate">{oneLine(name)}</span>
    </label>
  {/each}
</div>

<style>
  .keys {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(140px, 1fr));
    gap: 5px 12px;
    max-height: 132px;
    padding: 8px 10px;
    overflow: auto;
    border: 1px solid var(--border);
    border-radius: var(--radius);
  }
</style>

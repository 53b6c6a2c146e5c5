<script lang="ts">
  import { DropdownMenu } from 'bits-ui';
  import { Check } from './icons';
  import type { MenuEntry } from './types';

  const { entries }: { entries: MenuEntry[] } = $props();
</script>

{#each entries as entry, index (index)}
  {#if entry === 'separator'}
    <hr />
  {:else}
    <DropdownMenu.Item class="menu-item" disabled={!!entry.refusal} onSelect={() => entry.run()}>
      {#if entry.icon}<entry.icon />{/if}
      <div class="grow">
        <div class="truncate">{entry.label}</div>
        {#if entry.refusal}<small class="wrap">{entry.refusal}</small>{/if}
      </div>
      {#if entry.checked}<Check aria-label="selected" />{/if}
    </DropdownMenu.Item>
  {/if}
{/each}

<style>
  hr {
    margin: 4px -4px;
    border: 0;
    border-top: 1px solid var(--border);
  }
  small {
    display: block;
    font-size: 10.5px;
  }
</style>

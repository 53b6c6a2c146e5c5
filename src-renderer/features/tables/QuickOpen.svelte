<script lang="ts">
  import { Command } from 'bits-ui';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine } from '../../text/names';
  import Dialog from '../../ui/Dialog.svelte';
  import { Search, Table2 } from '../../ui/icons';
  import FormatBadge from '../table/FormatBadge.svelte';
  import { searchTables } from './tree';

  const { onclose }: { onclose: () => void } = $props();

  const MAX_SHOWN = 50;
  let text = $state('');
  const matches = $derived(
    searchTables(workspace.lake.value?.tables ?? [], text).slice(0, MAX_SHOWN),
  );

  function open(table: TableEntry | undefined): void {
    if (!table) return;
    workspace.table = table;
    onclose();
  }
</script>

<Dialog title="Go to a table" bare width={520} {onclose}>
  <Command.Root shouldFilter={false} loop vimBindings={false} label="Go to a table">
    <div class="input row ruled">
      <Search class="muted" />
      <Command.Input bind:value={text} placeholder="Go to a table…" data-initial-focus />
      <kbd>Esc</kbd>
    </div>
    <Command.List class="results" aria-label="Tables">
      <Command.Viewport>
        {#each matches as table, index (`${text} ${index}`)}
          <Command.Item class="menu-item" value={String(index)} onSelect={() => open(table)}>
            <Table2 />
            <span class="truncate">{oneLine(table.name)}</span>
            <span class="grow truncate muted">{table.parents.join(' / ')}</span>
            <FormatBadge format={table.format} />
          </Command.Item>
        {:else}
          <p class="padded muted">No table matches.</p>
        {/each}
      </Command.Viewport>
    </Command.List>
  </Command.Root>
</Dialog>

<style>
  .input {
    gap: 10px;
    padding: 0 14px;
  }
  .input :global(input) {
    flex: 1;
    height: 42px;
    border: 0;
    outline: none;
    background: none;
    font-size: 14px;
  }
  .input + :global(.results) {
    max-height: 320px;
    padding: 6px;
    overflow: auto;
  }
</style>

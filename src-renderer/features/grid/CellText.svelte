<script lang="ts">
  import type { Cell } from '../../../src-main/contract/rows';
  import { oneLine } from '../../text/names';

  const { cell }: { cell: Cell | undefined } = $props();
</script>

{#if cell === ''}<i>empty</i>{:else if typeof cell === 'string'}{oneLine(cell)}{:else}<i>
    NULL
  </i>{/if}

<style>
  i {
    padding: 0 4px;
    border-radius: 3px;
    background: var(--hover);
    color: var(--muted);
    font-size: 10px;
  }
  :global(:is(del, mark)) > i {
    padding: 0;
    background: none;
    color: inherit;
  }
</style>

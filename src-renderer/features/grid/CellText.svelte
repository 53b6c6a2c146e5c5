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
    color: var(--faint);
    font-size: 10px;
  }
</style>

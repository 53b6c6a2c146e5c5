<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { oneLine } from '../../text/names';

  interface Props {
    label: string;
    columns: Column[];
    value: string;
    /** Offers no column at all, under this name. */
    none?: string;
  }

  let { label, columns, value = $bindable(), none }: Props = $props();
</script>

<select class="field mono" aria-label={label} bind:value>
  {#if none}<option value="">{none}</option>{/if}
  {#each columns as { name } (name)}<option value={name}>{oneLine(name)}</option>{/each}
</select>

<style>
  select {
    flex: none;
    width: 170px;
    text-overflow: ellipsis;
  }
</style>

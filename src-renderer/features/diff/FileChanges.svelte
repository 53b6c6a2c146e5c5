<script lang="ts">
  import type { FileChange } from '../../../src-main/contract/diff';
  import { bytes, count } from '../../../src-main/contract/text';
  import type { ItemSource } from '../../calls/paged.svelte';
  import type { Loading } from '../../calls/task.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { Files } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import { copyPathAction } from '../files/actions';
  import { changeLooks } from '../grid/looks';

  const { files }: { files: ItemSource<FileChange> & Loading<unknown> } = $props();

  let active = $state(-1);
</script>

<Loadable task={files} label="Listing files">
  {#if files.count === 0}
    <Empty icon={Files} title="No data file changes" />
  {:else}
    <VirtualList
      label="Changed files"
      source={files}
      height={26}
      {active}
      onselect={(index) => (active = index)}
      menu={({ path }) => [copyPathAction(path)]}
    >
      {#snippet row(file)}
        {const { sign, tone } = $derived(changeLooks[file.change])}
        <span
          class="sign mono tinted toned"
          data-tone={tone}
          role="img"
          aria-label={file.change}
          title={file.change}
        >
          {sign}
        </span>
        <span class="grow"><PathText path={file.path} /></span>
        <span class="number muted rows">
          {#if file.change === 'changed'}{count(file.rowsBefore ?? null)} →{/if}
          {count(file.rows)} rows
        </span>
        <span class="number muted size">{bytes(file.bytes)}</span>
      {/snippet}
    </VirtualList>
  {/if}
</Loadable>

<style>
  .sign {
    flex: 0 0 16px;
    border-radius: 4px;
    font-weight: 600;
    text-align: center;
  }
  .rows {
    min-width: 76px;
  }
  .size {
    min-width: 64px;
  }
</style>

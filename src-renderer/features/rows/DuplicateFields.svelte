<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import Choices from '../../ui/Choices.svelte';
  import ColumnSelect from './ColumnSelect.svelte';
  import type { RowDraft } from './draft.svelte';
  import KeyColumns from './KeyColumns.svelte';

  let { draft = $bindable(), columns }: { draft: RowDraft; columns: Column[] } = $props();
</script>

<div class="labelled">
  <span class="caption">Key</span>
  <KeyColumns {columns} bind:keys={draft.keys} />
</div>
{#if draft.keys.length > 0}
  <div class="row">
    <span>Which row stays depends on</span>
    <ColumnSelect
      label="Deciding column"
      {columns}
      none="no column"
      bind:value={draft.keepColumn}
    />
    {#if draft.keepColumn}
      <Choices
        label="Which value wins"
        bind:value={draft.keepEnd}
        choices={{ highest: 'Highest', lowest: 'Lowest' }}
      />
    {/if}
  </div>
{:else}
  <p class="muted">With no key, rows are duplicates where all their columns are equal.</p>
{/if}

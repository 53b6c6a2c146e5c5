<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import Choices from '../../ui/Choices.svelte';
  import Field from '../../ui/Field.svelte';
  import SourceFields from '../import/SourceFields.svelte';
  import type { RowDraft } from './draft.svelte';
  import KeyColumns from './KeyColumns.svelte';

  let { draft = $bindable(), columns }: { draft: RowDraft; columns: Column[] } = $props();
</script>

<SourceFields bind:source={draft.source} />
<div class="row">
  <span class="caption grow">Rows match by</span>
  <Choices
    label="Rows match by"
    bind:value={draft.matchBy}
    choices={{ keys: 'Key columns', condition: 'A condition' }}
  />
</div>
{#if draft.matchBy === 'keys'}
  <KeyColumns {columns} bind:keys={draft.keys} />
{:else}
  <Field label="Matching condition" placeholder="t.id = s.id" mono bind:value={draft.on} />
{/if}
<label class="labelled">
  <span class="caption">Clauses</span>
  <textarea class="field mono" rows="4" bind:value={draft.clauses} spellcheck="false"></textarea>
</label>
<p class="muted">
  As in Spark's MERGE, with the table as <code>t</code> and the files as <code>s</code>. For
  example: <code>WHEN MATCHED AND s.cancelled THEN DELETE</code>
</p>

<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import Button from '../../ui/Button.svelte';
  import { Plus, X } from '../../ui/icons';
  import ColumnSelect from './ColumnSelect.svelte';
  import type { RowDraft } from './draft.svelte';

  let { draft = $bindable(), columns }: { draft: RowDraft; columns: Column[] } = $props();
</script>

<div class="labelled">
  <span class="caption">Set</span>
  {#each draft.assignments as assignment, index (assignment)}
    <div class="row">
      <ColumnSelect label="Column {index + 1}" {columns} bind:value={assignment.column} />
      <span class="muted">=</span>
      <span class="field grow mono">
        <input
          bind:value={assignment.value}
          aria-label="Value {index + 1}"
          placeholder="Spark SQL: 'text', NULL, price * 2"
          spellcheck="false"
          data-initial-focus
        />
      </span>
      {#if draft.assignments.length > 1}
        <Button
          icon={X}
          tip="Leave this column as it is"
          onclick={() => draft.assignments.splice(index, 1)}
        />
      {/if}
    </div>
  {/each}
  <div>
    <Button
      variant="ghost"
      icon={Plus}
      onclick={() => draft.assignments.push({ column: columns[0]?.name ?? '', value: '' })}
    >
      Another column
    </Button>
  </div>
</div>

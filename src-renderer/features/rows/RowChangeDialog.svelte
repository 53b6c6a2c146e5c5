<!-- @component The form for a delete, an update, a merge or the removal of duplicates, and then its review. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { RowIntent } from '../../../src-main/contract/row-changes';
  import type { Column } from '../../../src-main/contract/tables';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Field from '../../ui/Field.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';
  import { Plus, X } from '../../ui/icons';
  import SourceFields from '../import/SourceFields.svelte';
  import PlanDialog from '../plan/PlanDialog.svelte';
  import { getSession } from '../table/session.svelte';
  import ColumnSelect from './ColumnSelect.svelte';
  import { RowDraft, type FormKind } from './draft.svelte';
  import KeyColumns from './KeyColumns.svelte';

  interface Props {
    kind: FormKind;
    columns: Column[];
    /** The grid's filter, which the form starts from. */
    where: string;
    onclose: () => void;
  }

  const { kind, columns, where, onclose }: Props = $props();

  const TITLES = {
    delete: 'Delete rows',
    update: 'Update rows',
    merge: 'Merge from files',
    deduplicate: 'Remove duplicates',
  };
  const { address } = getSession();
  const firstColumn = $derived(columns[0]?.name ?? '');
  const draft = untrack(() => new RowDraft(kind, where, firstColumn));
  const outcome = $derived(draft.outcome);
  let intent = $state.raw<RowIntent | null>(null);

  function review(): void {
    if (typeof outcome !== 'string') intent = outcome;
  }
</script>

{#snippet condition(caption: string, placeholder: string)}
  <Field
    label={caption}
    {placeholder}
    mono
    data-initial-focus={kind === 'delete' || undefined}
    bind:value={draft.where}
  />
{/snippet}

{#each intent ? [{ address, intent }] : [] as source (source.intent)}
  <PlanDialog {source} onclose={() => (intent = null)} ondone={onclose} />
{:else}
  <FormDialog
    title={TITLES[kind]}
    action="Review…"
    refusal={typeof outcome === 'string' ? outcome : undefined}
    width={600}
    {onclose}
    onsubmit={review}
  >
    {#if kind === 'update'}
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
                variant="ghost"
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
            onclick={() => draft.assignments.push({ column: firstColumn, value: '' })}
          >
            Another column
          </Button>
        </div>
      </div>
    {/if}
    {#if kind === 'merge'}
      <SourceFields bind:source={draft.source} />
      <div class="row">
        <span class="caption grow">Rows match by</span>
        <Choices
          label="Rows match by"
          bind:value={draft.matchBy}
          choices={[
            { value: 'keys', label: 'Key columns' },
            { value: 'condition', label: 'A condition' },
          ]}
        />
      </div>
      {#if draft.matchBy === 'keys'}
        <KeyColumns {columns} bind:keys={draft.keys} />
      {:else}
        <Field label="Matching condition" placeholder="t.id = s.id" mono bind:value={draft.on} />
      {/if}
      <label class="labelled">
        <span class="caption">Clauses</span>
        <textarea class="field mono" rows="4" bind:value={draft.clauses} spellcheck="false"
        ></textarea>
      </label>
      <p class="muted">
        As in Spark's MERGE, with the table as <code>t</code> and the files as <code>s</code>. For
        example: <code>WHEN MATCHED AND s.cancelled THEN DELETE</code>
      </p>
    {:else if kind === 'deduplicate'}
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
              choices={[
                { value: 'highest', label: 'Highest' },
                { value: 'lowest', label: 'Lowest' },
              ]}
            />
          {/if}
        </div>
      {:else}
        <p class="muted">With no key, rows are duplicates where all their columns are equal.</p>
      {/if}
      {@render condition('Only among rows where', 'Optional')}
    {:else}
      {@render condition('Where', 'A Spark SQL condition, or true for every row')}
    {/if}
    {#snippet aside()}<span class="muted">
        Nothing changes until you have seen the plan.
      </span>{/snippet}
  </FormDialog>
{/each}

<style>
  textarea {
    height: auto;
    padding: 5px 8px;
    color: inherit;
    resize: vertical;
  }
</style>
